"""A personal ROM from a few takes of one speaker. docs/adaptation.md compares the ways."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from popword import matching
from popword.corpus.clips import Problem, no_takes_error
from popword.corpus.listing import CorpusLike, load_corpus
from popword.corpus.takes import Take, patterns_of, read_takes
from popword.errors import CorpusError, PopwordError
from popword.rom.format import (
    ACCEPT_ALL,
    BANDS,
    FRAMES,
    Bits,
    Rom,
    RomLike,
    Template,
    as_rom,
    pack_bits,
)
from popword.rom.marks import marks_in, pack_marks
from popword.runtime.recognizer import Recognizer, Utterance
from popword.training.material.batches import Batches
from popword.training.material.examples import Rejects, make_examples
from popword.training.model import quantisation
from popword.training.model.loss import Loss
from popword.training.model.refine import SAMPLE, Recipe, refine
from popword.training.pool import training_pool

MAX_TAKES = 2000
_AUGMENTED_CLIPS = 1500
MOST_ADDED_A_WORD = 3
_SURE_LEAD = 15  # over the runner-up, for the ROM's own answer to serve as a label
_LEAST_GUESS_HANDICAP = 15  # so that a wrong guess does not outbid the word's own templates
_CHECKERBOARD = matching.from_cells(np.indices((FRAMES, BANDS)).sum(axis=0) % 2 == 0)


@dataclass(frozen=True)
class Adaptation:
    """`guessed` of the `takes` used had no label. `unusable` has the rest, with the causes."""

    rom: Rom
    takes: int
    guessed: int
    unusable: list[Problem]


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
    handicap = max(usual, _LEAST_GUESS_HANDICAP) if guessed else usual * 2 // 3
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
        front = Rom(rom.bands, rom.settings)
        batches = Batches(
            make_examples(takes, labels, Rejects([], [], []), front, copies, pool), rng
        )
        if rom.zones:
            network = quantisation.decode(rom.zones, batches.draw(SAMPLE)[0])
            return refine(
                rom, network, batches, Recipe(200, zone_rate=0.001, template_rate=0.01), rng
            )
        rejects_nothing = rom.templates[0].threshold == ACCEPT_ALL
        return refine(
            rom, None, batches, Recipe(300, loss=Loss(200) if rejects_nothing else Loss()), rng
        )


def _is_sure(utterance: Utterance) -> bool:
    if utterance.word is None or utterance.distance is None:
        return False
    return (utterance.runner_up_distance or np.inf) - utterance.distance >= _SURE_LEAD


def adapt(
    rom: RomLike, corpus: CorpusLike, *, keep_zones: bool = False, audio_channel: int | None = None
) -> Adaptation:
    """Retrains where every word has a labelled take, and otherwise adds the takes as templates.

    A clip whose word is "" has no label, and is used if the ROM is sure of it.
    """
    rom = as_rom(rom)
    if rom.spotting:
        raise PopwordError(
            "a ROM with wake phrases cannot be adapted. Enrol its commands, or build it again "
            "with the new takes in the corpus"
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
            labelled.append((rom.words.index(take.clip.word), take.utterance.bits))
        elif _is_sure(take.utterance):
            guessed.append((rom.words.index(take.utterance.word or ""), take.utterance))
        else:
            unusable.append(
                Problem.of(take.clip, "the ROM is not sure of its word; give it a label")
            )
    if _can_retrain(rom, [word for word, _ in labelled]) and not (keep_zones and rom.zones):
        named = [take for take in takes if take.clip.word]
        adapted, labelled_left = retrain(rom, named), []
    else:
        adapted, labelled_left = rom, labelled
    guesses = [(word, matching.quantise(adapted, patterns_of([each]))[0]) for word, each in guessed]
    adapted = add_templates(add_templates(adapted, guesses, guessed=True), labelled_left)
    marks = pack_marks([*marks_in(rom), *(take.mark for take in takes)], kept=None)
    return Adaptation(
        replace(adapted, training_marks=marks), len(labelled) + len(guessed), len(guessed), unusable
    )
