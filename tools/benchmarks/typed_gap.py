"""How much farther real voices lie from typed words than spliced ones, on the train parts."""

from collections.abc import Sequence

import numpy as np

from popword import Rom, evaluate, matching
from popword.text.pronouncing import typed_words
from popword.training.material.alone import MILD
from popword.training.material.bank import load_bank
from popword.training.material.batches import REJECT
from popword.training.material.tape import Tape
from popword.training.material.typed.examples import typed_examples
from popword.training.material.typed.takes import Script, make_typed_takes
from popword.training.typed_learning import OTHERS_ACCEPTED
from tools.corpora import corpora

HEADING = "", "Words: spliced", "real", "Other words: spliced", "real", "Threshold"


def gap(rom: Rom, say: Sequence[str], language: str, corpus: str) -> list[int]:
    """Median distances of the words, and those under which a tenth of other words lie."""
    held = make_typed_takes(Script(typed_words(say, language)), rom, 0, held=True)
    counts = dict.fromkeys(range(len(rom.words)), 200) | {REJECT: 3000}
    made = typed_examples(
        held, Tape(load_bank(), held.phrases), counts, [rom], np.random.default_rng(0), MILD
    )
    spliced = matching.word_distances(rom, matching.quantise(rom, made.patterns)).min(axis=1)
    real = evaluate(rom, corpora() / corpus / "train.csv", corpora() / corpus / "train-unknown.csv")
    words, others = (
        [each.answer.distance or 0 for each in group if each.answer and not each.clip.is_noise]
        for group in (real.spoken, real.rejects)
    )
    medians = np.median(spliced[made.labels != REJECT]), np.median(words)
    edges = (
        np.quantile(each, OTHERS_ACCEPTED) for each in (spliced[made.labels == REJECT], others)
    )
    return [*(round(float(each)) for each in (*medians, *edges)), rom.templates[0].threshold]
