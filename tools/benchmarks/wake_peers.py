"""The peers' "alexa" beside ours, on the same scenes and speech, each at its default threshold."""

from collections.abc import Callable, Iterator

import numpy as np
import pymicro_wakeword
import pyopen_wakeword
from numpy.typing import NDArray

from popword import Recognizer, Utterance, build
from popword.audio.reading import Samples
from popword.rom.format import SAMPLE_RATE
from tools.benchmarks.conditions import Scene, negatives
from tools.benchmarks.hearing import hits
from tools.benchmarks.scenes import SCENES
from tools.measuring import OUT, print_table

PHRASE = "alexa"
_CHUNK = 1280  # openWakeWord's step, of 80 ms

Probabilities = NDArray[np.float64]
"""For each chunk, the highest that a model gave in it."""


def _chunks(samples: Samples) -> Iterator[bytes]:
    return (samples[at : at + _CHUNK].tobytes() for at in range(0, len(samples), _CHUNK))


def micro_wake_word(samples: Samples) -> Probabilities:
    model = pymicro_wakeword.MicroWakeWord.from_builtin(pymicro_wakeword.Model.ALEXA)
    features = pymicro_wakeword.MicroWakeWordFeatures()
    found = (
        map(model.process_streaming_prob, features.process_streaming(c)) for c in _chunks(samples)
    )
    return np.array([max(filter(None, each), default=0) for each in found])


def open_wake_word(samples: Samples) -> Probabilities:
    model = pyopen_wakeword.OpenWakeWord.from_builtin(pyopen_wakeword.Model.ALEXA)
    features = pyopen_wakeword.OpenWakeWordFeatures.from_builtin()
    found = (
        [
            p
            for embedding in features.process_streaming(c)
            for p in model.process_streaming(embedding)
        ]
        for c in _chunks(samples)
    )
    return np.array([max(each, default=0) for each in found])


# With the cutoffs of microWakeWord's manifest, and of openWakeWord's command line.
PEERS: dict[str, tuple[Callable[[Samples], Probabilities], float]] = {
    "microWakeWord": (micro_wake_word, 0.9),
    "openWakeWord": (open_wake_word, 0.5),
}


def their_wakes(peer: str, name: str, samples: Samples) -> list[Utterance]:
    """A wake stands for the second before it, and silences the second after it."""
    listen, cutoff = PEERS[peer]
    if not (kept := OUT / peer / f"{name}.npy").exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(kept, listen(samples))
    wakes = list[Utterance]()
    for time in (np.flatnonzero(np.load(kept) > cutoff) + 1) * _CHUNK / SAMPLE_RATE:
        if not wakes or time > wakes[-1].end + 1:
            wakes.append(Utterance(time - 1, time, PHRASE, PHRASE, 0, None, None, 0))
    return wakes


def main() -> None:
    ours, talk, rows = Recognizer(build(wake=PHRASE).rom), negatives("English"), []
    scenes = {name: Scene.named(name) for name in SCENES}
    for engine in *PEERS, "popword":

        def wakes(name: str, samples: Samples, engine: str = engine) -> list[Utterance]:
            return (
                their_wakes(engine, name, samples) if engine in PEERS else ours.recognize(samples)
            )

        own = (
            hits(
                Scene(each.samples, [e for e in each.labels if e.word == PHRASE]),
                wakes(name, each.samples),
            )
            for name, each in scenes.items()
        )
        # openWakeWord is so slow that it hears only the first hour.
        heard = talk[: 3600 * SAMPLE_RATE] if engine == "openWakeWord" else talk
        hourly = len(wakes("speech", heard)) * SAMPLE_RATE * 3600 / len(heard)
        rows.append([engine, *own, f"{hourly:.2f}"])
    print_table(f'Hits of "{PHRASE}", %', ["", *SCENES, "False wakes an hour"], rows)


if __name__ == "__main__":
    main()
