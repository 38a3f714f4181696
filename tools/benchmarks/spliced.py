"""Typed words beside one speaker's takes, which are spliced from the bank and trained on."""

from itertools import chain
from unittest.mock import patch

from popword import Rom, build, evaluate, load_corpus
from popword.scoring.clips import Evaluation
from tools.benchmarks.scenes import ARABIC
from tools.corpora import corpora, numbered_takes
from tools.measuring import OUT, print_table
from tools.shipped.roms import starting_zones


def zones_of(corpus: str) -> Rom:
    """Starting zones that have heard only this corpus."""
    if not (path := OUT / f"starting-{corpus}.rom").exists():
        starting_zones([corpus]).save(path)
    return Rom.load(path)


def figures(name: str, rom: Rom) -> list[float]:
    test = corpora() / name / "test.csv"
    result: Evaluation = evaluate(rom, test, test.with_name("test-unknown.csv"))
    rates = result.accuracy, result.correct_accepts, result.false_accepts_by_word["_unknown_"]
    return [*(100 * rate.value for rate in rates), 100 * (result.correct_accepts_at(0.15) or 0)]


def main() -> None:
    speakers = numbered_takes(load_corpus(corpora() / "arabic/train.csv"))
    takes = list(chain(*next(iter(speakers.values()))[:3]))
    with patch.object(Rom, "load_starting", return_value=zones_of("commands")):
        builds = {
            "Typed, with the takes": build(takes, say=ARABIC, language="ar"),
            "The takes without `--say`": build(takes),
        }
    print_table(
        "Arabic between pauses, from one speaker's 3 takes a word, %",
        ["", "Accuracy", "Correct accepts", "False accepts", "Correct at 15% false"],
        ([name, *figures("arabic", built.rom)] for name, built in builds.items()),
    )


if __name__ == "__main__":
    main()
