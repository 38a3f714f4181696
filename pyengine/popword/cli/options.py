"""Arguments and options that several commands share."""

import re
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

import popword

if TYPE_CHECKING:
    from popword import Recognizer, Rom
    from popword.audio.reading import RawFormat, Source
    from popword.audio.simulation import FrontEnd

RomPath = Annotated[
    str,
    Argument(
        metavar="ROM",
        help="A file, or: computer, english, arabic, starting, large, fast, medium, small.",
    ),
]
AudioFiles = Annotated[
    list[str], Argument(metavar="AUDIO...", help="Recordings; - is standard input.")
]
Output = Annotated[str, Option("--output", "-o", metavar="PATH", help="Where to write.")]
Unknown = Annotated[str | None, Option(metavar="CORPUS", help="Words and noise to reject.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Sensitivity = Annotated[
    list[str] | None,
    Option(
        metavar="N|WORD=N",
        help="0 to 100, and 50 unless given; higher accepts more. In a ROM with wake phrases, "
        "also for one word; repeatable.",
    ),
]
OpenCommands = Annotated[
    bool, Option("--open-commands", help="Start each recording as if a wake phrase was just said.")
]
Active = Annotated[
    list[str] | None, Option(metavar="WORD", help="Listen only for this; repeatable.")
]
Speaker = Annotated[str, Option(help="Who is speaking, for the files' names.")]
Microphone = Annotated[str | None, Option(help="A microphone's number or name.")]
Seconds = Annotated[float | None, Option(min=0, help="Stop after this much audio.")]
Split = Annotated[
    Literal["train", "validation", "test", "all"],
    Option(help="The part to use, of a folder that has parts."),
]
Raw = Annotated[
    str | None,
    Option(
        metavar="FORMAT",
        help="Headerless PCM: s16le, s16be, u16le, s24le, s24_32le (24 bits in 32), "
        "s32le, f32le, u8, s8, mulaw...",
    ),
]
Rate = Annotated[
    int | None, Option(min=1, max=10**6, help="Of headerless PCM; 16000 unless given.")
]
Channels = Annotated[int | None, Option(min=1, max=64, help="Of headerless PCM; 1 unless given.")]
Channel = Annotated[
    int | None,
    Option(min=1, max=64, help="Use only this channel of the audio: 1 is the left, 2 the right."),
]
Simulate = Annotated[
    list[str] | None,
    Option(
        metavar="CHOICE",
        help="Pass the audio through a simulated microphone: adc12-electret, adc8-electret, "
        "i2s-mems, far-room, or a setting such as snr_db=10; repeatable.",
    ),
]
Word = Annotated[str | None, Option(help="The word that all the recordings are takes of.")]
PicoMicrophone = Annotated[
    Literal["adc", "pdm"] | None,
    Option(help="The Pico's: an analogue module on ADC0, unless given, or a PDM one."),
]
Say = Annotated[
    list[str] | None,
    Option(
        "--say",
        metavar="TEXT",
        help="A word to learn from its spelling; repeatable. WORD=TEXT or WORD=/IPA/ says "
        "how to pronounce it.",
    ),
]
HomeAssistant = Annotated[
    str | None,
    Option(
        metavar="URL", help="Hear its sentences, for what it exposes to Assist. Set HASS_TOKEN."
    ),
]
TokenFile = Annotated[
    str | None, Option(metavar="FILE", help="With Home Assistant's token, in place of HASS_TOKEN.")
]
AllSentences = Annotated[
    bool,
    Option(
        "--all-sentences", help="All of Home Assistant's, and not only its short list for speech."
    ),
]
Language = Annotated[
    str | None, Option(help="Of the typed words, as espeak-ng names it; en-us unless given.")
]
Sweep = Annotated[
    str | None,
    Option(metavar="SETTING=A,B,..", help="Repeat for each value of a simulated setting."),
]


def sensitivities(given: list[str] | None) -> dict[str, int]:
    """By word, with that of all words under ""."""
    found = {}
    for word, _, value in (each.rpartition("=") for each in given or ()):
        if not re.fullmatch(r"\s*0*(100|[0-9]{1,2})\s*", value):
            raise BadParameter(f"a sensitivity is a whole number from 0 to 100, not {value!r}")
        found[word] = int(value)
    return found


def tuned(rom: str, given: list[str] | None) -> "tuple[Rom, int]":
    """The ROM with its words' sensitivities as given, and the sensitivity of all."""
    by_word = sensitivities(given)
    overall = by_word.pop("", 50)
    return popword.tune(rom, by_word), overall


def recognizer(
    rom: str, sensitivity: list[str] | None, active: list[str] | None, open_commands: bool = False
) -> "Recognizer":
    made = popword.Recognizer(*tuned(rom, sensitivity))
    made.set_active(active)
    if open_commands:
        made.open_commands()
    if not made.commands_open and set(range(len(made.rom.wake_phrases))) <= set(made.inactive):
        raise BadParameter("--active leaves out every wake phrase, so nothing could be heard")
    return made


def raw_format(raw: str | None, rate: int | None, channels: int | None) -> "RawFormat | None":
    from popword.audio.reading import RawFormat

    if not raw and (rate or channels):
        raise BadParameter("--rate and --channels describe headerless PCM, and need --raw")
    return RawFormat(raw, rate or 16000, channels or 1) if raw else None


def simulations(
    simulate: list[str] | None, sweep: str | None = None
) -> "dict[str, FrontEnd | None]":
    """By the swept value, or else just one under ""."""
    if not simulate and not sweep:
        return {"": None}
    from popword.audio.simulation import FrontEnd

    simulation = FrontEnd.parse(simulate or ())
    return dict(simulation.sweep(sweep)) if sweep else {"": simulation}


def noises(simulate: list[str] | None, sweep: str | None = None) -> list[str]:
    """The names that a simulation may read as recordings of noise."""
    return [each.noise for each in simulations(simulate, sweep).values() if each]


def live(
    input_: str | None, device: str | None, pcm: "RawFormat | None", channel: int | None
) -> "AbstractContextManager[Source]":
    from popword.audio.microphone import open_microphone
    from popword.audio.reading import open_audio

    if input_ or pcm:
        return open_audio(input_ or "-", pcm, channel)
    return open_microphone(device, channel)
