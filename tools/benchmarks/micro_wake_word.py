"""microWakeWord's "alexa" beside ours, on the same scenes and speech, and in the same run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model
from threadpoolctl import threadpool_limits

from popword import Recognizer, Rom, Utterance, read_audio
from popword.audio.reading import Samples, open_audio
from popword.corpus.labels import read_labels
from popword.rom.format import SAMPLE_RATE
from popword.runtime.hearing import Hearing
from popword.scoring.streams import pair_up
from popword.work import map_threads
from tools.benchmarks.scenes import SCENES, scene, wake_rom
from tools.corpora import corpora
from tools.measuring import OUT, best_seconds, print_table

PHRASE = "alexa"
FALSE_WAKES = 0, 1, 4
_FRAME_RATE = 100


def probabilities(samples: Samples) -> NDArray[np.float64]:
    model, features = MicroWakeWord.from_builtin(Model.ALEXA), MicroWakeWordFeatures()
    seconds = (samples[at : at + SAMPLE_RATE] for at in range(0, len(samples), SAMPLE_RATE))
    frames = (frame for each in seconds for frame in features.process_streaming(each.tobytes()))
    return np.array([model.process_streaming_prob(frame) for frame in frames])


def kept_probabilities(path: Path) -> NDArray[np.float64]:
    if not (kept := OUT / "micro-wake-word" / f"{path.stem}.npy").exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(kept, probabilities(read_audio(path).samples))
    return np.load(kept)


def their_wakes(heard: NDArray[np.float64], cutoff: float) -> list[Utterance]:
    """A wake stands for the second before it, and silences the second after it."""
    wakes = list[Utterance]()
    for time in np.flatnonzero(heard > cutoff) / _FRAME_RATE:
        if not wakes or time > wakes[-1].end + 1:
            wakes.append(Utterance(time - 1, time, PHRASE, PHRASE, 0, None, None, 0))
    return wakes


def hits(name: str, wakes: Sequence[Utterance]) -> float:
    labels = [each for each in read_labels(scene(name).with_suffix(".txt")) if each.word == PHRASE]
    return 100 * float(np.mean(pair_up(labels, wakes)[0]))


def test_speech() -> list[Path]:
    return sorted(corpora().glob("speech/test/*"))


def their_rows() -> list[list[object]]:
    speech = [kept_probabilities(path) for path in test_speech()]
    cutoffs = np.unique(np.concatenate(speech))[::-1][:400]
    counts = np.array([sum(len(their_wakes(each, at)) for each in speech) for at in cutoffs])
    rows: list[list[object]] = []
    for allowed in FALSE_WAKES:
        cutoff = cutoffs[np.argmax(np.r_[counts, np.inf] > allowed) - 1]
        wakes = (their_wakes(kept_probabilities(scene(name)), cutoff) for name in SCENES)
        rows.append([allowed, "microWakeWord", *map(hits, SCENES, wakes)])
    return rows


def our_rows(rom: Rom) -> list[list[object]]:
    recognizer = Recognizer(rom)
    recognizer.set_active([PHRASE])

    def hear(path: Path) -> Hearing:
        with open_audio(path) as source:
            return Hearing(recognizer, source.blocks)

    speech, scenes = map_threads(hear, test_speech()), map_threads(hear, list(map(scene, SCENES)))
    counts = np.array([sum(len(each.at(at)) for each in speech) for at in range(80)])
    rows: list[list[object]] = []
    for allowed in FALSE_WAKES:
        sensitivity = int(np.argmax(np.r_[counts, np.inf] > allowed)) - 1
        rows.append([allowed, "popword", *map(hits, SCENES, (e.at(sensitivity) for e in scenes))])
    return rows


def print_comparison(rom: Rom) -> None:
    rows = [row for pair in zip(our_rows(rom), their_rows(), strict=True) for row in pair]
    print_table(f'Hits of "{PHRASE}", %', ["False wakes allowed", "", *SCENES], rows)


def print_speed(rom: Rom) -> None:
    samples, recognizer = read_audio(test_speech()[0]).samples[: 120 * SAMPLE_RATE], Recognizer(rom)
    with threadpool_limits(1):
        ours = best_seconds(lambda: recognizer.recognize(samples))
        theirs = best_seconds(lambda: probabilities(samples), 3)
    speeds = (f"{len(samples) / SAMPLE_RATE / each:,.0f}" for each in (ours, theirs))
    heading = "", "popword", "microWakeWord", "Ratio"
    print_table("One core", heading, [["Seconds of speech a second", *speeds, theirs / ours]])


if __name__ == "__main__":
    print_comparison(wake_rom("large")[0])
    print_speed(wake_rom("large")[0])
