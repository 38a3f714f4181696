"""A personal ROM from a few takes of one speaker. docs/papers/adaptation.md compares the ways."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from popword import matching
from popword.building.isolated import quantisation
from popword.building.isolated.examples import Examples, Rejects, make_examples
from popword.building.isolated.loss import Loss
from popword.building.isolated.negatives import make_negatives
from popword.building.isolated.pool import training_pool
from popword.building.isolated.refinement import SAMPLE, Recipe, refine
from popword.building.isolated.sampler import Sampler
from popword.corpus.clips import Problem, no_takes_error
from popword.corpus.listing import CorpusLike, load_corpus
from popword.corpus.takes import Take, patterns_of, read_takes
from popword.errors import CorpusError, PopwordError
from popword.rom.format import ACCEPT_ALL, BANDS, FRAMES, Bits, Template, pack_bits
from popword.rom.image import IsolatedRom, Rom, RomLike, as_rom
from popword.rom.marks import marks_in, pack_marks
from popword.runtime.recognizer import Recognizer, Utterance

MAX_TAKES = 2000
_AUGMENTED_CLIPS, _OTHERS = 1500, 3000
_TRIALS = 2
MOST_ADDED_A_WORD = 3
_CLASSIC_LOSS = Loss(200, 18, 30, 15)  # fixed zones spread distances more widely
_SURE_LEAD = 15  # over the runner-up, for the ROM's own answer to serve as a label
_LEAST_GUESS_HANDICAP = 15  # so that a wrong guess does not outbid the word's own templates
_CHECKERBOARD = matching.from_cells(np.indices((FRAMES, BANDS)).sum(axis=0) % 2 == 0)


class Score(NamedTuple):
    """Of some takes, how many have the right nearest word, and how many of those are accepted."""

    takes: int
    right: int
    accepted: int


@dataclass(frozen=True)
class Adaptation:
    """`guessed` of the `takes` used had no label. `unusable` has the rest, with the causes.

    `held_out` has the scores before and after on takes that a trial was not given, if any word has
    two. `takes` is 0 if every way of adapting did worse on those.
    """

    rom: Rom
    takes: int
    guessed: int
    unusable: list[Problem]
    held_out: tuple[Score, Score] | None = None
    suspect: list[Problem] = field(default_factory=list)


Way = Callable[[Rom, Sequence[Take]], Rom]


def _halfway(rom: Rom, word: int, bits: Bits) -> Bits:
    """`bits`, with every other bit taken from the word's nearest template."""
    distances = matching.template_distances(rom, [bits])[0]
    owned = [index for index, template in enumerate(rom.templates) if template.word == word]
    nearest, templates = owned[distances[owned].argmin()], rom.template_bits
    ours, theirs = matching.alignment(bits, templates[nearest], rom.settings)
    aligned = bits.copy()
    aligned[ours] = templates[nearest][theirs]
    return bits & _CHECKERBOARD | aligned & ~_CHECKERBOARD


def _typical(rom: Rom, takes: Sequence[Bits]) -> list[Bits]:
    totals = matching.distances(takes, takes, rom.settings).sum(axis=1)
    return [takes[index] for index in np.argsort(totals, kind="stable")[:MOST_ADDED_A_WORD]]


def add_templates(rom: Rom, takes: Sequence[tuple[int, Bits]], guessed: bool = False) -> Rom:
    """`takes` are word numbers with bits. A guessed label may be wrong, so its take counts less."""
    by_word = defaultdict(list)
    for word, bits in takes:
        by_word[word].append(bits)
    usual = rom.settings.enrol_handicap
    handicap = max(usual, _LEAST_GUESS_HANDICAP) if guessed else usual * 7 // 8
    added = []
    for word, its_takes in sorted(by_word.items()):
        thresholds = (each.threshold for each in rom.templates if each.word == word)
        threshold = min(thresholds, default=rom.settings.enrol_threshold)
        for bits in _typical(rom, its_takes):
            packed = pack_bits(_halfway(rom, word, bits) if guessed else bits)
            added.append(Template(word, handicap, threshold, packed))
    return replace(rom, templates=(*rom.templates, *added))


def _can_retrain(rom: Rom, labels: Sequence[int]) -> bool:
    """Training would let a word without takes fade, and would move a raw take off its scale."""
    covered = set(labels) == {each.word for each in rom.templates} == set(range(len(rom.words)))
    refined = rom.settings.enrol_handicap > 0 or rom.settings.enrol_threshold == ACCEPT_ALL
    return covered and refined and not any(each.handicap for each in rom.templates)


def retrain(rom: Rom, takes: Sequence[Take]) -> Rom:
    """A short, gentle refinement on augmented takes: of the templates, and of learned zones."""
    labels = np.array([rom.words.index(take.clip.word) for take in takes])
    rom = replace(rom, templates=tuple(sorted(rom.templates, key=lambda each: each.word)))
    copies = int(np.clip(_AUGMENTED_CLIPS // len(takes), 1, 30))
    rng = np.random.default_rng(0)
    with training_pool(0) as pool:
        front, rejects_nothing = (
            IsolatedRom(rom.bands, rom.settings),
            rom.templates[0].threshold == ACCEPT_ALL,
        )
        examples = make_examples(takes, labels, Rejects([], [], []), front, copies, pool)
        if not rejects_nothing and (negatives := make_negatives(rom, _OTHERS, 0)):
            examples = Examples.joined([examples, negatives.examples])
        sampler = Sampler(examples, rng)
        if rom.zones:
            network = quantisation.decode(rom.zones, sampler.draw(SAMPLE)[0])
            return refine(
                rom, network, sampler, Recipe(200, zone_rate=0.001, template_rate=0.01), rng
            )
        loss = _CLASSIC_LOSS if rejects_nothing else Loss()
        return refine(rom, None, sampler, Recipe(300, loss=loss), rng)


def _bits_and_words(rom: Rom, takes: Sequence[Take]) -> tuple[Bits, list[int]]:
    bits = matching.quantise(rom, patterns_of(take.utterance for take in takes))
    return bits, [rom.words.index(take.clip.word) for take in takes]


def _with_takes(rom: Rom, takes: Sequence[Take]) -> Rom:
    bits, words = _bits_and_words(rom, takes)
    return add_templates(rom, list(zip(words, bits, strict=True)))


def _counts_of(rom: Rom, takes: Sequence[Take]) -> NDArray[np.int64]:
    """The fields of a Score, as an array that can be summed."""
    bits, words = _bits_and_words(rom, takes)
    distances = matching.template_distances(rom, bits)
    nearest = [rom.templates[index] for index in distances.argmin(axis=1)]
    right = np.equal([each.word for each in nearest], words)
    near = distances.min(axis=1) <= [each.threshold for each in nearest]
    return np.array([len(takes), right.sum(), (right & near).sum()])


def _tried(way: Way, rom: Rom, takes: Sequence[Take]) -> tuple[Score, Score] | None:
    """Each trial holds out every other take of the words that have more than one."""
    counts, seen, turns = Counter(take.clip.word for take in takes), Counter[str](), []
    for take in takes:
        seen[take.clip.word] += 1
        turns.append(seen[take.clip.word] % _TRIALS if counts[take.clip.word] > 1 else -1)
    if max(turns, default=-1) < 0:
        return None
    before, after = np.zeros((2, 3), np.int64)
    for trial in range(_TRIALS):
        held, rest = (
            list(compress(takes, np.equal(turns, trial) == which)) for which in (True, False)
        )
        before += _counts_of(rom, held)
        after += _counts_of(way(rom, rest), held)
    return Score(*before.tolist()), Score(*after.tolist())


def _best_way(
    rom: Rom, takes: Sequence[Take], keep_zones: bool
) -> tuple[Way | None, tuple[Score, Score] | None]:
    """The first that loses nothing on held-out takes, with its scores."""
    words = [rom.words.index(take.clip.word) for take in takes]
    may_retrain = _can_retrain(rom, words) and not (keep_zones and rom.zones)
    for way in [retrain, _with_takes] if may_retrain else [_with_takes]:
        scores = _tried(way, rom, takes)
        if not scores or all(np.greater_equal(scores[1], scores[0])):
            return way, scores
    return None, scores


def _is_sure(utterance: Utterance) -> bool:
    if utterance.word is None or utterance.distance is None:
        return False
    return (utterance.runner_up_distance or np.inf) - utterance.distance >= _SURE_LEAD


def adapt(
    rom: RomLike, corpus: CorpusLike, *, keep_zones: bool = False, audio_channel: int | None = None
) -> Adaptation:
    """Fit a ROM for words between pauses to one speaker.

    It retrains where every word has a labelled take, and otherwise adds the takes as templates. A
    way that does worse on held-out takes is not taken.

    Args:
        rom: A `Rom`, its path, or a shipped ROM's name.
        corpus: The speaker's takes: a folder, a CSV, or a list of paths and `Clip`s. A clip whose
            word is "" has no label, and is used if the ROM is sure of it.
        keep_zones: Leave learned zones as they are, so that saved enrolments still load. It gains
            less.
        audio_channel: The one channel to read of each recording, counted from 1. Without it, the
            live ones are mixed.
    """
    rom = as_rom(rom)
    if rom.spots:
        raise PopwordError(
            "a ROM with wake phrases or typed words cannot be adapted. Add the takes with "
            "`popword enroll`"
        )
    listed = load_corpus(corpus, channel=audio_channel, known=rom.words)
    clips = [clip for clip in listed if not clip.to_reject]
    if not 0 < len(clips) <= MAX_TAKES:
        raise CorpusError(f"adapting takes 1 to {MAX_TAKES} recordings of the ROM's words")
    if foreign := {clip.word for clip in clips} - {"", *rom.words}:
        raise CorpusError(
            f"the ROM has no word {', '.join(sorted(foreign))}. "
            "Add new words with `popword enroll`, or pass --unlabelled if the names are not labels"
        )
    takes, unusable = read_takes(clips, Recognizer(rom))
    if not takes:
        raise no_takes_error({clip.word for clip in clips}, unusable)
    labelled, guessed = [], []
    for take in takes:
        if take.clip.word:
            labelled.append(take)
        elif _is_sure(take.utterance):
            guessed.append((rom.words.index(take.utterance.word or ""), take.utterance))
        else:
            unusable.append(
                Problem.of(take.clip, "the ROM is not sure of its word; give it a label")
            )
    way, held_out = _best_way(rom, labelled, keep_zones)
    if not way:
        return Adaptation(rom, 0, 0, unusable, held_out)
    adapted = way(rom, labelled)
    guesses = [(word, matching.quantise(adapted, patterns_of([each]))[0]) for word, each in guessed]
    marks = pack_marks([*marks_in(rom), *(take.mark for take in takes)], kept=None)
    adapted = replace(add_templates(adapted, guesses, guessed=True), training_marks=marks)
    suspect = [
        Problem.of(take.clip, f'it sounds like "{take.utterance.word}"; check its label')
        for take in labelled
        if _is_sure(take.utterance) and take.utterance.word != take.clip.word
    ]
    return Adaptation(
        adapted, len(labelled) + len(guessed), len(guessed), unusable, held_out, suspect
    )
