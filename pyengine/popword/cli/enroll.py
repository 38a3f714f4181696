"""`popword enroll`"""

from typing import Annotated

from typer import Argument, BadParameter, Option

import popword
from popword.cli import options
from popword.cli.output import counted, progress_bars, say, warn
from popword.cli.summaries import announce, say_size
from popword.files import check_output


def enroll(
    rom: options.RomPath,
    output: options.Output,
    recordings: Annotated[
        list[str] | None,
        Argument(metavar="[RECORDINGS...]", help="A corpus, or audio files with --word."),
    ] = None,
    word: options.Word = None,
    say_: options.Say = None,
    language: options.Language = None,
    wake: Annotated[
        bool, Option("--wake", help="Make the new words wake phrases. Each needs three takes.")
    ] = False,
    fresh: Annotated[bool, Option("--fresh", help="Drop the ROM's own words first.")] = False,
    channel: options.Channel = None,
) -> None:
    """Add takes to a ROM as a device would, or add typed words to it."""
    from popword.corpus.listing import files_of, gather

    if word and not recordings:
        raise BadParameter("--word names the word of some recordings. To type one, give --say")
    check_output(output, files_of(*recordings or ()), rom=True)
    with progress_bars() as progress:
        enrolment = popword.enroll(
            rom,
            gather(recordings, word) if recordings else None,
            say=say_ or (),
            language=language,
            wake=wake,
            fresh=fresh,
            audio_channel=channel,
            announce=announce,
            progress=progress,
        )
    enrolment.rom.save(output)
    warn(enrolment.inferred, "inferred")
    warn(enrolment.refused, "refused")
    warn(enrolment.warnings)
    say_size(output, enrolment.rom)
    if recordings:
        takes = counted(sum(enrolment.enrolled.values()), "take")
        say(f"Enrolled {takes}; {len(enrolment.refused)} refused")
