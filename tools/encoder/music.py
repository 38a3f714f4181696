"""Music that may ship: pieces made up at random, and played by FluidSynth."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import mido
import numpy as np

from popword import read_audio, toolchain
from popword.audio.reading import Samples

PIECE_SECONDS = 20
SOUND_FONT = Path("/usr/share/sounds/sf2/FluidR3_GM.sf2")
_TICKS_A_SECOND = 960  # at MIDI's usual tempo and resolution
_SCALES = (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 3, 5, 6, 7, 10, 12)
# General MIDI's programs. Voices, reeds and brass come nearest to speech.
_LEADS = (*range(104), *[52, 53, 54, 85, 91] * 6, *range(56, 72))
_CHIMES = (*range(8, 15), 46, 80, 88, 98, 108, *range(112, 119), 123, 124, 127)
_DRUMS = 9

Whole = int | np.integer
Note = tuple[float, float, Whole, Whole, Whole]
"""Its start and length in seconds, its channel, its key and its velocity."""


def _part(
    rng: np.random.Generator, channel: int, beat: float, chords: list[list[int]]
) -> Iterator[Note]:
    """Channel 0 is the bass, 1 and 2 play chords, and the others play tunes."""
    lengths = beat * rng.choice([0.5, 0.5, 1, 1, 1.5, 2, 4], 3)
    lengths *= 2 if channel in (1, 2) else 1
    rests, held, velocity = rng.uniform(0, 0.3), rng.uniform(0.5, 1), rng.integers(55, 120)
    at, octave = 0.0, 12 * int(rng.integers(0, 2))
    while at < PIECE_SECONDS - 1:
        length, chord = rng.choice(lengths), chords[int(at / beat / 4) % len(chords)]
        keys = [chord[0] - 12] if not channel else [rng.choice(chord) + octave]
        for key in (chord[:3] if channel in (1, 2) else keys) * (rng.random() > rests):
            yield at, min(length * held, PIECE_SECONDS - at), channel, key, velocity
        at += length


def _drums(rng: np.random.Generator, beat: float) -> Iterator[Note]:
    for key in 36, 38, 42, *rng.integers(35, 82, rng.integers(4)):
        pattern, velocity = rng.random(16) < rng.uniform(0.1, 0.5), rng.integers(60, 127)
        for step in range(int(4 * (PIECE_SECONDS - 1) / beat)):
            yield from [(step * beat / 4, 0.1, _DRUMS, key, velocity)] * int(pattern[step % 16])


def _chimes(rng: np.random.Generator) -> Iterator[Note]:
    """Short signals and knocks between pauses, as appliances and kitchens make them."""
    for start in np.arange(0, PIECE_SECONDS - 2, 1.2):
        channel, gap = rng.choice([0, 1, 2, 3, _DRUMS]), rng.uniform(0.07, 0.25)
        for step in range(rng.integers(1, 4)):
            key = rng.integers(35, 82) if channel == _DRUMS else rng.integers(55, 100)
            yield start + step * gap, gap, channel, key, rng.integers(50, 127)


def _piece(rng: np.random.Generator) -> tuple[list[int], list[Note]]:
    """Each channel's program, and the notes."""
    if rng.random() < 0.12:
        return rng.choice(_CHIMES, 5).tolist(), list(_chimes(rng))
    beat, root, scale = 60 / rng.uniform(60, 170), rng.integers(45, 58), _SCALES[rng.integers(3)]
    chords = [
        [int(root) + scale[(degree + step) % 7] for step in (0, 2, 4, 1, 5)]
        for degree in rng.integers(7, size=4)
    ]
    playing = rng.permutation(5)[: rng.integers(1, 6)]
    notes = [note for channel in playing for note in _part(rng, channel, beat, chords)]
    notes += _drums(rng, beat) if rng.random() < 0.6 else []
    return [int(rng.integers(32, 40)), *rng.choice(_LEADS, 4).tolist()], notes


def render(pieces: int, rng: np.random.Generator) -> list[Samples]:
    toolchain.require("music", ["fluidsynth"], "fluidsynth and fluid-soundfont-gm")
    events = list[tuple[float, mido.Message]]()
    for begin in range(0, pieces * PIECE_SECONDS, PIECE_SECONDS):
        programs, notes = _piece(rng)
        for part, program in enumerate(programs):
            events.append((begin, mido.Message("program_change", channel=part, program=program)))
        for start, length, channel, key, velocity in notes:
            on = mido.Message(
                "note_on", channel=int(channel), note=int(key), velocity=int(velocity)
            )
            events += [(begin + start, on), (begin + start + 0.98 * length, on.copy(velocity=0))]
    events.append((pieces * PIECE_SECONDS, mido.Message("note_off")))
    events.sort(key=lambda event: event[0])
    waits = np.diff([round(at * _TICKS_A_SECOND) for at, _ in events], prepend=0).tolist()
    track = mido.MidiTrack(
        each.copy(time=wait) for (_, each), wait in zip(events, waits, strict=True)
    )
    with tempfile.TemporaryDirectory() as folder:
        score, played = Path(folder, "score.mid"), Path(folder, "played.wav")
        mido.MidiFile(tracks=[track]).save(score)
        options = "-niq", "-C0", "-r16000", "-g0.4", "-o", "synth.polyphony=32"
        toolchain.run("fluidsynth", *options, "-F", played, SOUND_FONT, score)
        samples = read_audio(played, channel=1).samples
    return np.array_split(samples[: pieces * PIECE_SECONDS * 16000], pieces)
