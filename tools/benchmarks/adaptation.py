"""Ways to adapt, cross-validated over arabic's train speakers, and `adapt` on the test ones."""

import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from popword import Clip, Rom, adapt, build, evaluate, load_corpus
from popword.building.isolated.adaptation import add_templates
from popword.speakers import (
    Model,
    Speech,
    TemplateModel,
    choosing,
    kohonen_map,
    personal_models,
    speaker_types,
)
from popword.speakers.model import hits
from tools.corpora import corpora, numbered_takes
from tools.measuring import POPWORD, built, print_table, run

FOLDS = 2
TAKES_GIVEN = 1, 6
KINDS = "classic", "default"


def ways_to_adapt(rom: Rom, train: Speech) -> dict[str, Callable[[Speech], Model]]:
    start = TemplateModel.of(rom)
    personal = personal_models(start, train)

    def choose_from(models: Sequence[Model]) -> Callable[[Speech], Model]:
        def choose(given: Speech) -> Model:
            return models[
                choosing.by_fit(np.array([m.scores(given) for m in models]), given.labels)
            ]

        return choose

    def add(given: Speech) -> Model:
        return TemplateModel.of(
            add_templates(rom, list(zip(given.labels, given.bits, strict=True)))
        )

    types = [start.trained(train.by(*group)) for group in speaker_types(personal, 4)]
    return {
        "None": lambda given: start,
        "The best of 4 speaker types": choose_from([start, *types]),
        "The best node of the map": choose_from([start, *kohonen_map(list(personal.values()), 4)]),
        "Moving the nearest template onto the take": start.trained,
        "Adding the takes as templates": add,
    }


def cross_validate() -> None:
    clips = load_corpus(corpora() / "arabic" / "train.csv")
    speakers, rows = numbered_takes(clips), defaultdict(list)
    for kind in KINDS:
        errors, tests = Counter[str](), 0
        for fold in range(FOLDS):
            held = list(speakers)[fold::FOLDS]
            others = [clip for clip in clips if clip.speaker not in held]
            rom = build(others, classic=kind == "classic").rom
            ways = ways_to_adapt(rom, Speech.read(others, rom))
            for speaker, number in product(held, TAKES_GIVEN):
                given = speakers[speaker][number]
                rest = [clip for takes in speakers[speaker] if takes is not given for clip in takes]
                heard, tested = Speech.read(given, rom), Speech.read(rest, rom)
                tests += len(tested)
                for way, adapted in ways.items():
                    errors[way] += int((~hits(adapted(heard), tested)).sum())
                retrained = adapt(rom, given).rom
                right = hits(TemplateModel.of(retrained), Speech.read(rest, retrained))
                errors["Moving them by retraining, with any learned zones"] += int((~right).sum())
        for way, count in errors.items():
            rows[way].append(100 * count / tests)
    print_table(
        "Errors after one labelled take a word, %",
        ["", *KINDS],
        ([way, *row] for way, row in rows.items()),
    )


def trials_of(rom: Rom, rounds: list[list[Clip]]) -> NDArray[np.float64]:
    """Accuracy and correct accepts in %, as the ROM is, with labels and without."""
    trials = []
    for given in rounds[::3]:
        rest = [clip for other in rounds if other is not given for clip in other]
        unlabelled = [replace(clip, word="") for clip in given]
        runs = [evaluate(r, rest) for r in (rom, adapt(rom, given).rom, adapt(rom, unlabelled).rom)]
        trials.append([[run.accuracy.value, run.correct_accepts.value] for run in runs])
    return 100 * np.mean(trials, axis=0)


def on_test_speakers() -> None:
    speakers, rows = numbered_takes(load_corpus(corpora() / "arabic" / "test.csv")), []
    for kind in KINDS:
        rom = built("arabic", kind)[0]
        before, *ways = np.stack([trials_of(rom, each) for each in speakers.values()], axis=1)
        for way, after in zip(("Labelled", "Unlabelled"), ways, strict=True):
            means = zip(before.mean(axis=0), after.mean(axis=0), strict=True)
            worst = (f"{gain:+.1f}" for gain in (after - before).min(axis=0))
            rows.append([f"{way}, {kind}", *(f"{a:.1f} to {b:.1f}" for a, b in means), *worst])
    heading = (
        "",
        "Accuracy, %",
        "Correct accepts, %",
        "The least gain of a speaker: accuracy",
        "accepts",
    )
    print_table("`adapt` on the test speakers, with one take a word", heading, rows)
    given = next(iter(speakers.values()))[0]
    with tempfile.TemporaryDirectory() as folder:
        for clip in given:
            shutil.copy(clip.path, f"{folder}/{clip.word}_{clip.path.name}")
        cost = run(POPWORD, "adapt", "arabic", folder, "-o", f"{folder}/mine.rom")
    print(f"\n`popword adapt` on {len(given)} labelled takes: {cost.seconds:.1f} s")


if __name__ == "__main__":
    on_test_speakers()
    cross_validate()
