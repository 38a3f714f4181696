"""What must not wake a ROM, as its encoder hears it: the bank, and the user's own recordings."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from popword.audio.reading import open_audio
from popword.building.streaming import bank
from popword.building.streaming.caching import Arrays, cached
from popword.corpus.clips import Clip, Problem
from popword.errors import AudioError
from popword.rom.format import SPOT_FRAME_RATE, Rom
from popword.runtime import replaying
from popword.runtime.recognizer import Recognizer
from popword.runtime.replaying import Rows
from popword.work import Progress, map_threads, silent

OWN = "the recordings to reject"
_SAMPLED = 6000  # rows of 10 ms


@dataclass(frozen=True)
class Negatives:
    """`kind` is one of the bank's, or OWN."""

    kind: str
    pieces: list[Rows]

    @property
    def hours(self) -> float:
        return sum(map(len, self.pieces)) / SPOT_FRAME_RATE / 3600


def encoded_bank(rom: Rom, progress: Progress = silent, path: Path = bank.PATH) -> list[Negatives]:
    """`rom` has an encoder and no words."""
    with zipfile.ZipFile(path) as archive:
        checksums = repr([each.CRC for each in archive.infolist()]).encode()
    names, recognizer = bank.piece_names(path), Recognizer(rom)

    def encode_piece(name: str) -> Rows:
        return replaying.record_energies(recognizer, bank.load_piece(path, name).energies)

    def encode() -> Arrays:
        encoded = map_threads(encode_piece, names, "Encoding the bank, once", progress)
        return dict(zip(names, encoded, strict=True))

    # A sample of the encoding itself, so that another engine or encoder never finds these rows.
    sample = replaying.record_energies(
        recognizer, bank.load_piece(path, names[0]).energies[:_SAMPLED]
    )
    rows = cached(f"bank-{zlib.crc32(checksums + sample.tobytes()):08x}", encode)
    return [
        Negatives(kind, [rows[name] for name in names if name.startswith(kind)])
        for kind in bank.KINDS
    ]


def encoded_clips(
    rom: Rom, clips: Sequence[Clip], progress: Progress = silent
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
