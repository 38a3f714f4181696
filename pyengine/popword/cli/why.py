"""`popword why`"""

from typing import Annotated

from typer import Argument

import popword
from popword.cli import options
from popword.cli.output import say
from popword.files import check_output


def why(
    rom: options.RomPath,
    audio: Annotated[str, Argument(help="One clip.")],
    output: options.Output = "why.png",
    sensitivity: options.Sensitivity = None,
    open_commands: options.OpenCommands = False,
    raw: options.Raw = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    channel: options.Channel = None,
) -> None:
    """Draw how one clip came to its answer."""
    from popword.scoring.why import MAX_SECONDS, explain

    check_output(output, [audio])
    samples = popword.read_audio(
        audio, options.raw_format(raw, rate, channels), MAX_SECONDS, channel
    ).samples
    loaded, overall = options.tuned(rom, sensitivity)
    say(f"{explain(loaded, samples, output, overall, open_commands)}\nWrote {output}")
