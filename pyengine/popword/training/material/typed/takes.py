"""A vocabulary's made-up takes, and other words made in the same way, so that the way is no cue."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from popword.rom.format import Rom
from popword.text.sounds import ipa_of
from popword.training.material.bank import Indices, load_bank
from popword.training.material.batches import REJECT
from popword.training.material.tape import Floats, Phrase
from popword.training.material.typed.lines import Sounds, Vocabulary, in_accents, other_words
from popword.training.material.typed.splicing import Splicer
from popword.training.material.typed.voices import Voice
from popword.work import Progress, map_threads, silent

_SPLICED_A_WORD, _SPLICED_IN_ALL, _OTHER_WORDS = 1200, 12_000, 7000
_SAID_A_WORD, _SAID_IN_ALL = 40, 160  # by each of two voices
_VOICES_SHARE = 0.4


@dataclass(frozen=True)
class Script:
    """The pronunciations of the words that were typed, and the files of voices to say them."""

    words: Vocabulary = field(default_factory=dict)
    voices: Sequence[Path] = ()


@dataclass(frozen=True)
class TypedTakes:
    """`labels` has each one's word or REJECT, and the `weights` of one label's takes sum to 1."""

    phrases: list[Phrase]
    labels: Indices
    weights: Floats


def _spliced(
    script: Script,
    start: Rom,
    splicer: Splicer,
    held: bool,
    rng: np.random.Generator,
    progress: Progress,
) -> list[tuple[int, Phrase, bool]]:
    a_word = min(_SPLICED_A_WORD, _SPLICED_IN_ALL // len(script.words)) // (6 if held else 1)
    others = other_words(
        script.words, _OTHER_WORDS // (3 if held else 1), splicer.other_word, rng, not held
    )
    lines: list[tuple[int, Sounds]] = [(REJECT, each) for each in others]
    for word, ways in script.words.items():
        rivals = [each.sounds for name, its in script.words.items() if name != word for each in its]
        for way in ways:
            accents = in_accents(way.sounds, rivals, a_word // len(ways) + 1, rng)
            lines += [(start.words.index(word), each) for each in accents]
    made = []
    for done, (label, sounds) in enumerate(lines, 1):
        made.append((label, splicer.splice(sounds, rng), False))
        progress("Splicing", done, len(lines))
    return made


def _synthesized(
    script: Script,
    start: Rom,
    splicer: Splicer,
    seed: int,
    rng: np.random.Generator,
    progress: Progress,
) -> list[tuple[int, Phrase, bool]]:
    count, front = len(script.words), Rom(start.bands, start.settings)
    a_word = max(min(_SAID_A_WORD, _SAID_IN_ALL // count) * 2 // max(len(script.voices), 2), 2)
    lines = [
        (start.words.index(word), ways[turn % len(ways)].ipa)
        for word, ways in script.words.items()
        for turn in range(a_word)
    ]
    lines += [
        (REJECT, ipa_of(each))
        for each in other_words(script.words, len(lines) // 3, splicer.other_word, rng)
    ]

    def speak(job: tuple[Path, np.random.Generator]) -> list[tuple[int, Phrase, bool]]:
        voice = Voice(job[0], seed)
        said = ((label, voice.say(ipa, front, job[1])) for label, ipa in lines)
        return [(label, phrase, True) for label, phrase in said if phrase]

    jobs = list(zip(script.voices, rng.spawn(len(script.voices)), strict=True))
    progress("Synthesizing", 0, len(jobs))
    return [each for part in map_threads(speak, jobs, "Synthesizing", progress) for each in part]


def make_typed_takes(
    script: Script, start: Rom, seed: int, progress: Progress = silent, *, held: bool = False
) -> TypedTakes:
    """`held` ones are fewer, and spliced from the speakers whom the bank holds out."""
    if not script.words:
        return TypedTakes([], np.empty(0, np.int64), np.empty(0, np.float32))
    rng = np.random.default_rng([seed, 9, held])
    splicer = Splicer(load_bank(), rng, held)
    made = (
        _synthesized(script, start, splicer, seed, rng, progress)
        if script.voices and not held
        else []
    )
    made += _spliced(script, start, splicer, held, rng, progress)
    labels, said = np.array([each[0] for each in made]), np.array([each[2] for each in made])
    groups = 2 * (labels - REJECT) + said
    weights = np.where(said, _VOICES_SHARE, 1 - _VOICES_SHARE) / np.bincount(groups)[groups]
    weights /= np.bincount(labels - REJECT, weights)[labels - REJECT]
    return TypedTakes([each[1] for each in made], labels, weights.astype(np.float32))


def recorded_share(takes: Indices) -> Floats:
    """Of a typed word's training, what its so many recordings get. A few carry the accent."""
    return (np.sign(takes) * (0.25 + 0.5 * takes / (takes + 100))).astype(np.float32)
