"""`popword record`"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from popword.cli import options
from popword.cli.output import note, say

if TYPE_CHECKING:
    pass


def record(
    corpus: Annotated[str, Argument(help="The folder to add the takes to.")],
    words: Annotated[list[str], Argument(help="Quote a word that has spaces.")],
    takes: Annotated[int, Option(min=1, help="Of each word.")] = 5,
    speaker: options.Speaker = "me",
    device: options.Microphone = None,
    input_: Annotated[
        str | None, Option("--input", metavar="AUDIO", help="Instead of a microphone.")
    ] = None,
    raw: options.Raw = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    channel: options.Channel = None,
) -> None:
    """Prompt for each word, and save the takes as a corpus."""
    import shlex

    from popword.corpus.recording import record as record_takes

    with options.live(input_, device, options.raw_format(raw, rate, channels), channel) as source:
        saved = record_takes(source, corpus, words, takes, speaker, note)
    say(f"Saved {len(saved)} takes. Next: popword build {shlex.quote(corpus)} -o words.rom")
