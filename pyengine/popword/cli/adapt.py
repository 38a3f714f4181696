"""`popword adapt`"""

from typing import Annotated

from typer import Argument, BadParameter, Option

import popword
from popword.cli import options
from popword.cli.output import note, say, warn
from popword.cli.summaries import say_size
from popword.files import check_output


def adapt(
    rom: options.RomPath,
    recordings: Annotated[
        list[str],
        Argument(metavar="RECORDINGS...", help="A corpus, or audio files, of one speaker."),
    ],
    output: options.Output,
    word: options.Word = None,
    unlabelled: Annotated[
        bool, Option("--unlabelled", help="Ignore what the recordings are called.")
    ] = False,
    keep_zones: Annotated[
        bool, Option("--keep-zones", help="So that saved enrolments stay valid; less gain.")
    ] = False,
    channel: options.Channel = None,
) -> None:
    """Make a personal ROM from a few recordings of one speaker."""
    from popword.corpus.listing import files_of, gather

    if word and unlabelled:
        raise BadParameter("--word is a label, so it cannot go with --unlabelled")
    check_output(output, files_of(*recordings), rom=True)
    loaded = popword.Rom.load(rom)
    clips = gather(recordings, "" if unlabelled else word, loose="")
    adapted = popword.adapt(loaded, clips, keep_zones=keep_zones, audio_channel=channel)
    adapted.rom.save(output)
    warn(adapted.unusable, "unusable")
    warn(adapted.suspect, "suspect")
    if adapted.guessed:
        note(f"{adapted.guessed} takes had no label, so the ROM's own answers stood in")
    if adapted.rom.fingerprint != loaded.fingerprint:
        note("The zones changed, so saved enrolments will not load; see --keep-zones")
    say_size(output, adapted.rom)
    if adapted.held_out and not adapted.takes:
        say("Left as it was, since adapting did worse on takes that were held out")
    else:
        say(f"Adapted to {adapted.takes} takes; {len(adapted.unusable)} unusable")
    if adapted.held_out:
        before, after = adapted.held_out
        right, accepted = (
            f"{before.right} -> {after.right}",
            f"{before.accepted} -> {after.accepted}",
        )
        say(f"Of {before.takes} takes held out in turn: right {right}, and accepted too {accepted}")
    elif adapted.takes > adapted.guessed:
        note("With two takes of a word, adapt would check its result on takes that it held out")
