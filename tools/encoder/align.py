"""Finds where each sound of a transcript lies, by Viterbi over a model's scores."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray

from popword import spotting
from popword.text.features import (
    ANY,
    ENDS_WORD,
    SILENCE,
    STATES,
    Codes,
    broad,
    features_of,
    in_context,
)
from tools.encoder.features import Alignment, Floats, Levels, Shard, alignment_path, energies_of
from tools.encoder.model import Model

_PAUSE_COST = 8.0  # or the closure of every stop would be one
_LEAST_SCORE = -4.0
_WORST_SHARE = 0.04
_LONGEST_SOUND = 45  # frames of 10 ms; a longer one has swallowed something that the text lacks
_NOTHING = np.empty(0, np.int32)


@njit(nogil=True)
def _viterbi(scores: Floats, optional: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Each half frame's state. A path may pass over an `optional` one."""
    halves, states = 2 * len(scores), len(optional)
    best, steps = np.full(states, -1e9, np.float32), np.zeros((halves, states), np.uint8)
    best[:2] = 0
    for half in range(halves):
        for state in range(states - 1, -1, -1):
            top, step = best[state], 0
            if half and state and best[state - 1] - _PAUSE_COST * optional[state] > top:
                top, step = best[state - 1] - _PAUSE_COST * optional[state], 1
            if half and state > 1 and optional[state - 1] and best[state - 2] > top:
                top, step = best[state - 2], 2
            best[state], steps[half, state] = top + scores[half // 2, state], step
    path, state = np.empty(halves, np.int64), states - 1 - int(best[-2] > best[-1])
    for half in range(halves - 1, -1, -1):
        path[half] = state
        state -= int(steps[half, state])
    return path


@torch.no_grad()
def _align(model: Model, levels: Levels, codes: Codes) -> tuple[Codes, Codes, float]:
    """The sounds with their pauses, where each ends, and the mean score of the speech."""
    lag = model.size.lag
    if not 0 < STATES * len(codes) < len(levels) - 2:
        return _NOTHING, _NOTHING, -np.inf
    padded = np.pad(energies_of(levels), ((2 * lag, 2 * lag), (0, 0)), "reflect").astype(np.uint32)
    inputs = torch.from_numpy(spotting.normalise(padded, halves=2))
    embeddings = model.encoder(inputs)[0][2 * lag :]
    sounds = np.r_[in_context(broad(codes)), [[ANY, SILENCE, ANY]]].astype(np.int32)
    table, pause = model.text(torch.from_numpy(features_of(sounds))), STATES * len(codes)
    word_ends = STATES * (np.flatnonzero(codes & ENDS_WORD) + 1)
    states = np.insert(np.arange(pause), np.r_[0, word_ends], pause)
    scores = (embeddings @ table[states, :-1].T + table[states, -1]).clamp(min=_LEAST_SCORE).numpy()
    path = _viterbi(scores, states == pause)
    heard = states[path] // STATES
    ends = np.flatnonzero(np.diff(heard, append=-1))
    speech = heard < len(codes)
    lengths = np.diff(ends, prepend=-1)[speech[ends]]
    if len(lengths) < len(codes) or lengths.max() > _LONGEST_SOUND + 20 * (
        lengths.argmax() == len(codes) - 1
    ):
        return _NOTHING, _NOTHING, -np.inf
    score = scores[np.arange(len(path)) // 2, path][speech].mean()
    return sounds[heard[ends], 1], (ends + 1).astype(np.int32), float(score)


def align(model: Model, shards: Sequence[Path], round: int) -> None:
    """The recordings that fit their text worst are left out, as the text is likely wrong."""
    for path in (each for each in shards if not alignment_path(each, round).exists()):
        shard = Shard.load(path)
        found = [_align(model, shard.view(at), codes) for at, codes in enumerate(shard.codes)]
        scores = np.array([score for _, _, score in found])
        fitting = scores[np.isfinite(scores)]
        kept = scores >= (np.quantile(fitting, _WORST_SHARE, method="lower") if len(fitting) else 0)
        own = [
            each[:2] if keep else (_NOTHING, _NOTHING)
            for each, keep in zip(found, kept, strict=True)
        ]
        codes, ends = map(list, zip(*own, strict=True))
        Alignment(codes, ends).save(alignment_path(path, round))
        print(
            f"{path.stem}: {kept.sum()} of {len(kept)} fit, at {scores[kept].mean():.2f} nats",
            flush=True,
        )
