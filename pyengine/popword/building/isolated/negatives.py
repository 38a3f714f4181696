"""What every ROM for words between pauses learns to reject: the bank's speech and sounds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from popword import matching, spotting
from popword.building.isolated.alone import MILD, NO_SOURCE, heard_alone
from popword.building.isolated.bank import Bank, Indices, load_bank, word_marks
from popword.building.isolated.examples import BANK_SPEECH, NOISE, Examples, jittered_front_ends
from popword.building.isolated.feature_store import FeatureStore, Spans
from popword.building.isolated.front_ends import learned_front_end
from popword.rom.format import SAMPLE_RATE, Patterns
from popword.rom.image import IsolatedRom, Rom
from popword.work import map_threads

_WORD_FRAMES = 12, 70
_HELD_WORDS = 3000
_MOST_NOTES, _MOST_SAYINGS = 400, 15_000
_HASTY_ENDPOINTS = (8, 96), (14, 64)
_COUNT_FOR_ALL_SPEECH = 24_000


@dataclass(frozen=True)
class Negatives:
    """`examples` are to train on. The rest is by speakers who are kept out of training.

    `words` were cut out and heard alone. `speech` is what was found in `hours` of reading.
    """

    examples: Examples
    words: Patterns
    speech: Patterns
    in_babble: NDArray[np.bool_]
    hours: float


def fits_bank(front: Rom) -> bool:
    """The bank holds no audio, only what the learned front end's filters made of it."""
    banked = learned_front_end()
    return front.settings.preemphasis_q8 == banked.settings.preemphasis_q8 and all(
        band in (same, same._replace(gain=0))
        for band, same in zip(front.bands, banked.bands, strict=True)
    )


def _sayings(bank: Bank, vocabulary: tuple[str, ...], held: bool) -> Indices:
    """Spans of one to three words running, none of which is a word of the vocabulary."""
    spans = []
    usable = bank.held[bank.ends.searchsorted(bank.words[:, 0] // 2, "right")] == held
    usable &= bank.words[:, 2] != 0
    for count in 1, 2, 3:
        runs = np.lib.stride_tricks.sliding_window_view(bank.words, count, axis=0)
        kept = np.lib.stride_tricks.sliding_window_view(usable, count).all(axis=1)
        for marks in map(word_marks, vocabulary):
            for at in range(count - len(marks) + 1 if marks else 0):
                kept &= ~(runs[:, 2, at : at + len(marks)] == marks).all(axis=1)
        found = np.c_[runs[kept, 0, 0], runs[kept, 1, -1]] // 2
        lengths = np.diff(found)[:, 0]
        spans.append(
            found[(lengths >= _WORD_FRAMES[0]) & (lengths <= _WORD_FRAMES[1])][:: count**2]
        )
    return np.concatenate(spans)


def _found_in(store: FeatureStore, spans: Spans, front: Rom) -> tuple[Patterns, Indices]:
    """The utterances, and each one's first frame in the store, end, level and babble."""

    def find(span: Indices) -> tuple[Patterns, Indices]:
        patterns, places = matching.sounds(front, store.energies(*span), span - span[0])
        places[:, :2] += span[0]
        return patterns, places

    patterns, places = map(np.concatenate, zip(*map_threads(find, list(spans.rows)), strict=True))
    return patterns, places


def _note(rng: np.random.Generator) -> NDArray[np.int16]:
    """A plucked string, a chime or a beep, which the bank's sounds lack."""
    time = np.arange(SAMPLE_RATE * rng.uniform(0.15, 1.2), dtype=np.float32) / SAMPLE_RATE
    orders = np.arange(1, rng.integers(2, 14), dtype=np.float32)[:, None]
    hertz = 80 * 2 ** rng.uniform(0, 4) * orders ** rng.choice([1, 1, 1.3])
    decay = 2 ** rng.uniform(-1, 4) * orders ** rng.uniform(0, 1)
    gains = rng.uniform(0.3, 1, orders.shape) * orders ** rng.uniform(-2, 0) * (hertz < 7500)
    angles, fading = (np.float32(each) * time for each in (2 * np.pi * hertz, -decay))
    wave = np.pad((gains * np.sin(angles) * np.exp(fading)).sum(axis=0), SAMPLE_RATE // 3)
    return (3000 * wave + rng.normal(0, 2 ** rng.uniform(0, 6), len(wave))).astype(np.int16)


def _labelled(patterns: Patterns, label: int) -> Examples:
    return Examples(patterns, *(np.full(len(patterns), each) for each in (label, NO_SOURCE)))


def make_negatives(start: Rom, count: int, seed: int) -> Negatives | None:
    """About twice `count` examples for the words of `start`, if its filters are the bank's."""
    if not fits_bank(start):
        return None
    rng, front = np.random.default_rng([seed, 12]), IsolatedRom(start.bands, start.settings)
    store = FeatureStore(load_bank(), heard_bands=np.array([band.gain > 0 for band in front.bands]))
    sayings = rng.choice(
        _sayings(store.bank, start.words, held=False), min(count * 3 // 4, _MOST_SAYINGS)
    )
    firsts = store.sounds.draw(count // 8, rng)
    sounds = np.c_[firsts, firsts + rng.integers(*_WORD_FRAMES, len(firsts))]
    notes = [spotting.energies(front, _note(rng)) for _ in range(min(count // 50, _MOST_NOTES))]
    played, _ = matching.sounds(front, np.concatenate(notes), np.cumsum([0, *map(len, notes)]))
    # Short pauses cut running speech into many more pieces that are as long as a word.
    hasty = [
        IsolatedRom(
            front.bands,
            replace(front.settings, hang_frames=pause, gap_frames=pause, trigger_q4=trigger),
        )
        for pause, trigger in _HASTY_ENDPOINTS
    ]
    reading = Spans(store.speech.rows[:: max(_COUNT_FOR_ALL_SPEECH // count, 1)])
    # Few stretches of a sound are like a word, so barks, sneezes and knocks are picked out too.
    in_sounds = [_found_in(store, store.sounds, each) for each in (front, *hasty)]
    events = np.concatenate([places for _, places in in_sounds])
    sounds = np.r_[sounds, rng.choice(events[:, :2], count // 4)]
    labels = np.repeat([BANK_SPEECH, NOISE], [len(sayings), len(sounds)])
    examples = [
        heard_alone(store, np.r_[sayings, sounds], labels, jittered_front_ends(front, rng), rng),
        *(_labelled(_found_in(store, reading, each)[0], BANK_SPEECH) for each in (front, *hasty)),
        _labelled(np.r_[in_sounds[0][0], played], NOISE),
    ]
    held = rng.choice(_sayings(store.bank, start.words, held=True), _HELD_WORDS, replace=False)
    words = heard_alone(store, held, np.zeros(len(held), int), [front], rng, MILD).patterns
    speech, places = _found_in(store, store.held, front)
    return Negatives(Examples.joined(examples), words, speech, places[:, 3] > 0, store.held.hours)
