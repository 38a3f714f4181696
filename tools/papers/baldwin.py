"""The experiments of Baldwin and Meyer, with words for vowels, on any pair of corpora."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from popword import load_corpus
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
from popword.training.model.front_ends import classic_front_end
from popword.training.model.templates import Clustering, cluster_words
from tools.measuring import mean_and_deviation, print_table

SIDE = 6
RANDOM_DRAWS = 3
Figures = dict[str, list[float]]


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


def experiment(start: Model, train: Speech, test: Speech) -> tuple[dict[str, str], list[Model]]:
    personal, column = personal_models(start, train), {}
    nodes = kohonen_map(list(personal.values()), SIDE)
    sets = {"Speakers' own": (list(personal.values()), False), "Map": (nodes, True)}
    column["One recognizer for all"] = mean_and_deviation(
        choices([start.trained(train)], None, test)["bound"]
    )
    for count in (each for each in (2, 4, 8) if each <= len(personal)):
        types = speaker_types(personal, count)
        models = [start.trained(train.by(*group)) for group in types]
        figures = choices(models, None, test)
        controls = [
            choices(
                [start.trained(train.by(*group)) for group in random_groups(types, seed)],
                None,
                test,
            )
            for seed in range(RANDOM_DRAWS)
        ]
        for way in "bound", "other clips":
            column[f"{count} types: {way}"] = mean_and_deviation(figures[way])
            column[f"{count} random groups: {way}"] = mean_and_deviation(
                np.mean([each[way] for each in controls], axis=0)
            )
        if count == 4:
            sets["4 types"] = models, True
    for name, (models, with_classifiers) in sets.items():
        for way, values in choices(models, train if with_classifiers else None, test).items():
            column[f"{name}: {way}"] = mean_and_deviation(values)
    return column, nodes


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
    starts: dict[str, Model] = {
        "HMM": HmmModel.fitted(train),
        "MLP": MlpModel.fitted(train),
        "Templates": TemplateModel.of(
            cluster_words(rom, train.bits, train.labels, 1, Clustering(), 0)
        ),
    }
    columns, maps = {}, {}
    for kind, start in starts.items():
        columns[kind], maps[kind] = experiment(start, train, test)
    rows = ([row, *(column[row] for column in columns.values())] for row in columns["HMM"])
    print_table("Accuracy, %, with its deviation over the test speakers", ["", *columns], rows)
    draw_maps(maps, test, arguments.picture)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
