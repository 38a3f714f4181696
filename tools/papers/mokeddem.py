"""The experiments of Mokeddem, Hügli and Pellandini, on the classic pipeline and any corpus."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from pathlib import Path

import kmedoids
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from popword import Clip, Recognizer, Rom, clustering, load_corpus, matching, read_audio
from popword.building.clustering import Clustering, Representative
from popword.building.isolated.front_ends import classic_front_end
from popword.building.isolated.templates import with_templates
from popword.clustering.threshold import H_CRITERIA
from popword.rom.format import Bits
from popword.runtime.recognizer import loudest
from tools.measuring import mean_and_deviation, print_table

Indices = NDArray[np.int64]
Method = Callable[[Bits, int, int], Bits]

FRONT = classic_front_end()
COUNTS = 1, 2, 3, 4, 5
ORDERS = "1", "2", "inf"
SUM = "FB11+FB1inf"
PAPER_EXP2 = 79.5, 73.3, 73.3, 79.2, 78.6, 79.1, 73.5
REPRESENTATIVES: tuple[Representative, ...] = "mean", "minimean", "minimax"


def between(bits: Bits) -> NDArray[np.uint16]:
    return matching.distances(bits, bits, FRONT.settings)


@dataclass(frozen=True)
class Heard:
    """`bits` has each clip's loudest utterance; `every` has all, from the clips in `owners`."""

    rom: Rom
    labels: Indices
    speakers: NDArray[np.str_]
    bits: Bits
    every: Bits
    owners: Indices

    @classmethod
    def read(cls, clips: Sequence[Clip]) -> "Heard":
        """Clips with no utterance are left out, as they would be errors for every method alike."""
        recognizer = Recognizer(FRONT)
        found = [
            (clip, recognizer.recognize(read_audio(clip.path).samples))
            for clip in clips
            if not clip.to_reject
        ]
        found = [(clip, utterances) for clip, utterances in found if utterances]
        words, labels = np.unique([clip.word for clip, _ in found], return_inverse=True)
        return cls(
            replace(FRONT, words=tuple(words)),
            labels,
            np.array([clip.speaker for clip, _ in found]),
            np.array([best.bits for _, each in found if (best := loudest(each))]),
            np.array([utterance.bits for _, each in found for utterance in each]),
            np.repeat(np.arange(len(found)), [len(each) for _, each in found]),
        )

    def draw(self, speakers: int, rng: np.random.Generator) -> list[list[Indices]]:
        """By speaker and word, the clips in a random order."""
        return [
            [
                rng.permutation(np.flatnonzero((self.speakers == name) & (self.labels == word)))
                for word in range(len(self.rom.words))
            ]
            for name in rng.permutation(np.unique(self.speakers))[:speakers]
        ]

    def by_word(self, clips: Indices) -> list[Indices]:
        return [clips[self.labels[clips] == word] for word in range(len(self.rom.words))]

    def error(self, templates: Sequence[Bits], clips: Indices) -> float:
        distances = np.full((len(self.labels), len(templates)), np.inf)
        wanted = np.isin(self.owners, clips)
        each = matching.word_distances(with_templates(self.rom, templates), self.every[wanted])
        np.minimum.at(distances, self.owners[wanted], each)
        return 100 * float(np.mean(distances[clips].argmin(axis=1) != self.labels[clips]))


def takes(drawn: Sequence[list[Indices]], part: slice) -> Indices:
    return np.concatenate([clips[part] for speaker in drawn for clips in speaker])


def correct_rate(partition: Indices, speakers: NDArray[np.str_]) -> float:
    """T_c, over no more of the largest clusters than there are speakers."""
    largest = np.argsort(-np.bincount(partition), kind="stable")[: len(set(speakers))]
    most = (np.unique(speakers[partition == each], return_counts=True)[1].max() for each in largest)
    return 100 * sum(most) / len(speakers)


def agreement(first: Indices, second: Indices) -> float:
    """Of the pairs that either partition puts together, the share that both do."""
    together = [np.triu(each[:, None] == each, 1) for each in (first, second)]
    return 100 * (together[0] & together[1]).sum() / max((together[0] | together[1]).sum(), 1)


def words_of_ten(heard: Heard, draw: int) -> Iterator[tuple[NDArray[np.uint16], NDArray[np.str_]]]:
    for clips in heard.by_word(takes(heard.draw(10, np.random.default_rng(draw)), slice(6))):
        yield between(heard.bits[clips]), heard.speakers[clips]


def exp1(heard: Heard, draws: int) -> dict[str, float]:
    criteria = [f"F{family}{p}{q}" for family, p, q in product("ABC", "123", ORDERS)] + [SUM]
    rates, spreads, agreements = (defaultdict[str, list[float]](list) for _ in range(3))
    for draw, criterion in product(range(draws), criteria):
        by_word = []
        for distances, speakers in words_of_ten(heard, draw):
            partitions = [
                clustering.cex(distances, len(set(speakers)), criterion, seed) for seed in range(4)
            ]
            by_word.append([correct_rate(each, speakers) for each in partitions])
            agreements[criterion] += [agreement(*pair) for pair in combinations(partitions, 2)]
        rates[criterion].append(float(np.mean(by_word)))
        spreads[criterion] += np.std(by_word, axis=1, ddof=1).tolist()
    rows = (
        [f"F{f}, p = {p}", *(mean_and_deviation(rates[f"F{f}{p}{q}"]) for q in ORDERS)]
        for f, p in product("ABC", "123")
    )
    print_table("EXP1: T_c of CEX, %", ["", *(f"q = {q}" for q in ORDERS)], rows)
    print_table(
        "EXP1: four random first partitions of the same word",
        ["", "T_c, %", "Its deviation between them", "Pairs that stay together, %"],
        (
            [c, mean_and_deviation(rates[c]), np.mean(spreads[c]), np.mean(agreements[c])]
            for c in ("FB11", "FB1inf", SUM, "FC21")
        ),
    )
    return {criterion: float(np.mean(rates[criterion])) for criterion in criteria}


def exp2(heard: Heard, draws: int) -> None:
    names = *H_CRITERIA, "UWA"
    best = defaultdict[tuple[str, int], list[float]](list)
    for draw in range(draws):
        for (distances, speakers), name in product(words_of_ten(heard, draw), names):
            least, most = np.quantile(distances[distances > 0], [0.02, 0.6])
            thresholds = np.linspace(least, most, 25)
            best[name, draw].append(
                max(correct_rate(clustering.cth(distances, t, name), speakers) for t in thresholds)
            )
    tables = [np.array([best[name, draw] for draw in range(draws)]) for name in names]
    rows = [
        ["Ours", *(mean_and_deviation(each.mean(axis=1)) for each in tables)],
        ["... deviation over words", *(each.std(axis=1, ddof=1).mean() for each in tables)],
        ["The paper's", *PAPER_EXP2],
        ["... deviation", 8.8, 9.9, 9.9, 8.2, 9.8, 8.8, 9.9],
    ]
    print_table("EXP2: T_cmax, %", ["", *names], rows)


def clustered(how: Clustering) -> Method:
    return lambda bits, count, seed: how.templates(bits, count, FRONT.settings, seed)


def medoids(bits: Bits, count: int, seed: int) -> Bits:
    return bits[
        kmedoids.fasterpam(between(bits).astype(float), count, random_state=seed, n_cpu=1).medoids
    ]


def at_random(bits: Bits, count: int, seed: int) -> Bits:
    return np.random.default_rng(seed).permutation(bits)[:count]


def recognition(
    heard: Heard, test: str, methods: dict[str, Method], draws: int
) -> dict[str, NDArray[np.float64]]:
    """Each method's errors by draw and number of templates."""
    errors = {name: np.zeros((draws, len(COUNTS))) for name in methods}
    for draw in range(draws):
        drawn = heard.draw(20, np.random.default_rng(draw))
        known = len(drawn) * 3 // 4
        if test == "TST1":
            references, tests = takes(drawn[:known], slice(4)), takes(drawn[known:], slice(9))
        else:
            references, tests = takes(drawn, slice(3)), takes(drawn, slice(3, 9))
        for (name, method), count in product(methods.items(), COUNTS):
            templates = [
                method(heard.bits[clips], count, draw) for clips in heard.by_word(references)
            ]
            errors[name][draw, count - 1] = heard.error(templates, tests) if len(tests) else np.nan
    return errors


def figures(heard: Heard, draws: int, rates: dict[str, float], picture: Path) -> None:
    criteria = {
        c: clustered(Clustering("cex", c, "minimax")) for c in ("FB11", "FB1inf", SUM, "FC21")
    }
    ways = Clustering("cex", SUM), Clustering("cth", "H1"), Clustering("uwa")
    algorithms: dict[str, Method] = {
        how.method: clustered(replace(how, representative="minimean")) for how in ways
    }
    panels: dict[str, tuple[str, dict[str, Method]]] = {
        "Figure 2a: CEX's criteria, minimax": ("TST1", criteria),
        "Figure 2b: CEX's criteria, minimax": ("TST2", criteria),
        "Figure 3: representatives, FB11": (
            "TST2",
            {r: clustered(Clustering("cex", "FB11", r)) for r in REPRESENTATIVES},
        ),
        "Figure 4: algorithms, minimean": (
            "TST1",
            algorithms | {"k-medoids": medoids, "random": at_random},
        ),
    }
    figure = Figure((11, 8.5), layout="constrained")
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=[1, 2.3])[:, 0]
    bars = top.subplots()
    bars.bar(
        list(rates), list(rates.values()), color=[f"C{'ABC'.index(name[1])}" for name in rates]
    )
    bars.set(title="Figure 1: CEX's criteria", ylabel="T_c (%)")
    bars.tick_params(axis="x", rotation=60, labelsize="small")
    for axes, (title, (test, methods)) in zip(
        bottom.subplots(2, 2).flat, panels.items(), strict=True
    ):
        errors = recognition(heard, test, methods, draws)
        rows = ([name, *map(mean_and_deviation, each.T)] for name, each in errors.items())
        print_table(f"{title}; {test} errors, %", ["Templates", *COUNTS], rows)
        for name, each in errors.items():
            axes.errorbar(
                COUNTS, each.mean(axis=0), each.std(axis=0, ddof=1), label=name, capsize=3
            )
        axes.set(
            title=f"{title}; {test}", xlabel="Templates a word", ylabel="Errors (%)", xticks=COUNTS
        )
        axes.legend(fontsize="small")
    figure.savefig(picture, dpi=80)


def cross_validate(heard: Heard) -> None:
    candidates = [Clustering("cex", c) for c in ("FB11", "FB1inf", SUM, "FB21", "FB22", "FC21")]
    candidates += [Clustering("cth", "H1"), Clustering("cth", "H3"), Clustering("uwa")]
    names, rows = np.unique(heard.speakers), []
    for how in candidates:
        errors = defaultdict(list)
        for fold in range(4):
            held = np.isin(heard.speakers, names[fold::4])
            words = [
                (heard.bits[clips], between(heard.bits[clips]))
                for clips in heard.by_word(np.flatnonzero(~held))
            ]
            partitions = [how.partition(distances, 5, fold) for _, distances in words]
            for kind in REPRESENTATIVES:
                represent = replace(how, representative=kind).represent
                templates = [
                    represent(*word, each) for word, each in zip(words, partitions, strict=True)
                ]
                errors[kind].append(heard.error(templates, np.flatnonzero(held)))
        rows.append([f"{how.method} {how.criterion or ''}", *map(np.mean, errors.values())])
    print_table(
        "Four-fold cross-validation over the train speakers, 5 templates; errors, %",
        ["", *REPRESENTATIVES],
        rows,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path, nargs="?", help="more speakers, for TST1 and TST2 only")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--picture", type=Path, default=Path("mokeddem.png"))
    arguments = parser.parse_args()
    clips = load_corpus(arguments.train)
    train = Heard.read(clips)
    rates = exp1(train, arguments.draws)
    exp2(train, arguments.draws)
    everyone = Heard.read(clips + load_corpus(arguments.test)) if arguments.test else train
    figures(everyone, arguments.draws, rates, arguments.picture)
    cross_validate(train)


if __name__ == "__main__":
    main()
