"""Wakes on what is nearly the phrase: a part of it, or the phrase with one word changed."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from popword import build, load_corpus
from popword.corpus.clips import Clip
from popword.corpus.labels import Label
from popword.rom.format import SAMPLE_RATE
from popword.work import map_threads
from tools.benchmarks.conditions import PARTS, Scene, in_part
from tools.benchmarks.hearing import hits_of
from tools.benchmarks.joined_words import in_quiet_room, run_together
from tools.benchmarks.scenes import ARABIC, ENGLISH
from tools.corpora import corpora, numbered_takes
from tools.measuring import print_table

_PHRASES = {
    "commands": (
        *("go left", "stop right", "yes down", "no stop"),
        *("left off", "right on", "up down", "off right"),
    ),
    "arabic": ("zero seven", "three stop", "yes eight", "five one"),
}
_SPELLINGS = {
    "commands": {word: word for word in ENGLISH},
    "arabic": dict(each.split("=") for each in ARABIC),
}
_LANGUAGES = {"commands": "en-us", "arabic": "ar"}
_CHANGED_TAKES = 30  # for each word that takes the place of another
_PAUSE = 2 * SAMPLE_RATE  # `in_part` takes the room's noise from there
_WIDER = 0.02  # seconds, which give a label the margin that it has in the scenes


class _Figures(NamedTuple):
    """Wakes in %: whole and on each part, and on each phrase with the first or last changed."""

    parts: Sequence[float]
    changed: Sequence[Mapping[str, float]]


@cache
def _rounds(corpus: str) -> list[dict[str, Clip]]:
    """A speaker's take of each word. Every speaker has a turn before any has a second."""
    speakers = numbered_takes(load_corpus(corpora() / corpus / "test.csv")).values()
    turns = filter(None, chain.from_iterable(zip_longest(*speakers)))
    return [{clip.word: clip for clip in clips} for clips in turns]


def _scene(corpus: str, said: str, label: str, most: int | None = None) -> Scene:
    rng, words, takes, labels, at = np.random.default_rng(0), said.split(), [], [], 0
    for clips in [each for each in _rounds(corpus) if each.keys() >= set(words)][:most]:
        takes.append(in_quiet_room(run_together(clips[word] for word in words), _PAUSE, rng))
        start, at = at + _PAUSE, at + len(takes[-1])
        times = start / SAMPLE_RATE - _WIDER, (at - _PAUSE) / SAMPLE_RATE + _WIDER
        labels.append(Label(*times, label))
    return Scene(np.concatenate(takes), labels)


def _figures(corpus: str, phrase: str) -> _Figures:
    """Each phrase has its own ROM, so that no other can take its wakes."""
    spellings, (first, last) = _SPELLINGS[corpus], phrase.split()
    typed = f"{phrase}={spellings[first]} {spellings[last]}"
    rom = build(wake=[typed], language=_LANGUAGES[corpus], size="large").rom

    whole = _scene(corpus, phrase, phrase)
    scenes = whole, *(in_part(whole, *shares) for shares in PARTS.values())
    others = [word for word in spellings if word not in (first, last)]
    changed = [
        {said: hits_of(rom, _scene(corpus, said, phrase, _CHANGED_TAKES)) for said in each}
        for each in ([f"{word} {last}" for word in others], [f"{first} {word}" for word in others])
    ]
    return _Figures([hits_of(rom, each) for each in scenes], changed)


def _mean_and_worst(wakes: Mapping[str, float]) -> str:
    worst = max(wakes, key=wakes.__getitem__)
    named = f" ({wakes[worst]:.0f} on {worst})" if wakes[worst] else ""
    return f"{np.mean(list(wakes.values())):.1f}{named}"


def print_near_phrases(recorded: Mapping[str, Sequence[float]]) -> None:
    """`recorded` has the wakes on the phrases that were said as such: whole, and on each part."""
    named = [(corpus, phrase) for corpus, phrases in _PHRASES.items() for phrase in phrases]
    found = map_threads(lambda each: _figures(*each), named)
    rows: list[list[object]] = [[phrase, *own, "", ""] for phrase, own in recorded.items()]
    for (corpus, phrase), own in zip(named, found, strict=True):
        name = f"{phrase}, in Arabic" if corpus == "arabic" else phrase
        rows.append([name, *own.parts, *map(_mean_and_worst, own.changed)])

    parts = np.array([*recorded.values(), *(each.parts for each in found)])
    changed = np.array([[np.mean(list(c.values())) for c in each.changed] for each in found])
    rows.append(["Mean", *parts.mean(axis=0), *changed.mean(axis=0)])
    rows.append(["Worst", parts[:, 0].min(), *parts[:, 1:].max(axis=0), *changed.max(axis=0)])
    heading = "", "Whole", *PARTS, "Another first word", "Another last word"
    print_table("Wakes on a phrase and on what is near it, %", heading, rows)
