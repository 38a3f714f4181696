"""Ways to adapt, cross-validated over arabic's train speakers; then `adapt` on its test speakers."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from corpora import corpora, numbered_takes
from measuring import POPWORD, built, print_table, run
from popword import Rom, adapt, build, evaluate, load_corpus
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
from popword.training.adaptation import add_templates

FOLDS = 3
KINDS = "classic", "default"


def ways_to_adapt(rom: Rom, train: Speech) -> dict[str, Callable[[Speech], Model]]:
    start = TemplateModel.of(rom)
    personal = personal_models(start, train)

    def choose_from(models: Sequence[Model]) -> Callable[[Speech], Model]:
        def choose(given: Speech) -> Model:
            return models[
                choosing.by_lead(np.array([m.scores(given) for m in models]), given.labels)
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
        "Moving the nearest template": start.trained,
        "Adding templates": add,
    }


def cross_validate() -> None:
    clips = load_corpus(corpora() / "arabic" / "train.csv")
    names, rows = sorted({clip.speaker for clip in clips}), defaultdict(list)
    for kind in KINDS:
        errors, tests = Counter[str](), 0
        for fold in range(FOLDS):
            held = names[fold::FOLDS]
            rom = build(
                [clip for clip in clips if clip.speaker not in held], classic=kind == "classic"
            ).rom
            speech = Speech.read(clips, rom)
            ways = ways_to_adapt(rom, speech[~np.isin(speech.speakers, held)])
            for own in map(speech.by, held):
                for number in np.unique(own.rounds):
                    given, rest = own[own.rounds == number], own[own.rounds != number]
                    tests += len(rest)
                    errors.update(
                        {way: int((~hits(each(given), rest)).sum()) for way, each in ways.items()}
                    )
        for way, count in errors.items():
            rows[way].append(100 * count / tests)
    print_table(
        "Errors after one labelled take a word, %",
        ["", *KINDS],
        ([way, *row] for way, row in rows.items()),
    )


def on_test_speakers() -> None:
    test, rows = load_corpus(corpora() / "arabic" / "test.csv"), []
    for kind in KINDS:
        rom, errors = built("arabic", kind)[0], defaultdict(list)
        for rounds in numbered_takes(test).values():
            trials = defaultdict(list)
            for given in rounds:
                rest = [clip for other in rounds if other is not given for clip in other]
                unlabelled = [replace(clip, word="") for clip in given]
                roms = rom, adapt(rom, given).rom, adapt(rom, unlabelled).rom
                for way, each in zip(("none", "Labelled", "Unlabelled"), roms, strict=True):
                    trials[way].append(100 - 100 * evaluate(each, rest).accuracy.value)
            for way, values in trials.items():
                errors[way].append(np.mean(values))
        before = np.array(errors.pop("none"))
        for way, after in errors.items():
            removed = 100 - 100 * np.mean(after) / before.mean()
            rows.append(
                [
                    f"{way}, {kind}",
                    f"{before.mean():.2f}",
                    f"{np.mean(after):.2f}",
                    removed,
                    f"{(before - after).min():+.2f}",
                ]
            )
    heading = (
        "",
        "Errors before, %",
        "After, %",
        "Errors removed, %",
        "The worst speaker's gain, points",
    )
    print_table("`adapt` on the test speakers, with one take a word", heading, rows)
    with tempfile.TemporaryDirectory() as folder:
        files = [clip.path for clip in given]
        cost = run(POPWORD, "adapt", "arabic", *files, "--unlabelled", "-o", f"{folder}/mine.rom")
    print(f"\n`popword adapt` on {len(files)} takes: {cost.seconds:.1f} s")


if __name__ == "__main__":
    on_test_speakers()
    cross_validate()
