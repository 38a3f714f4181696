"""What must not wake a ROM, as its encoder hears it: the bank, and the user's own recordings."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from popword.audio.reading import open_audio
from popword.building.streaming import bank
from popword.building.streaming.acoustics import Acoustics
from popword.building.streaming.caching import Arrays, cached
from popword.building.streaming.variants import VARIANTS
from popword.corpus.clips import Clip, Problem
from popword.errors import AudioError
from popword.rom.format import SPOT_FRAME_RATE
from popword.rom.image import StreamingRom
from popword.runtime import replaying
from popword.runtime.recognizer import Recognizer
from popword.runtime.replaying import Rows
from popword.work import Progress, map_threads, silent

OWN = "the recordings to reject"
_SAMPLED = 1000  # rows of 10 ms


@dataclass(frozen=True)
class Negatives:
    """`kind` is one of the bank's, one of its VARIANTS, or OWN."""

    kind: str
    pieces: list[Rows]

    @property
    def hours(self) -> float:
        return sum(map(len, self.pieces)) / SPOT_FRAME_RATE / 3600


def shortened(negatives: Sequence[Negatives], hours: float) -> list[Negatives]:
    """About so many hours of each kind of the bank's."""

    def cut(kind: Negatives) -> Negatives:
        share = 1 if kind.kind == OWN else hours / kind.hours
        return Negatives(kind.kind, [rows[: round(share * len(rows))] for rows in kind.pieces])

    return [cut(kind) for kind in negatives]


def encoded_bank(
    rom: StreamingRom, progress: Progress = silent, path: Path = bank.PATH
) -> list[Negatives]:
    """`rom` has an encoder and no words."""
    with zipfile.ZipFile(path) as archive:
        checksums = repr([each.CRC for each in archive.infolist()]).encode()
    names, recognizer, acoustics = bank.piece_names(path), Recognizer(rom), Acoustics(rom)
    talk = [name for name in names if not name.startswith(bank.KINDS[-1])]
    sources = {name: name for name in names} | {
        f"{kind}-{name}": name
        for first, (kind, (_, step)) in enumerate(VARIANTS.items())
        for name in talk[first % len(talk) :: step]
    }

    def encode_piece(name: str, rows: int | None = None) -> Rows:
        energies = bank.load_piece(path, sources[name]).energies[:rows]
        if variant := VARIANTS.get(name.partition("-")[0]):
            rng = np.random.default_rng(zlib.crc32(name.encode()))
            parts = [energies[:0], *variant[0](energies.astype(np.float32), acoustics, rng)]
            energies = np.concatenate(parts).astype(np.uint32)
        return replaying.record_energies(recognizer, energies)

    def encode() -> Arrays:
        encoded = map_threads(encode_piece, list(sources), "Encoding the bank, once", progress)
        return dict(zip(sources, encoded, strict=True))

    kinds = {kind: [n for n in sources if n.startswith(kind)] for kind in (*bank.KINDS, *VARIANTS)}
    # Samples of the encoding itself, so that another engine or encoder never finds these rows.
    samples = (encode_piece(own[0], _SAMPLED).tobytes() for own in kinds.values())
    key = zlib.crc32(b"".join([checksums, repr(kinds).encode(), *samples]))
    rows = cached(f"bank-{key:08x}", sources, encode)
    return [Negatives(kind, [rows[name] for name in own]) for kind, own in kinds.items()]


def encoded_clips(
    rom: StreamingRom, clips: Sequence[Clip], progress: Progress = silent
) -> tuple[Negatives, list[Problem]]:
    recognizer = Recognizer(rom)

    def encode(clip: Clip) -> Rows | Problem:
        try:
            with open_audio(clip.path, channel=clip.channel) as source:
                return np.concatenate(list(replaying.record(recognizer, source.blocks)))
        except AudioError as error:
            return Problem.of(clip, error)

    results = map_threads(encode, clips, "Reading what to reject", progress)
    pieces = [each for each in results if not isinstance(each, Problem)]
    return Negatives(OWN, pieces), [each for each in results if isinstance(each, Problem)]
