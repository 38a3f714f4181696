"""`popword tune`"""

from typing import Annotated

from typer import Argument

import popword
from popword.cli import options
from popword.cli.summaries import say_size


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
