"""The experiments of Baldwin and Meyer, with words for vowels, on any pair of corpora."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats
from threadpoolctl import threadpool_limits

from popword import load_corpus
from popword.building.clustering import Clustering
from popword.building.isolated.front_ends import classic_front_end
from popword.building.isolated.templates import cluster_words
from popword.speakers import (
    Model,
    Speech,
    TemplateModel,
    choosing,
    kohonen_map,
    personal_models,
    random_groups,
    speaker_types,
)
from popword.speakers.hmm import HmmModel
from popword.speakers.mlp import MlpModel
from popword.speakers.model import hits
from popword.speakers.space import Groups
from tools.measuring import mean_and_deviation, print_table

SIDE = 6
RANDOM_DRAWS = 3
COMMON = "One recognizer for all"
COMPARISONS = [
    *((f"{count} types: bound", COMMON) for count in (2, 4, 8)),
    *((f"{count} random groups: any", COMMON) for count in (2, 4, 8)),
    ("8 types: bound", "8 random groups: bound"),
    ("Map: bound", COMMON),
    ("Map: other clips", COMMON),
    ("Map: bound", "Speakers' own: bound"),
    ("Map: perceptron", COMMON),
]
Figures = dict[str, list[float]]
Fit = Callable[[Speech], Model]


def choices(models: Sequence[Model], train: Speech | None, test: Speech) -> Figures:
    """Each test speaker's accuracy under each way of choosing. `train` adds the classifiers."""
    scores = np.array([model.scores(test) for model in models])
    right = 100.0 * (scores.argmax(axis=2) == test.labels)
    classify = choosing.perceptron_classifier(models, train) if train else None
    figures = defaultdict(list)
    for speaker in np.unique(test.speakers):
        own = test.speakers == speaker
        trials = defaultdict(list)
        trials["bound"].append(right[:, own].mean(axis=1).max())
        trials["any"].append(right[:, own].mean())
        for half in 0, 1:
            given = own & (test.rounds % 2 == half)
            chosen = choosing.by_accuracy(scores[:, given], test.labels[given])
            trials["other clips"].append(right[chosen, own & ~given].mean())
        for number in np.unique(test.rounds[own]):
            given = own & (test.rounds == number)
            if classify:
                rest = right[:, own & ~given].mean(axis=1)
                trials["perceptron"].append(rest[classify(test[given])])
                trials["known"].append(rest[choosing.by_fit(scores[:, given], test.labels[given])])
                trials["unknown"].append(rest[choosing.by_fit(scores[:, given])])
        for way, values in trials.items():
            figures[way].append(float(np.mean(values)))
    return figures


def pooled(runs: Sequence[Figures]) -> Figures:
    return {way: np.mean([run[way] for run in runs], axis=0).tolist() for way in runs[0]}


def experiment(fit: Fit, train: Speech, test: Speech) -> tuple[Figures, list[Model]]:
    """Each row of the table, by test speaker. A group's recognizer sees its speakers alone."""
    common = fit(train)
    personal = personal_models(common, train)  # from one start, so that parameters compare
    nodes = kohonen_map(list(personal.values()), SIDE)
    rows = {COMMON: choices([common], None, test)["bound"]}

    def add(name: str, figures: Figures) -> None:
        rows.update({f"{name}: {way}": values for way, values in figures.items()})

    def of_groups(groups: Groups, classifiers: Speech | None = None) -> Figures:
        return choices([fit(train.by(*group)) for group in groups], classifiers, test)

    for count in (each for each in (2, 4, 8) if each <= len(personal)):
        types = speaker_types(personal, count)
        add(f"{count} types", of_groups(types, train if count == 4 else None))
        controls = [of_groups(random_groups(types, seed)) for seed in range(RANDOM_DRAWS)]
        add(f"{count} random groups", pooled(controls))
    add("Speakers' own", choices(list(personal.values()), None, test))
    add("Map", choices(nodes, train, test))
    return rows, nodes


def paired_test(first: Sequence[float], second: Sequence[float]) -> str:
    """The mean gain in points, and the two-sided p of a paired t-test over the test speakers."""
    gains = np.subtract(first, second)
    p = stats.ttest_rel(first, second).pvalue if np.ptp(gains) > 1e-9 else np.nan
    return f"{gains.mean():+.1f}, p = {p:.3f}"


def draw_maps(maps: dict[str, list[Model]], test: Speech, picture: Path) -> None:
    speakers = np.unique(test.speakers)[:6]
    figure = Figure((12, 5.8), layout="constrained")
    rows = figure.subplots(len(maps), len(speakers), squeeze=False)
    for row, (kind, nodes) in zip(rows, maps.items(), strict=True):
        right = np.array([hits(node, test) for node in nodes])
        for axes, speaker in zip(row, speakers, strict=True):
            scores = 100 * right[:, test.speakers == speaker].mean(axis=1)
            image = axes.imshow(scores.reshape(SIDE, SIDE), vmin=50, vmax=100)
            axes.set(title=f"{kind}, {speaker}", xticks=[], yticks=[])
    figure.colorbar(image, ax=rows, label="Accuracy at the node (%)")
    figure.savefig(picture, dpi=75)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--picture", type=Path, default=Path("baldwin.png"))
    arguments = parser.parse_args()
    words = sorted({clip.word for clip in load_corpus(arguments.train) if not clip.to_reject})
    rom = replace(classic_front_end(), words=tuple(words))
    train, test = Speech.read(arguments.train, rom), Speech.read(arguments.test, rom)
    fits: dict[str, Fit] = {
        "HMM": HmmModel.fitted,
        "MLP": MlpModel.fitted,
        "Templates": lambda speech: TemplateModel.of(
            cluster_words(rom, speech.bits, speech.labels, 1, Clustering(), 0)
        ),
    }
    columns, maps = {}, {}
    for kind, fit in fits.items():
        columns[kind], maps[kind] = experiment(fit, train, test)
    print_table(
        "Accuracy, %, with its deviation over the test speakers",
        ["", *columns],
        ([row, *(mean_and_deviation(c[row]) for c in columns.values())] for row in columns["HMM"]),
    )
    print_table(
        "Gains in points, with a paired t-test over the test speakers",
        ["", "Against", *columns],
        (
            [first, second, *(paired_test(c[first], c[second]) for c in columns.values())]
            for first, second in COMPARISONS
            if first in columns["HMM"]
        ),
    )
    draw_maps(maps, test, arguments.picture)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
