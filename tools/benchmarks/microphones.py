"""What the helpers for raw microphones cost, and the Pico's firmware in rp2040js."""

from functools import partial
from typing import get_args

import numpy as np
import soxr

from popword import build, evaluate, load_corpus, read_audio
from popword.audio.converters import from_pdm, from_rate, to_pdm
from popword.audio.reading import Samples
from popword.building.streaming.encoders import SIZES
from popword.exporting.pico import Microphone
from popword.hil import PicoRig
from popword.rom.format import SAMPLE_RATE
from popword.rom.image import RomLike
from popword.scoring.evaluating import Channel
from popword.work import map_threads
from tools.benchmarks.conditions import quiet_room
from tools.benchmarks.helper_costs import helper_costs
from tools.benchmarks.home import SAID, house
from tools.benchmarks.scenes import ENGLISH
from tools.benchmarks.voices import VOICES, synthetic
from tools.corpora import corpora
from tools.measuring import print_table


def _through(rate: int, samples: Samples) -> Samples:
    """With hiss above the band, as loud as the room's, so that aliasing would show."""
    fast = soxr.resample(samples.astype(np.float32), SAMPLE_RATE, rate)
    room = np.quantile(np.abs(np.diff(fast[::2])), 0.2)
    hiss = np.diff(np.random.default_rng(0).normal(0, room / 4, len(fast) + 4), 4)
    return from_rate(np.rint(fast + hiss).clip(-32768, 32767).astype(np.int16), rate)


PATHS: dict[str, Channel] = {
    "popword_from_32khz": partial(_through, 32000),
    "popword_from_48khz": partial(_through, 48000),
    "popword_from_pdm": lambda samples: from_pdm(to_pdm(samples)),
}


def print_helpers() -> None:
    def accuracies(channel: Channel | None) -> list[float]:
        pairs = ("arabic", "arabic"), ("english", "commands")
        runs = (
            evaluate(rom, corpora() / name / "test.csv", channel=channel) for rom, name in pairs
        )
        return [100 * each.accuracy.value for each in runs]

    rows = [["The clean clips", *accuracies(None), "", "", ""]]
    rows += [
        [f"`{name}`", *accuracies(path), *(f"{n:,}" for n in helper_costs(name))]
        for name, path in PATHS.items()
    ]
    heading = "", "arabic, %", "english, %", "Instructions a second", "Cycles", "Code, bytes"
    print_table("Helpers", heading, rows)


def print_pico() -> None:
    clips = load_corpus(corpora() / "commands/test.csv")[::50]
    words = np.concatenate([np.pad(read_audio(clip.path).samples, (0, 4000)) for clip in clips])
    called = load_corpus(corpora() / "wake/test.csv", words=["computer"])
    reader = read_audio(min(corpora().glob("speech/test/ls*"))).samples
    phrases = [read_audio(clip.path).samples for clip in called if not clip.to_reject][:3]
    talk = np.concatenate(
        [
            np.r_[each, part]
            for each, part in zip(phrases, reader[:192000].reshape(3, -1), strict=True)
        ]
    )

    said = (
        synthetic(each, VOICES[0])[12_000:-4000] for each in ("hey house", *SAID.split("; ")[10:13])
    )
    wake, *commands = said
    spoken_to = np.concatenate([np.r_[wake[:-8000], each] for each in commands])

    def row(case: tuple[str, RomLike, Microphone, Samples]) -> list[object]:
        name, rom, microphone, audio = case
        rig = PicoRig(rom, microphone)
        costs = rig.summarise([run := rig.compare(audio)])
        slowed = rig.compare(audio, clock_hz=round(costs["lowest_clock_hz"]))
        if difference := run.difference or slowed.difference:
            raise SystemExit(f"{name}: {difference}")
        counts = (f"{costs[each]:,}" for each in ("misses_a_second", "cycles_a_second"))
        return [
            f"{name}, {microphone}",
            *counts,
            100 * costs["asleep"],
            costs["lowest_clock_hz"] / 1e6,
        ]

    cases = list[tuple[str, RomLike, Microphone, Samples]]()
    for microphone in get_args(Microphone):
        cases.append(("`english`", "english", microphone, words))
    for size in SIZES:
        rom = build(wake="computer", say=ENGLISH, size=size).rom
        cases += [
            (f"{size} in a quiet room", rom, "adc", quiet_room(6)),
            (f"{size} in talk", rom, "adc", talk[: 8 * SAMPLE_RATE]),
        ]
    home = build(home_assistant=house(), wake="hey house").rom
    cases.append(("A home of 40 names", home, "pdm", spoken_to))
    heading = (
        "",
        "Misses of the flash's cache a second",
        "Cycles a second",
        "Asleep at 128 MHz, %",
        "Lowest clock, MHz",
    )
    print_table("The Pico", heading, map_threads(row, cases))


if __name__ == "__main__":
    print_helpers()
    print_pico()
