"""`popword listen`"""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from popword.cli import options
from popword.cli.output import note, say_utterance

if TYPE_CHECKING:
    from popword.audio.reading import Samples, Source
    from popword.runtime.recognizer import Meter


_CLEAR_LINE = "\r\x1b[K"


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
    save: Annotated[
        str | None,
        Option(metavar="FOLDER", help="Keep the audio of each word that is heard or nearly heard."),
    ] = None,
    device: options.Microphone = None,
    raw: options.Raw = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    channel: options.Channel = None,
) -> None:
    """Show the level and the words live, from a microphone or a pipe."""
    from popword.audio.microphone import for_seconds
    from popword.runtime.collecting import Collector

    if rom == "-":
        rom, input_ = "english", "-"
    recognizer = options.recognizer(rom, sensitivity, active)
    listener = Collector(recognizer, save) if save else recognizer
    on_terminal, name = sys.stderr.isatty(), input_ or ("-" if raw else "microphone")

    def tell_refusals() -> None:
        while recognizer.refusals:
            print(_CLEAR_LINE * on_terminal, end="", file=sys.stderr, flush=True)
            note(f"Refused: {recognizer.refusals.popleft().refusal}")

    def metered(source: "Source") -> "Iterator[Samples]":
        for block in for_seconds(source.blocks, seconds):
            if source.dropouts:
                source.dropouts.clear()
                note("warning: audio was lost, since the computer did not keep up")
            clipped = recognizer.meter.clipped_frames
            yield block
            tell_refusals()
            if on_terminal:
                _show_level(recognizer.meter, recognizer.meter.clipped_frames > clipped)

    with (
        options.live(input_, device, options.raw_format(raw, rate, channels), channel) as source,
        suppress(KeyboardInterrupt),
    ):
        words, wakes = active or recognizer.rom.words, recognizer.rom.wake_phrases
        groups = ([word for word in words if (word in wakes) == first] for first in (True, False))
        listed = "; and then: ".join(map(", ".join, filter(None, groups)))
        note(f"Listening for: {listed}. Ctrl-C stops.")
        for utterance in listener.stream(metered(source)):
            print(_CLEAR_LINE * on_terminal, end="", file=sys.stderr, flush=True)
            say_utterance(name if json else "", utterance, json)
        tell_refusals()
    print(_CLEAR_LINE * on_terminal, end="", file=sys.stderr)
