"""The peers' "alexa" beside ours, on the same audio: at the default thresholds, and at others."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pymicro_wakeword
import pyopen_wakeword
from numpy.typing import NDArray
from scipy.special import expit

from popword import Recognizer, Utterance, build
from popword.audio.reading import Samples
from popword.rom.format import SAMPLE_RATE
from popword.runtime.recognizer import DEFAULT_SENSITIVITY, MAX_SENSITIVITY
from popword.runtime.replaying import replay
from tools.benchmarks.conditions import NEGATIVES, Scene, negatives
from tools.benchmarks.curves import Point, draw_curves, print_curves, swept
from tools.benchmarks.hearing import encoded, hits
from tools.benchmarks.scenes import SCENES
from tools.corpora import REPOSITORY
from tools.measuring import OUT, print_table

PHRASE = "alexa"
_CHUNK = 1280  # openWakeWord's step, of 80 ms
_MINUTES_A_KIND = 30  # of the negative audio: openWakeWord is too slow for more
_HOURS = len(NEGATIVES) * _MINUTES_A_KIND / 60
_BEFORE, _AFTER = 3.5, 1.5  # seconds around a phrase
_CUTOFFS = expit(np.linspace(12, -12, 241)).tolist()  # closer together towards 1 and 0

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


def _minutes_of(kind: str) -> Samples:
    """They are spread over the whole, to have many speakers."""
    whole, minute = negatives(kind), 60 * SAMPLE_RATE
    starts = np.linspace(0, len(whole) - minute, _MINUTES_A_KIND).astype(int)
    return np.concatenate([whole[at : at + minute] for at in starts])


def _around_phrases(listen: Callable[[Samples], Probabilities], scene: Scene) -> Probabilities:
    """For a model that remembers only 2 s, the rest of the scene changes no hit."""
    wanted = np.zeros(len(scene.samples) // _CHUNK, bool)
    for label in (each for each in scene.labels if each.word == PHRASE):
        times = np.array([max(label.start - _BEFORE, 0), label.end + _AFTER])
        wanted[slice(*(times * SAMPLE_RATE / _CHUNK).astype(int))] = True
    chunks = scene.samples[: len(wanted) * _CHUNK].reshape(-1, _CHUNK)
    found = np.zeros(len(wanted))
    found[wanted] = listen(chunks[wanted].ravel())
    return found


def _probabilities(peer: str, name: str, scenes: Mapping[str, Scene]) -> Probabilities:
    """Of a scene or of a kind of negative audio. They are kept in out/."""
    if not (kept := OUT / peer / f"{name}.npy").exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        listen, _ = PEERS[peer]
        if name not in scenes:
            np.save(kept, listen(_minutes_of(name)))
        elif listen is open_wake_word:
            np.save(kept, _around_phrases(listen, scenes[name]))
        else:
            np.save(kept, listen(scenes[name].samples))
    return np.load(kept)


@dataclass(frozen=True)
class Engine:
    """`wakes` takes the audio's name and a setting. `settings` go from strict to lenient."""

    wakes: Callable[[str, float], list[Utterance]]
    default: float
    settings: Sequence[float]
    scenes: Mapping[str, Scene]

    def hits(self, setting: float) -> list[float]:
        return [hits(each, self.wakes(name, setting), PHRASE) for name, each in self.scenes.items()]

    def false_wakes(self, setting: float) -> float:
        return sum(len(self.wakes(kind, setting)) for kind in NEGATIVES) / _HOURS

    def curve(self) -> list[Point]:
        return swept(self.settings, self.false_wakes, lambda at: [100 - h for h in self.hits(at)])


def _theirs(peer: str, scenes: Mapping[str, Scene]) -> Engine:
    found = {name: _probabilities(peer, name, scenes) for name in (*scenes, *NEGATIVES)}

    def wakes(name: str, cutoff: float) -> list[Utterance]:
        """A wake stands for the second before it, and silences the second after it."""
        heard = list[Utterance]()
        for time in (np.flatnonzero(found[name] > cutoff) + 1) * _CHUNK / SAMPLE_RATE:
            if not heard or time > heard[-1].end + 1:
                heard.append(Utterance(time - 1, time, PHRASE, PHRASE, 0, None, None, 0))
        return heard

    return Engine(wakes, PEERS[peer][1], _CUTOFFS, scenes)


def _ours(scenes: Mapping[str, Scene]) -> Engine:
    rom = build(wake=PHRASE, size="large").rom
    rows = {name: encoded("large", each.samples) for name, each in scenes.items()}
    rows |= {kind: encoded("large", _minutes_of(kind)) for kind in NEGATIVES}

    def wakes(name: str, sensitivity: float) -> list[Utterance]:
        return replay(Recognizer(rom, int(sensitivity)), rows[name])

    return Engine(wakes, DEFAULT_SENSITIVITY, range(MAX_SENSITIVITY + 1), scenes)


def main() -> None:
    scenes = {name: Scene.named(name) for name in SCENES}
    engines = {peer: _theirs(peer, scenes) for peer in PEERS} | {"popword": _ours(scenes)}
    rows = (
        [name, *each.hits(each.default), f"{each.false_wakes(each.default):.2f}"]
        for name, each in engines.items()
    )
    heading = "", *SCENES, f"False wakes an hour, {_HOURS} h"
    print_table(f'Hits of "{PHRASE}", %', heading, rows)
    counts = (
        [kind, *(len(each.wakes(kind, each.default)) for each in engines.values())]
        for kind in NEGATIVES
    )
    print_table(f"Those false wakes, in {_MINUTES_A_KIND} minutes of each", ["", *engines], counts)

    title = f'Misses of "{PHRASE}", %'
    curves = {name: each.curve() for name, each in engines.items()}
    print_curves(title, curves)
    draw_curves(title, curves, REPOSITORY / "docs" / "wake-curves.png")


if __name__ == "__main__":
    main()
