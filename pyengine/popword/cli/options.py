"""Arguments and options that several commands share."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

if TYPE_CHECKING:
    from popword.audio.reading import RawFormat
    from popword.audio.simulation import FrontEnd

RomPath = Annotated[str, Argument(metavar="ROM", help="A ROM file, or: english, arabic, starting.")]
Corpus = Annotated[str, Argument(help="A folder of word folders, a flat folder, or a CSV.")]
AudioFiles = Annotated[
    list[str], Argument(metavar="AUDIO...", help="Recordings; - is standard input.")
]
Output = Annotated[str, Option("--output", "-o", metavar="PATH", help="Where to write.")]
Unknown = Annotated[str | None, Option(metavar="CORPUS", help="Words and noise to reject.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Sensitivity = Annotated[int, Option(min=0, max=100, help="Higher accepts more.")]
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
Sweep = Annotated[
    str | None,
    Option(metavar="SETTING=A,B,..", help="Repeat for each value of a simulated setting."),
]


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
