"""The shipped encoders. tools/encoder makes their files."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from popword.building.streaming.text_network import TextNetwork
from popword.errors import PopwordError
from popword.rom.image import Rom, StreamingRom
from popword.rom.shipped import ALL_ENCODERS, DATA, sentence_verifier_file

Size = Literal["large", "fast", "medium", "small"]
SIZES: tuple[Size, ...] = get_args(Size)


def files_of(size: str, folder: Path = DATA) -> tuple[Path, Path]:
    return folder / f"encoder-{size}.rom", folder / f"text-{size}.npz"


@dataclass(frozen=True)
class Encoder:
    """`rom` has the filters, the layers and the matcher's rules, and no words."""

    size: str
    rom: StreamingRom
    text: TextNetwork
    folder: Path = DATA

    @property
    def sentence_verifier(self) -> bytes:
        return sentence_verifier_file(self.size, self.folder).read_bytes()

    @property
    def outputs(self) -> int:
        return self.text.scores.shape[1] - 1


@cache
def load_encoder(size: str, folder: Path = DATA) -> Encoder:
    if folder == DATA and size not in ALL_ENCODERS:
        raise PopwordError(f"a size is one of {', '.join(SIZES)}, not {size!r}")
    rom, text = files_of(size, folder)
    return Encoder(size, StreamingRom.load(rom), TextNetwork.load(text), folder)


def shipped_encoder(rom: Rom) -> Encoder | None:
    encoders = map(load_encoder, ALL_ENCODERS)
    return next((each for each in encoders if each.rom.fingerprint == rom.fingerprint), None)


def encoder_of(rom: Rom) -> Encoder:
    if not (encoder := shipped_encoder(rom)):
        raise PopwordError("this ROM's encoder is not one that this popword ships")
    return encoder
