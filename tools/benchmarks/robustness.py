"""What lossy audio and simulated microphones cost the Arabic ROM, on its test clips."""

from collections.abc import Callable

import numpy as np
import soxr

from popword import FrontEnd, Rom, evaluate
from popword.audio.reading import Samples
from popword.audio.simulation import PRESETS
from tools.corpora import corpora
from tools.measuring import print_table

CHANNELS: dict[str, Callable[[Samples], Samples]] = {
    "As recorded": FrontEnd(),
    "At 8 kHz": lambda samples: soxr.resample(soxr.resample(samples, 16000, 8000), 8000, 16000),
    "In 8 bits": FrontEnd(bits=8),
    "30 dB down": FrontEnd(gain_db=-30),
    **{f"`{name}`": simulation for name, simulation in PRESETS.items()},
}


def main() -> None:
    runs = {
        name: evaluate(Rom.load("arabic"), corpora() / "arabic" / "test.csv", channel=channel)
        for name, channel in CHANNELS.items()
    }
    answers = {
        name: np.array([str(each.nearest) for each in run.spoken]) for name, run in runs.items()
    }
    rows = (
        [
            name,
            100 * np.mean(answers[name] == answers["As recorded"]),
            100 * run.accuracy.value,
            100 * run.correct_accepts.value,
        ]
        for name, run in runs.items()
    )
    print_table("Lossy audio", ["", "The same word, %", "Accuracy, %", "Correct accepts, %"], rows)


if __name__ == "__main__":
    main()
