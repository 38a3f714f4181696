"""`popword calibrate`"""

import re
from typing import Annotated

from typer import Argument, BadParameter, Option

import popword
from popword.cli import options
from popword.cli.output import progress_bars, say, warn, warn_of_some
from popword.cli.summaries import say_size
from popword.files import check_output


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
    from popword.building.isolated.calibration import thresholds_of
    from popword.corpus.listing import files_of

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
