"""One pass over a recording, from which the words at any sensitivity follow cheaply."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from popword import spotting
from popword._native import ffi, lib
from popword.audio.reading import Samples
from popword.rom.format import FRAMES, SAMPLE_RATE, SPOT_FRAME_RATE, SPOT_FRAME_SAMPLES, Spotting
from popword.runtime.recognizer import Recognizer, Utterance

_REPLAYED_FRAMES = 1 << 12


def needed_sensitivity(utterance: Utterance, own: int = lib.POPWORD_DEFAULT_SENSITIVITY) -> float:
    """The least at which the nearest word is accepted, if it has this sensitivity of its `own`."""
    if utterance.distance is None or (utterance.distance and not utterance.threshold):
        return np.inf
    return 100 * utterance.distance / max(utterance.threshold, 1) - own


class Hearing:
    """A spotter's bits are kept, to be matched again. Other ROMs' utterances are judged again."""

    def __init__(self, recognizer: Recognizer, blocks: Iterable[Samples]) -> None:
        self._recognizer, self._samples = recognizer, 0
        if recognizer.rom.spotting:
            self.codes = np.concatenate(list(self._recorded(self._counted(blocks))))
        else:
            self._utterances = list(recognizer.fork().stream(self._counted(blocks)))

    @property
    def seconds(self) -> float:
        return self._samples / SAMPLE_RATE

    def _counted(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        for block in blocks:
            self._samples += len(block)
            yield block

    def _recorded(self, blocks: Iterable[Samples]) -> Iterator[spotting.Codes]:
        fork = self._recognizer.fork()
        for block in blocks:
            codes = np.empty(len(block) // SPOT_FRAME_SAMPLES + 1, np.uint16)
            samples, out = ffi.from_buffer("int16_t[]", block), ffi.from_buffer("uint16_t[]", codes)
            yield codes[: lib.popword_spot_record(fork.spotter, samples, len(block), out)]
        codes = np.empty(lib.POPWORD_SPOT_DRAINED_FRAMES, np.uint16)
        lib.popword_spot_record_end(fork.spotter, ffi.from_buffer("uint16_t[]", codes))
        yield codes

    def at(self, sensitivity: int, commands_open: bool = False) -> list[Utterance]:
        """What the engine gives at this sensitivity."""
        if not self._recognizer.rom.spotting:
            return [
                replace(
                    each, word=each.nearest if needed_sensitivity(each) <= sensitivity else None
                )
                for each in self._utterances
            ]
        fork, results = self._recognizer.fork(), ffi.new("popword_result[]", _REPLAYED_FRAMES)
        fork.sensitivity, found = sensitivity, []
        if commands_open:
            fork.open_commands()
        for at in range(0, len(self.codes), _REPLAYED_FRAMES):
            codes = ffi.from_buffer("uint16_t[]", self.codes[at : at + _REPLAYED_FRAMES])
            count = lib.popword_spot_replay(fork.spotter, codes, len(codes), results)
            found += [fork.named(each, each.start, each.end) for each in results[0:count]]
        return found

    def template_distances(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """A spotter's frames that passed the gate, and each template's distance at them."""
        rom, frames = self._recognizer.rom, np.flatnonzero(self.codes != lib.POPWORD_SPOT_GATED)
        packed = b"".join(each.packed for each in rom.templates)
        found = spotting.distances(
            self.codes[frames], packed, (rom.spotting or Spotting()).step_cost
        )
        return frames, found + np.array([each.handicap for each in rom.templates], int)[:, None]

    def nearest_miss(self, commands_open: bool = False) -> Utterance | None:
        """Where a spotter came nearest to any word's threshold, as a rejected utterance."""
        rom, (frames, distances) = self._recognizer.rom, self.template_distances()
        words = len(rom.words) if commands_open else len(rom.wake_phrases)
        misses = []
        for template, row in zip(rom.templates, distances, strict=True):
            if template.word < words and row.min(initial=spotting.FAR) < spotting.FAR:
                end = max(frames[row.argmin()] + 1 - (rom.spotting or Spotting()).lag, 0)
                start = max(end - FRAMES * 16 // (16 - template.pace), 0)
                times = float(start / SPOT_FRAME_RATE), float(end / SPOT_FRAME_RATE)
                nearest = rom.words[template.word], int(row.min())
                miss = Utterance(*times, None, *nearest, None, None, template.threshold)
                misses.append((needed_sensitivity(miss, rom.sensitivities[template.word]), miss))
        return min(misses, key=lambda each: each[0])[1] if misses else None
