"""The shipped ROMs for words between pauses: in disturbed rooms, and among people who talk."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from popword import Recognizer, Rom, best_of, evaluate, load_corpus, read_audio
from popword.audio.reading import Samples
from popword.corpus.labels import read_labels
from popword.rom.format import SAMPLE_RATE
from popword.work import map_threads
from tools.benchmarks.accuracy import figures
from tools.benchmarks.scenes import command_scene
from tools.corpora import corpora
from tools.measuring import built_from, print_columns, print_table

Signal = NDArray[np.float64]
Change = Callable[[Signal], Signal]

_FULL_SCALE = 32768
_PLUCKS = 150


def _samples(signal: Signal) -> Samples:
    return np.rint(signal * _FULL_SCALE).clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16)


def _hiss(seconds: float, peak: float = 0.02) -> Signal:
    return np.random.default_rng(0).uniform(-peak, peak, round(seconds * SAMPLE_RATE))


def _in_hiss(word: Signal) -> Signal:
    return word + _hiss(len(word) / SAMPLE_RATE)


def _with_pulses(word: Signal, pulse: Signal, per_second: int) -> Signal:
    return word + np.resize(np.pad(pulse, (0, SAMPLE_RATE // per_second - len(pulse))), len(word))


def _faded(word: Signal) -> Signal:
    return _in_hiss(word) * np.minimum(np.arange(len(word)) / (0.2 * SAMPLE_RATE), 1)


DISTURBANCES: dict[str, tuple[Change, Change]] = {
    "Ticks of 5 ms, five a second": (lambda x: x, lambda x: _with_pulses(x, _hiss(0.005), 5)),
    "10 ms of zeros before hiss": (_in_hiss, lambda x: np.r_[_hiss(0.01, 0), _in_hiss(x)]),
    "Hiss that fades in over 0.2 s": (_in_hiss, _faded),
    "A dropout of 0.8 s in hiss": (_in_hiss, lambda x: np.r_[_hiss(1), _hiss(0.8, 0), _in_hiss(x)]),
    "Hiss that steps up by 26 dB": (_in_hiss, lambda x: np.r_[_hiss(2, 0.001), _in_hiss(x)]),
    "Spikes of one sample, ten a second": (
        lambda x: 0.3 * x,
        lambda x: _with_pulses(0.3 * x, np.array([0.25]), 10),
    ),
}
"""Each clip without and with the disturbance."""


def kept_right(rom: Rom, name: str, every: int = 1) -> float:
    """Of the test clips that are right without the disturbance, the share that stay right."""
    recognizer, clips = Recognizer(rom), load_corpus(corpora() / "commands/test.csv")[::every]

    def rights(index: int) -> list[bool]:
        clip = read_audio(clips[index].path).samples.astype(float)
        word = np.pad(clip / max(2 * abs(clip).max(), 1), (SAMPLE_RATE // 2, 7 * SAMPLE_RATE // 2))
        answers = (
            best_of(recognizer.recognize(_samples(each(word)))) for each in DISTURBANCES[name]
        )
        return [each is not None and each.nearest == clips[index].word for each in answers]

    without, disturbed = np.transpose(map_threads(rights, range(len(clips))))
    return float(disturbed[without].mean())


def accuracy_in(rom: Rom, scene: str) -> float:
    """A label's answer is the nearest of the utterances that overlap it."""
    found = list(Recognizer(rom).recognize_file(path := command_scene(scene)))
    labels = read_labels(path.with_suffix(".txt"))
    answers = (best_of(u for u in found if u.start < at.end and u.end > at.start) for at in labels)
    return float(
        np.mean(
            [a is not None and a.nearest == at.word for a, at in zip(answers, labels, strict=True)]
        )
    )


def _plucks() -> Iterator[Samples]:
    """By Karplus and Strong's method, which is not how training makes its notes."""
    rng = np.random.default_rng(0)
    for _ in range(_PLUCKS):
        periods = [rng.uniform(-0.4, 0.4, round(SAMPLE_RATE / (82 * 2 ** rng.uniform(0, 3.5))))]
        for _ in range(round(rng.uniform(0.3, 1) * SAMPLE_RATE / len(periods[0]))):
            periods.append((periods[-1] + np.roll(periods[-1], 1)) * 0.497)
        yield _samples(np.pad(np.concatenate(periods), SAMPLE_RATE // 2))


def among_others(rom: Rom) -> dict[str, float]:
    speech, sounds = (
        evaluate(rom, corpora() / kind / "test").streams for kind in ("speech", "sounds")
    )
    assert speech and sounds
    return {
        "False accepts an hour in read speech": speech.false_accepts().value,
        "False accepts in all the sounds": sounds.false_accepts().count,
        f"... and of {_PLUCKS} plucked notes": sum(
            bool(u.word) for u in Recognizer(rom).stream(_plucks())
        ),
    }


def main() -> None:
    english, folder = Rom.load("english"), corpora() / "commands"
    rows = [[name, 100 * kept_right(english, name)] for name in DISTURBANCES]
    print_table("Words that stay right", ["", "%"], rows)
    scenes = "quiet", "noise", "talk"
    print_table(
        "Accuracy in the scenes, %", scenes, [[100 * accuracy_in(english, s) for s in scenes]]
    )
    sources = corpora() / "more-commands/train.csv", "--unknown", folder / "train-unknown.csv"
    roms = {
        "`arabic`": ("arabic", Rom.load("arabic")),
        "`english`": ("commands", english),
        "`--max-bytes 8192`": (
            "commands",
            built_from("more-8192", *sources, "--max-bytes", 8192)[0],
        ),
    }
    columns = [figures(name, rom) | among_others(rom) for name, rom in roms.values()]
    print_columns("Shipped ROMs", roms, columns)


if __name__ == "__main__":
    main()
