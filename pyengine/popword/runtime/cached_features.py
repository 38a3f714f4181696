"""One pass over a recording, from which the words at any sensitivity follow cheaply."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from popword import spotting
from popword._native import lib
from popword.audio.reading import Samples
from popword.rom.format import FRAMES, SAMPLE_RATE, SPOT_FRAME_RATE, Spotting
from popword.runtime import replaying
from popword.runtime.faintness import Faintness
from popword.runtime.recognizer import Recognizer, Utterance


def needed_sensitivity(utterance: Utterance, own: int = lib.POPWORD_DEFAULT_SENSITIVITY) -> float:
    """The least at which the nearest word is accepted, if it has this sensitivity of its `own`."""
    if utterance.distance is None or (utterance.distance and not utterance.threshold):
        return np.inf
    return 100 * utterance.distance / max(utterance.threshold, 1) - own


class CachedFeatures:
    """A spotter's frames are kept, to be matched again. Other ROMs' utterances are judged again."""

    def __init__(self, recognizer: Recognizer, blocks: Iterable[Samples]) -> None:
        self._recognizer, self._samples = recognizer, 0
        self.faintness = Faintness(recognizer.rom)
        if recognizer.rom.spotting:
            self.rows = np.concatenate(list(replaying.record(recognizer, self._counted(blocks))))
        else:
            self._utterances = list(recognizer.fork().stream(self._counted(blocks)))

    @property
    def seconds(self) -> float:
        return self._samples / SAMPLE_RATE

    def _counted(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        for block in blocks:
            self._samples += len(block)
            self.faintness.hear(block)
            yield block

    def at(self, sensitivity: int, commands_open: bool = False) -> list[Utterance]:
        """What the engine gives at this sensitivity."""
        if not self._recognizer.rom.spotting:
            return [
                replace(
                    each, word=each.nearest if needed_sensitivity(each) <= sensitivity else None
                )
                for each in self._utterances
            ]
        fork = self._recognizer.fork()
        fork.sensitivity = sensitivity
        if commands_open:
            fork.open_commands()
        return replaying.replay(fork, self.rows)

    def distances(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
        """A spotter's frames that passed the gate, and for each of the ROM's references, its
        distance at them and how many frames it spans there.
        """
        rom, codes = self._recognizer.rom, replaying.codes_of(self.rows)
        frames = np.flatnonzero(codes != lib.POPWORD_SPOT_GATED)
        if rom.rules:
            rows, count = self.rows[frames], len(rom.phrases)
            both = [replaying.phrase_distances(self._recognizer, at, rows) for at in range(count)]
            distances, lengths = np.array(both, int).reshape(count, 2, len(rows)).swapaxes(0, 1)
            return frames, distances, lengths
        packed = b"".join(each.packed for each in rom.templates)
        found = spotting.distances(codes[frames], packed, (rom.spotting or Spotting()).step_cost)
        handicaps = np.array([each.handicap for each in rom.templates], int)[:, None]
        spans = np.array([FRAMES * 16 // (16 - each.pace) for each in rom.templates], int)
        return frames, found + handicaps, np.broadcast_to(spans[:, None], found.shape)

    def nearest_miss(self, commands_open: bool = False) -> Utterance | None:
        """The word that a spotter would be first to accept, as a rejected utterance."""
        rom, misses = self._recognizer.rom, []
        words = len(rom.wake_phrases) if rom.wake_phrases and not commands_open else len(rom.words)
        frames, *rest = self.distances()
        for index, (own, row, lengths) in enumerate(zip(rom.references, *rest, strict=True)):
            if own.word < words and row.min(initial=spotting.FAR) < spotting.FAR:
                end = max(frames[at := row.argmin()] + 1 - (rom.spotting or Spotting()).lag, 0)
                times = max(int(end - lengths[at]), 0) / SPOT_FRAME_RATE, int(end) / SPOT_FRAME_RATE
                nearest = rom.words[own.word], int(row[at])
                miss = Utterance(*times, None, *nearest, None, None, own.threshold)
                if rom.rules:
                    misses.append((-rom.phrases[index].evidence(row[at]), miss))
                else:
                    misses.append((needed_sensitivity(miss, rom.sensitivities[own.word]), miss))
        return min(misses, key=lambda each: each[0])[1] if misses else None
