"""Both papers' scripts, on a corpus small enough for seconds."""

import csv
import re

import pytest

from popword import load_corpus
from support import tool
from tools.papers.baldwin import paired_test


@pytest.fixture
def lists(corpora, tmp_path):
    for part in "train", "test":
        clips = load_corpus(corpora / "arabic" / f"{part}.csv")
        speakers = sorted({clip.speaker for clip in clips})[:8]
        chosen = [c for c in clips if c.speaker in speakers and c.word in ("no", "nine", "one")]
        with (tmp_path / f"{part}.csv").open("w", newline="") as file:
            rows = ((clip.path, clip.word, clip.speaker) for clip in chosen)
            csv.writer(file).writerows([("path", "word", "speaker"), *rows])
    return tmp_path / "train.csv", tmp_path / "test.csv"


def row(printed, name):
    return [
        float(each)
        for each in re.findall(r"\| ([\d.]+)", printed.split(f"| {name} ")[1].split("\n")[0])
    ]


@pytest.mark.slow
def test_baldwin_shows_what_less_training_data_costs(lists, tmp_path):
    printed = tool("papers.baldwin", *lists, cwd=tmp_path).stdout
    assert row(printed, "8 random groups: any")[0] < row(printed, "One recognizer for all")[0] - 5
    assert re.search(r"Map: bound \| One recognizer for all \| [+-][\d.]+, p = 0\.\d+", printed)
    assert (tmp_path / "baldwin.png").stat().st_size > 10_000


def test_the_significance_test_is_paired():
    """Gains of 1, 2 and 3 give t = 3.46 with two degrees of freedom."""
    assert paired_test([51, 72, 93], [50, 70, 90]) == "+2.0, p = 0.074"


@pytest.mark.slow
def test_mokeddem_finds_the_fa_criteria_worse(lists, tmp_path):
    printed = tool("papers.mokeddem", *lists, "--draws", 2, cwd=tmp_path).stdout
    assert row(printed, "FA, p = 1")[0] < row(printed, "FB, p = 1")[0] - 20
    assert (tmp_path / "mokeddem.png").stat().st_size > 10_000
