"""`popword split`"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from popword.cli import options
from popword.cli.output import note, say

if TYPE_CHECKING:
    pass


def split(
    recording: Annotated[str, Argument(help="One word, said many times with pauses.")],
    output: Annotated[
        str, Option("--output", "-o", metavar="CORPUS", help="The folder to add to.")
    ],
    word: Annotated[str | None, Option(help="The recording's name, unless given.")] = None,
    labels: Annotated[
        str | None,
        Option(metavar="FILE.txt", help="Audacity labels to cut by; their texts are the words."),
    ] = None,
    speaker: options.Speaker = "me",
    raw: options.Raw = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    channel: options.Channel = None,
) -> None:
    """Cut a long recording into takes."""
    from pathlib import Path

    from popword.corpus import splitting

    pcm = options.raw_format(raw, rate, channels)
    if labels:
        saved = splitting.split_by_labels(recording, output, labels, word, speaker, pcm, channel)
    else:
        name = word or Path(recording).stem
        saved = splitting.split(recording, output, name, speaker, pcm, channel)
    for path in filter(None, saved):
        say(path)
    repeats = saved.count(None)
    note(f"{len(saved)} takes" + f", of which {repeats} were in the corpus already" * bool(repeats))
