"""Takes to templates: CEX clusters each word's takes, and each cluster is averaged along its paths.

Refining a template against the bank gains a little for the recorded accents, and loses far more for
others, so it is not done.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from popword import clustering, spotting
from popword.building.clustering import Clustering
from popword.building.streaming.augmentation import Augmenter, Spoken
from popword.building.streaming.negatives import Negatives
from popword.building.streaming.text_network import Floats, TextNetwork
from popword.building.streaming.thresholds import Limits
from popword.building.streaming.typed import phrase_from
from popword.rom.format import Rom
from popword.rom.layers import ZERO
from popword.rom.phrases import Phrase
from popword.runtime import replaying
from popword.runtime.recognizer import Recognizer
from popword.text.features import ANY, ENGLISH, STRESSED
from popword.work import Progress, map_threads

Indices = NDArray[np.int64]

_MOST_TAKES_A_WORD, _MOST_TAKES = 600, 6000
_TAKES_A_TEMPLATE, _MOST_TEMPLATES = 250, 2
_WINDOWS_A_WORD, _MOST_WINDOWS = (40, 600), 8000
_FRAMES_A_STATE, _STATES = 1.6, (6, 96)
_SPARE_FRAMES = 6  # around a word, since its endpoints are rough
_COMPARED_FRAMES = 16
_SPREAD = np.float32(24)  # of an embedding's numbers
_SOUNDS_TRIED, _CHANCE_FRAMES = 2000, 5000
_SHARPEST = 4.2  # longer weights would fit the recorded accents alone
_PART_STATES = 3
_ENTRY_COST, _STEP_COST, _LEAST_SCORE = 2, 1.25, -5  # nats, as the engine has them for wake phrases
_HIGHEST_THRESHOLD = 182
_STREAM_WINDOWS = 250


@dataclass(frozen=True)
class Windows:
    """Stretches of frames, end to end. A frame is a scaled embedding, and then a 1."""

    frames: Floats
    bounds: Indices

    @classmethod
    def cut(cls, frames: Floats, spans: Indices) -> "Windows":
        spans = spans.clip(0, len(frames))
        bounds = np.r_[0, np.diff(spans)[:, 0].cumsum()]
        places = np.arange(bounds[-1]) + np.repeat(spans[:, 0] - bounds[:-1], np.diff(bounds))
        return cls(frames[places], bounds)

    def chosen(self, which: Indices) -> "Windows":
        return Windows.cut(self.frames, np.c_[self.bounds[which], self.bounds[which + 1]])

    def met_by(self, template: Floats) -> Floats:
        """For each state, the sum over the windows of the mean frame that its best path meets."""
        scores = np.maximum(self.frames @ template.T, _LEAST_SCORE) - _ENTRY_COST
        path = spotting.align(scores, self.bounds, -_ENTRY_COST, _STEP_COST)
        met, sums = np.flatnonzero(path >= 0), np.zeros_like(template)
        cells = self.bounds.searchsorted(met, "right") * len(template) + path[met]
        np.add.at(sums, path[met], self.frames[met] / np.bincount(cells)[cells, None])
        return sums


@dataclass(frozen=True)
class RecordedWord:
    """A word's takes, and the most templates that it gets."""

    takes: list[Spoken]
    templates: int

    @property
    def states(self) -> int:
        frames = np.median([each.frames for each in self.takes]) - 3
        return int(np.clip(frames / _FRAMES_A_STATE, *_STATES))


def most_takes(words: int) -> int:
    return min(_MOST_TAKES_A_WORD, _MOST_TAKES // words)


def usual_templates(takes: int) -> int:
    return int(np.clip(takes // _TAKES_A_TEMPLATE, 1, _MOST_TEMPLATES))


def phrase_of(template: Floats, word: int, wake: bool) -> Phrase:
    weights = template[:, :-1] / _SPREAD
    parts = np.diff(np.arange(0, len(template), _PART_STATES), append=len(template))
    return phrase_from(weights, template[:, -1] - ZERO * weights.sum(axis=1), parts, word, wake)


def _scaled(embeddings: NDArray[Any]) -> Floats:
    scaled = (embeddings - np.float32(ZERO)) / _SPREAD
    return np.pad(scaled, ((0, 0), (0, 1)), constant_values=1)


def _frames_of(rows: replaying.Rows) -> Floats:
    return _scaled(rows[:, replaying.ROW_HEAD :])


class _Scorer:
    """Gives a state the weights that the text network would give a sound with its mean frame."""

    def __init__(self, text: TextNetwork, speech: Sequence[replaying.Rows]) -> None:
        rng, shape = np.random.default_rng(0), (_SOUNDS_TRIED, 3)
        flags = ENGLISH * (rng.random((shape[0], 1)) < 0.6) | STRESSED * (rng.random(shape) < 0.2)
        states = text.states((rng.integers(ANY, size=shape) | flags).astype(np.int32))
        wanted = _SPREAD * states.weights
        self._map = np.linalg.lstsq(_scaled(states.typical), wanted)[0]
        step = max(sum(map(len, speech)) // _CHANCE_FRAMES, 1)
        self._chance = _frames_of(np.concatenate([rows[::step] for rows in speech]))[:, :-1]

    def template(self, means: Floats) -> Floats:
        """Its biases make each score the log of how much likelier the state is than chance."""
        weights = means @ self._map
        weights /= (np.linalg.norm(weights, axis=1, keepdims=True) / _SHARPEST).clip(1)
        biases = np.log(len(self._chance)) - logsumexp(self._chance @ weights.T, axis=0)
        return np.c_[weights, biases].astype(np.float32)


def _heard(
    rom: Rom, words: dict[int, RecordedWord], seed: int, progress: Progress
) -> tuple[Windows, Indices, Indices]:
    """Windows of all takes, with each one's word and take. A word's first ones are as recorded."""
    augmenter, recognizer, plan = Augmenter(rom), Recognizer(rom), []
    for word, own in words.items():
        count = min(np.clip(3 * len(own.takes), *_WINDOWS_A_WORD), _MOST_WINDOWS // len(words))
        plan += [(word, at) for at in range(max(count, 2 * len(own.takes)))]
    assert rom.spotting
    lag = rom.spotting.lag

    def encode(first: int) -> Windows:
        part, rng = plan[first : first + _STREAM_WINDOWS], np.random.default_rng([seed, first])
        takes = [words[word].takes[at % len(words[word].takes)] for word, at in part]
        changed = [at >= len(words[word].takes) for word, at in part]
        energies, spans = augmenter.stream(takes, changed, rng)
        frames = _frames_of(replaying.record_energies(recognizer, energies))
        return Windows.cut(frames, spans + np.array([lag - _SPARE_FRAMES, lag + _SPARE_FRAMES]))

    parts = map_threads(encode, range(0, len(plan), _STREAM_WINDOWS), "Augmenting", progress)
    bounds = np.r_[0, np.concatenate([np.diff(each.bounds) for each in parts]).cumsum()]
    labels, takes = np.array([(word, at % len(words[word].takes)) for word, at in plan]).T
    return Windows(np.concatenate([each.frames for each in parts]), bounds), labels, takes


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


def _limits(rom: Rom, phrase: Phrase, takes: Windows) -> Limits:
    embeddings = np.rint(takes.frames[:, :-1] * _SPREAD + ZERO).astype(np.uint8)
    rows = np.pad(embeddings, ((0, 0), (replaying.ROW_HEAD, 0)))
    distances = replaying.phrase_distances(Recognizer(replace(rom, phrases=(phrase,))), 0, rows)[0]
    typical = np.median(np.minimum.reduceat(distances, takes.bounds[:-1]))
    return Limits(float(typical), _HIGHEST_THRESHOLD)


def learn_phrases(
    rom: Rom,
    text: TextNetwork,
    words: dict[int, RecordedWord],
    negatives: Sequence[Negatives],
    how: Clustering,
    seed: int,
    progress: Progress,
) -> list[tuple[Phrase, Limits]]:
    """For these of the ROM's words, by their numbers. They have no thresholds yet."""
    windows, labels, takes = _heard(rom, words, seed, progress)
    scorer, learned = _Scorer(text, [*negatives[0].pieces, *negatives[1].pieces]), []
    for done, (word, own) in enumerate(words.items(), 1):
        plain = windows.chosen(np.flatnonzero(labels == word)[: len(own.takes)])
        for members, centre in _clusters(plain, own, how, seed):
            every = windows.chosen(np.flatnonzero((labels == word) & np.isin(takes, members)))
            template = scorer.template(centre)
            for heard in [plain.chosen(members)] * 3 + [every] * 2:
                sums = heard.met_by(template) + centre / 10  # for a state that no path meets
                template = scorer.template((sums / sums[:, -1:]).astype(np.float32))
            phrase = phrase_of(template, word, word < len(rom.wake_phrases))
            learned.append((phrase, _limits(rom, phrase, every)))
        progress("Making templates", done, len(words))
    return learned
