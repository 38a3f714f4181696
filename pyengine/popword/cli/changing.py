"""Commands that change a ROM."""

import re
from typing import Annotated

from typer import Argument, BadParameter, Option

import popword
from popword.cli import options
from popword.cli.output import note, progress_bars, say, warn, warn_of_some
from popword.cli.summaries import say_size
from popword.files import check_output

Recordings = Annotated[
    list[str], Argument(metavar="RECORDINGS...", help="A corpus, or audio files with --word.")
]
Word = Annotated[str | None, Option(help="The word that all the recordings are takes of.")]


def enroll(
    rom: options.RomPath,
    recordings: Recordings,
    output: options.Output,
    word: Word = None,
    fresh: Annotated[bool, Option("--fresh", help="Drop the ROM's own words first.")] = False,
    channel: options.Channel = None,
) -> None:
    """Add takes to a ROM as a device would, with no training."""
    from popword.corpus.listing import files_of, gather

    check_output(output, files_of(*recordings), rom=True)
    enrolment = popword.enroll(rom, gather(recordings, word), fresh=fresh, audio_channel=channel)
    enrolment.rom.save(output)
    warn(enrolment.inferred, "inferred")
    warn(enrolment.refused, "refused")
    say_size(output, enrolment.rom)
    say(f"Enrolled {sum(enrolment.enrolled.values())} takes; {len(enrolment.refused)} refused")


def adapt(
    rom: options.RomPath,
    recordings: Annotated[
        list[str],
        Argument(metavar="RECORDINGS...", help="A corpus, or audio files, of one speaker."),
    ],
    output: options.Output,
    word: Word = None,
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


def _share(text: str) -> float:
    """5% and 0.05 are the same, and so is 5, since no share is above 1."""
    if not (match := re.fullmatch(r"\s*([0-9]*[.]?[0-9]+)\s*(%?)\s*", text)):
        raise BadParameter(f"give false accepts as 5% or 0.05, not {text!r}")
    return float(match[1]) / (100 if match[2] or float(match[1]) >= 1 else 1)


def calibrate(
    rom: options.RomPath,
    corpus: Annotated[str, Argument(help="Takes of the ROM's words that it was not built from.")],
    output: options.Output,
    unknown: options.Unknown = None,
    false_accepts: Annotated[
        str, Option(metavar="SHARE", help="Of unknown words, such as 5% or 0.05.")
    ] = "5%",
    split: options.Split = "all",
    channel: options.Channel = None,
) -> None:
    """Set each word's threshold from your own recordings, with no training."""
    from popword.corpus.listing import files_of
    from popword.training.thresholds import thresholds_of

    share, loaded = _share(false_accepts), popword.Rom.load(rom)
    check_output(output, files_of(corpus, unknown), rom=True)
    with progress_bars() as progress:
        done = popword.calibrate(
            loaded,
            corpus,
            unknown,
            false_accepts=share,
            split=split,
            audio_channel=channel,
            progress=progress,
        )
    done.rom.save(output)
    warn(done.inferred, "inferred")
    warn_of_some(done.unusable, "unusable", more="")
    warn(done.warnings)
    say_size(output, done.rom)
    say(f"Thresholds for {100 * share:g}% of false accepts:")
    for word, before, after in zip(
        loaded.words, *map(thresholds_of, (loaded, done.rom)), strict=True
    ):
        say(f"  {word:20} {before:5} -> {after}")
    say("On these recordings:")
    for name, (was, now) in ("correct", done.correct_accepts), ("false", done.false_accepts):
        say(f"  {name + ' accepts':20} {was.value:5.1%} -> {now}")


def tune(
    rom: options.RomPath,
    sensitivities: Annotated[
        list[str],
        Argument(metavar="N|WORD=N...", help="0 to 100; 50 is as built. N alone moves every word."),
    ],
    output: options.Output,
) -> None:
    """Store words' own sensitivities in a ROM with wake phrases."""
    loaded, overall = options.tuned(rom, sensitivities)
    (tuned := popword.tune(loaded, {}, overall)).save(output)
    say_size(output, tuned)
