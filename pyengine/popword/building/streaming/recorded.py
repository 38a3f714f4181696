"""Takes to templates: CEX clusters each word's takes, and each cluster is averaged along its paths.

Refining a template against the bank gains a little for the recorded accents, and loses far more for
others, so it is not done.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from popword import clustering, spotting
from popword.building.clustering import Clustering
from popword.building.streaming.augmentation import Change, Heard, Spoken
from popword.building.streaming.negatives import Negatives
from popword.building.streaming.text_network import Floats, TextNetwork
from popword.building.streaming.typed import phrase_from
from popword.rom.layers import ZERO
from popword.rom.phrases import Phrase, sounds_of
from popword.runtime import replaying
from popword.text.features import ANY, ENGLISH, STRESSED
from popword.work import Progress

Indices = NDArray[np.int64]

_MOST_TAKES_A_WORD, _MOST_TAKES = 600, 6000
_TAKES_A_TEMPLATE, _MOST_TEMPLATES = 250, 2
_FRAMES_A_STATE, _STATES = 1.6, (6, 96)
_SPARE_FRAMES = 6  # around a word, since its endpoints are rough
_COMPARED_FRAMES = 16
_SPREAD = np.float32(24)  # of an embedding's numbers
_SOUNDS_TRIED, _CHANCE_FRAMES = 2000, 5000
_PASSES = 4  # over the takes as they were recorded
_SHARPEST = 4.5  # longer weights would fit the recorded accents alone
_FRAME_COST, _STEP_COST, _LEAST_SCORE = 1, 8, -5  # nats


@dataclass(frozen=True)
class Windows:
    """Stretches of frames, end to end. A frame is a scaled embedding, and then a 1."""

    frames: NDArray[Any]
    bounds: Indices

    @classmethod
    def cut(cls, frames: NDArray[Any], spans: Indices) -> "Windows":
        spans = spans.clip(0, len(frames))
        bounds = np.r_[0, np.diff(spans)[:, 0].cumsum()]
        places = np.arange(bounds[-1]) + np.repeat(spans[:, 0] - bounds[:-1], np.diff(bounds))
        return cls(frames[places], bounds)

    def chosen(self, which: Indices) -> "Windows":
        return Windows.cut(self.frames, np.c_[self.bounds[which], self.bounds[which + 1]])

    def means_along(self, template: Floats) -> tuple[Floats, Floats]:
        """For each state, the mean and the number of the frames that the best paths meet there."""
        scores = np.maximum(self.frames @ template.T, _LEAST_SCORE) - _FRAME_COST
        path = spotting.align(scores, self.bounds, 0, _STEP_COST)
        met, sums = np.flatnonzero(path >= 0), np.zeros_like(template)
        np.add.at(sums, path[met], self.frames[met])
        return sums / sums[:, -1:].clip(1), sums[:, -1]


def _spaced(means: Floats, frames: Floats) -> Floats:
    """As many states again, shared out so that paths pass over none, and dwell in none."""
    kept = np.flatnonzero(frames)
    lengths = np.sqrt(frames[kept])
    edges = np.r_[0, lengths.cumsum()] * len(means) / lengths.sum()
    states = np.arange(len(means))[:, None]
    shares = (np.minimum(edges[1:], states + 1) - np.maximum(edges[:-1], states)).clip(0)
    return (shares @ means[kept]).astype(np.float32)


@dataclass(frozen=True)
class RecordedWord:
    """A word's takes with their speakers, and the most templates that it gets."""

    takes: list[Spoken]
    speakers: list[str]
    templates: int

    @property
    def states(self) -> int:
        frames = np.median([each.frames for each in self.takes]) - 3
        return int(np.clip(frames / _FRAMES_A_STATE, *_STATES))


def most_takes(words: int) -> int:
    return min(_MOST_TAKES_A_WORD, _MOST_TAKES // words)


def usual_templates(takes: int) -> int:
    return int(np.clip(takes // _TAKES_A_TEMPLATE, 1, _MOST_TEMPLATES))


def phrase_of(template: Floats, word: int) -> Phrase:
    weights = template[:, :-1] / _SPREAD
    biases = template[:, -1] - ZERO * weights.sum(axis=1)
    return phrase_from(weights, biases, sounds_of(len(template)), word)


def scaled(embeddings: NDArray[Any]) -> Floats:
    scaled = (embeddings - np.float32(ZERO)) / _SPREAD
    return np.pad(scaled, ((0, 0), (0, 1)), constant_values=1)


def _frames_of(rows: replaying.Rows) -> Floats:
    return scaled(rows[:, replaying.ROW_HEAD :])


class Scorer:
    """Gives a state the weights that the text network would give a sound with its mean frame."""

    def __init__(self, text: TextNetwork, speech: Sequence[replaying.Rows]) -> None:
        rng, shape = np.random.default_rng(0), (_SOUNDS_TRIED, 3)
        flags = ENGLISH * (rng.random((shape[0], 1)) < 0.6) | STRESSED * (rng.random(shape) < 0.2)
        states = text.states((rng.integers(ANY, size=shape) | flags).astype(np.int32))
        wanted = _SPREAD * states.weights
        self._map = np.linalg.lstsq(scaled(states.typical), wanted)[0]
        step = max(sum(map(len, speech)) // _CHANCE_FRAMES, 1)
        self._chance = _frames_of(np.concatenate([rows[::step] for rows in speech]))[:, :-1]

    def template(self, means: Floats) -> Floats:
        """Its biases make each score the log of how much likelier the state is than chance."""
        weights = means @ self._map
        weights /= (np.linalg.norm(weights, axis=1, keepdims=True) / _SHARPEST).clip(1)
        biases = np.log(len(self._chance)) - logsumexp(self._chance @ weights.T, axis=0)
        return np.c_[weights, biases].astype(np.float32)


def _stretched(takes: Windows, count: int) -> Floats:
    """Each take's word as this many frames."""
    firsts, lengths = takes.bounds[:-1] + _SPARE_FRAMES + 2, np.diff(takes.bounds)
    shares = (np.arange(count) + 0.5) / count
    places = firsts[:, None] + (lengths[:, None] - 2 * _SPARE_FRAMES - 4) * shares
    return takes.frames[places.astype(int)]


def _clusters(
    takes: Windows, own: RecordedWord, how: Clustering, seed: int
) -> list[tuple[Indices, Floats]]:
    """Each one's takes, with its most central take as a frame for each state."""
    flat = _stretched(takes, _COMPARED_FRAMES)[..., :-1].reshape(len(own.takes), -1)
    flat /= np.linalg.norm(flat, axis=1, keepdims=True).clip(1e-6)
    distances = np.rint(200 * (1 - flat @ flat.T).clip(0)).astype(np.uint16)
    np.fill_diagonal(distances, 0)
    partition = how.partition(np.maximum(distances, distances.T), own.templates, seed)
    groups = [np.flatnonzero(partition == each) for each in np.unique(partition)]
    centres = _stretched(takes, own.states)[[clustering.minimean(distances, g) for g in groups]]
    return list(zip(groups, centres, strict=True))


def _deaf_to(pauses: Floats, template: Floats) -> Floats:
    """A last state that gained in the pause after the word would keep its path from ending.

    That happens where the takes' silence is unlike any in the bank.
    """
    template[-2:, -1] -= (np.quantile(pauses @ template[-2:].T, 0.75, axis=0) - _FRAME_COST).clip(0)
    return template


def learn_phrases(
    heard: Heard,
    text: TextNetwork,
    words: dict[int, RecordedWord],
    negatives: Sequence[Negatives],
    how: Clustering,
    seed: int,
    progress: Progress,
) -> list[Phrase]:
    """They have no thresholds yet."""
    scorer, learned = Scorer(text, [*negatives[0].pieces, *negatives[1].pieces]), []

    def windows(chosen: NDArray[np.bool_]) -> Windows:
        rows = Windows.cut(heard.rows, heard.spans[chosen] + _SPARE_FRAMES * np.array([-1, 1]))
        return Windows(_frames_of(rows.frames), rows.bounds)

    for done, (word, own) in enumerate(words.items(), 1):
        whole = heard.saying(word)
        plain = windows(whole & (heard.changes == Change.NONE))
        ends = heard.spans[whole & (heard.changes == Change.NONE), 1:]
        pauses = _frames_of(Windows.cut(heard.rows, ends + _SPARE_FRAMES * np.array([1, 2])).frames)
        for members, centre in _clusters(plain, own, how, seed):
            every, template = (
                windows(whole & np.isin(heard.takes, members)),
                scorer.template(centre),
            )
            for copies in [plain.chosen(members)] * _PASSES + [every] * 2:
                means, frames = copies.means_along(template)
                template = scorer.template(_spaced(means, frames)) if frames.any() else template
            learned.append(phrase_of(_deaf_to(pauses, template), word))
        progress("Making templates", done, len(words))
    return learned
