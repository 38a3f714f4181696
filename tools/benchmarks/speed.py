"""Speed and memory on the host, with the peers in the same run."""

import csv
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import python_speech_features
import soundfile
from dtaidistance import dtw_ndim
from threadpoolctl import threadpool_limits

from popword import Recognizer, Rom, load_corpus, matching, read_audio
from popword.rom.format import SAMPLE_RATE
from tools.corpora import corpora
from tools.measuring import POPWORD, Run, best_seconds, built, print_table, run

CEX_ON_4000 = """
import sys
import numpy as np
from popword import clustering, matching
from popword.rom.format import Settings
bits = np.load(sys.argv[1])
clustering.cex(matching.distances(bits, bits, Settings()), 5)
"""


def print_ratios() -> None:
    rom = Rom.load("english")
    recognizer = Recognizer(rom)
    clips = [
        read_audio(clip.path).samples for clip in load_corpus(corpora() / "commands/train.csv")[::4]
    ]
    bits = np.array([each.bits for clip in clips for each in recognizer.recognize(clip)])
    floats = matching.to_cells(bits[:200]).astype(float)
    os.environ["POPWORD_THREADS"] = "1"
    with threadpool_limits(1):
        ours = len(bits) ** 2 / best_seconds(
            lambda: matching.distances(bits, bits, rom.settings), 15
        )
        seconds = best_seconds(
            lambda: dtw_ndim.distance_matrix_fast(floats, window=5, parallel=False)
        )
        theirs = len(floats) * (len(floats) - 1) / 2 / seconds
        deciding = len(clips) / best_seconds(lambda: [recognizer.recognize(clip) for clip in clips])
        mfcc = len(clips) / best_seconds(
            lambda: [python_speech_features.mfcc(clip) for clip in clips]
        )
    del os.environ["POPWORD_THREADS"]
    rows = [
        [
            "Batch DTW against `dtaidistance`, pairs a second",
            f"{ours:,.0f}",
            f"{theirs:,.0f}",
            ours / theirs,
        ],
        [
            "Audio to decision against `python_speech_features.mfcc`, clips a second",
            f"{deciding:,.0f}",
            f"{mfcc:,.0f}",
            deciding / mfcc,
        ],
    ]
    print_table("One core", ["", "popword", "The peer", "Ratio"], rows)


def takes_of_one_word(count: int) -> list[np.ndarray]:
    """Real takes in ever different noise, since no word of ours has so many."""
    recognizer, rng = Recognizer(Rom.load("english")), np.random.default_rng(0)
    clips = [
        read_audio(c.path).samples
        for c in load_corpus(corpora() / "commands/train.csv")
        if c.word == "yes"
    ]
    bits: list[np.ndarray] = []
    while len(bits) < count:
        clip = clips[rng.integers(len(clips))] / 32768
        bits += [
            each.bits
            for each in recognizer.recognize(clip + rng.normal(0, clip.std() / 10, len(clip)))[:1]
        ]
    return bits


def hours_of_audio(folder: Path, hours: float) -> Path:
    clips = load_corpus(corpora() / "arabic/train.csv")[::40]
    minute = np.resize(
        np.concatenate([read_audio(clip.path).samples for clip in clips]), 60 * SAMPLE_RATE
    )
    with soundfile.SoundFile(folder / "long.wav", "w", SAMPLE_RATE, 1) as file:
        for _ in range(round(60 * hours)):
            file.write(minute)
    return folder / "long.wav"


def tenfold_corpus(folder: Path) -> Path:
    with (folder / "tenfold.csv").open("w", newline="") as file:
        clips = load_corpus(corpora() / "commands/train.csv") * 10
        csv.writer(file).writerows(
            [("path", "word", "speaker"), *((c.path.resolve(), c.word, c.speaker) for c in clips)]
        )
    return folder / "tenfold.csv"


def print_commands(folder: Path) -> None:
    def least(*command: object) -> Run:
        return min((run(*command) for _ in range(3)), key=lambda each: each.seconds)

    np.save(folder / "bits.npy", takes_of_one_word(4000))
    clip = load_corpus(corpora() / "commands/train.csv")[0].path
    unknown = corpora() / "commands/train-unknown.csv"
    runs = {
        "`popword --help`": least(POPWORD, "--help"),
        "`popword recognize`, one clip": least(POPWORD, "recognize", "english", clip),
        "... an hour": run(POPWORD, "recognize", "arabic", hours_of_audio(folder, 1)),
        "... ten hours": run(POPWORD, "recognize", "arabic", hours_of_audio(folder, 10)),
        "CEX on 4,000 takes of one word, with their distances": run(
            sys.executable, "-c", CEX_ON_4000, folder / "bits.npy"
        ),
        "`popword demo`": run(POPWORD, "demo"),
        "... with numba's cache cold": run("env", f"NUMBA_CACHE_DIR={folder}", POPWORD, "demo"),
        "`popword build` on commands": built("commands", "default")[1],
        "... on each of its clips ten times": run(
            POPWORD, "build", tenfold_corpus(folder), "--unknown", unknown, "-o", folder / "x.rom"
        ),
    }
    print_table(
        "Two cores",
        ["", "Seconds", "MB"],
        ([name, f"{r.seconds:.2f}", round(r.megabytes)] for name, r in runs.items()),
    )


if __name__ == "__main__":
    print_ratios()
    with tempfile.TemporaryDirectory() as scratch:
        print_commands(Path(scratch))
