"""Commands for live audio, and for collecting takes."""

import math
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from popword.cli import options
from popword.cli.output import note, say, say_utterance

if TYPE_CHECKING:
    from popword.audio.reading import RawFormat, Samples, Source
    from popword.runtime.recognizer import Meter

_CLEAR_LINE = "\r\x1b[K"


def _live(
    input_: str | None, device: str | None, pcm: "RawFormat | None", channel: int | None
) -> "AbstractContextManager[Source]":
    from popword.audio.microphone import open_microphone
    from popword.audio.reading import open_audio

    if input_ or pcm:
        return open_audio(input_ or "-", pcm, channel)
    return open_microphone(device, channel)


def _show_level(meter: "Meter", clipping: bool) -> None:
    decibels = 20 * math.log10(max(meter.peak, 1) / 32768)
    bar = "#" * round(max(decibels + 70, 0) / 2)
    sys.stderr.write(f"{_CLEAR_LINE}[{bar:35}] {decibels:3.0f} dB{'  CLIPPING' * clipping}\r")


def listen(
    rom: options.RomPath = "english",
    input_: Annotated[
        str | None,
        Argument(metavar="[AUDIO]", help="Instead of a microphone; - is standard input."),
    ] = None,
    json: options.Json = False,
    sensitivity: options.Sensitivity = None,
    active: options.Active = None,
    seconds: options.Seconds = None,
    device: options.Microphone = None,
    raw: options.Raw = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    channel: options.Channel = None,
) -> None:
    """Show the level and the words live, from a microphone or a pipe."""
    from popword.audio.microphone import for_seconds

    if rom == "-":
        rom, input_ = "english", "-"
    recognizer = options.recognizer(rom, sensitivity, active)
    on_terminal, name = sys.stderr.isatty(), input_ or ("-" if raw else "microphone")

    def metered(source: "Source") -> "Iterator[Samples]":
        for block in for_seconds(source.blocks, seconds):
            if source.dropouts:
                source.dropouts.clear()
                note("warning: audio was lost, since the computer did not keep up")
            clipped = recognizer.meter.clipped_frames
            yield block
            if on_terminal:
                _show_level(recognizer.meter, recognizer.meter.clipped_frames > clipped)

    with (
        _live(input_, device, options.raw_format(raw, rate, channels), channel) as source,
        suppress(KeyboardInterrupt),
    ):
        words, wakes = active or recognizer.rom.words, recognizer.rom.wake_phrases
        groups = ([word for word in words if (word in wakes) == first] for first in (True, False))
        listed = "; and then: ".join(map(", ".join, filter(None, groups)))
        note(f"Listening for: {listed}. Ctrl-C stops.")
        for utterance in recognizer.stream(metered(source)):
            print(_CLEAR_LINE * on_terminal, end="", file=sys.stderr, flush=True)
            say_utterance(name if json else "", utterance, json)
    print(_CLEAR_LINE * on_terminal, end="", file=sys.stderr)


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

    with _live(input_, device, options.raw_format(raw, rate, channels), channel) as source:
        saved = record_takes(source, corpus, words, takes, speaker, note)
    say(f"Saved {len(saved)} takes. Next: popword build {shlex.quote(corpus)} -o words.rom")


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
