"""The threshold bank, from the recordings and the music that were held out of training."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from popword.building.streaming.acoustics import decibels, loudness
from popword.building.streaming.bank import KINDS, STEPS_AN_OCTAVE, Piece
from tools.encoder.features import Floats, Shard, energies_of
from tools.encoder.mixing import shift_bands

HOURS = dict(zip(KINDS, (5.5, 3.7, 3.0), strict=True))
_PIECE_FRAMES = 60_000
_LOUDNESS, _FLOOR = 4000, 16  # what lies far below a recording's loudness only costs bytes
_PAUSE_FRAMES = 20
_SUNG_SHARE = 0.5


def _recordings(shards: Sequence[Shard]) -> Iterator[Floats]:
    return (energies_of(each.view(at)) for each in shards for at in range(len(each.spans)))


def _unbroken(energies: Floats) -> Floats:
    """With its pauses cut short, so that a rate an hour is one of continuous talk."""
    level = np.convolve(np.linalg.norm(energies, axis=1), np.ones(5), "same")
    loud = level > max(
        np.quantile(level, 0.95) / 16, min(2 * np.quantile(level, 0.1), level.max() / 4)
    )
    kept = energies[np.convolve(loud, np.ones(2 * _PAUSE_FRAMES + 1), "same") > 0]
    return kept / loudness(kept)


def _songs(music: Iterable[Floats], speech: Sequence[Floats]) -> Iterator[Floats]:
    """Speech stands in for singing: it is raised, and its loud parts are drawn out."""
    rng = np.random.default_rng(0)
    for piece in music:
        piece = piece / loudness(piece)
        if rng.random() < _SUNG_SHARE:
            voice = np.concatenate([speech[at] for at in rng.integers(len(speech), size=12)])
            level = np.convolve(np.linalg.norm(voice[:, :8], axis=1), np.ones(7), "same")
            times = np.cumsum(1 + rng.uniform(0.3, 2.5) * (level > np.median(level)))
            sung = voice[np.searchsorted(times, np.arange(len(piece))) % len(voice)]
            sung = shift_bands(sung, -rng.uniform(0, 0.6)) * decibels(rng.uniform(-5, 5))
            piece = np.hypot(piece, sung)
        yield piece / loudness(piece)


def _pieces(kind: str, recordings: Iterable[Floats]) -> Iterator[Piece]:
    parts, left = [], round(HOURS[kind] * 360_000)
    for energies in recordings:
        floored = np.hypot(energies[:left] * _LOUDNESS, _FLOOR)
        parts.append(np.rint(STEPS_AN_OCTAVE * np.log2(floored)).astype(np.uint8))
        if not (left := left - len(floored)):
            break
    levels = np.concatenate(parts)
    levels = levels[: len(levels) // 2 * 2]
    return (
        Piece(kind, levels[at : at + _PIECE_FRAMES]) for at in range(0, len(levels), _PIECE_FRAMES)
    )


def make_bank(
    english: Sequence[Shard], other: Sequence[Shard], music: Sequence[Shard]
) -> list[Piece]:
    talk = [[_unbroken(each) for each in _recordings(shards)] for shards in (english, other)]
    kinds = *talk, _songs(_recordings(music), talk[0] + talk[1])
    return [piece for kind, own in zip(KINDS, kinds, strict=True) for piece in _pieces(kind, own)]
