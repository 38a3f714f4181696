"""One pass over a recording, from which the words at any sensitivity follow cheaply."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from popword import spotting
from popword._native import lib
from popword.audio.reading import Samples
from popword.rom.format import FRAMES, SAMPLE_RATE, SPOT_FRAME_RATE
from popword.rom.image import SpottingRom, StreamingRom
from popword.runtime import replaying
from popword.runtime.examining import ANY_GAIN, FINDING, Examiner, Findings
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
        if recognizer.rom.spots:
            self.rows = np.concatenate(list(replaying.record(recognizer, self._counted(blocks))))
        else:
            self._utterances = list(recognizer.fork().stream(self._counted(blocks)))

    @property
    def seconds(self) -> float:
        return self._samples / SAMPLE_RATE

    @property
    def spotting_rom(self) -> SpottingRom:
        assert isinstance(self._recognizer.rom, SpottingRom)
        return self._recognizer.rom

    def _counted(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        for block in blocks:
            self._samples += len(block)
            self.faintness.hear(block)
            yield block

    def at(self, sensitivity: int, commands_open: bool = False) -> list[Utterance]:
        """What the engine gives at this sensitivity."""
        if not self._recognizer.rom.spots:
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

    def findings(self) -> list[Findings]:
        """For each of a spotter's references, the places where it came near, however slightly."""
        rom, codes = self.spotting_rom, replaying.codes_of(self.rows)
        if isinstance(rom, StreamingRom):
            wakes = len(rom.wake_phrases)
            examiners = (
                Examiner(self._recognizer, p, p.word < wakes, ANY_GAIN) for p in rom.phrases
            )
            return [each.findings(self.rows) for each in examiners]
        frames, found = np.flatnonzero(codes != lib.POPWORD_SPOT_GATED), []
        packed = b"".join(each.packed for each in rom.templates)
        costs = spotting.distances(codes[frames], packed, rom.spotting.step_cost)
        for template, row in zip(rom.templates, costs.astype(int), strict=True):
            near = row + template.handicap < spotting.FAR
            found.append(own := np.zeros(near.sum(), FINDING))
            own["end"], own["distance"] = frames[near] + 1, row[near] + template.handicap
            own["frames"] = FRAMES * 16 // (16 - template.pace)
        return found

    def nearest_miss(self, commands_open: bool = False) -> Utterance | None:
        """The word that a spotter would be first to accept, as a rejected utterance."""
        rom, misses = self.spotting_rom, []
        words = len(rom.wake_phrases) if rom.wake_phrases and not commands_open else len(rom.words)
        for own, found in zip(rom.references, self.findings(), strict=True):
            if own.word < words and len(found):
                best = found[found["distance"].argmin()]
                end = max(int(best["end"]) - rom.spotting.lag, 0)
                times = max(end - int(best["frames"]), 0) / SPOT_FRAME_RATE, end / SPOT_FRAME_RATE
                nearest = rom.words[own.word], int(best["distance"])
                miss = Utterance(*times, None, *nearest, None, None, own.threshold)
                misses.append((needed_sensitivity(miss, rom.sensitivities[own.word]), miss))
        return min(misses, key=lambda each: each[0])[1] if misses else None
