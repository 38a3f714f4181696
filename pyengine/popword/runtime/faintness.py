"""Whether a stream was too faint for a spotter to hear anything in it."""

from popword.audio.reading import Samples
from popword.rom.image import Rom

# The peaks, in sample steps, of speech at which each format starts to miss words.
_LEAST_PEAKS = {2: 256, 4: 32}


class Faintness:
    def __init__(self, rom: Rom) -> None:
        self._least, self._peak = _LEAST_PEAKS.get(rom.format_version, 0), 0

    def hear(self, samples: Samples) -> None:
        if len(samples) and self._peak < self._least:
            self._peak = max(self._peak, (int(samples.max()) - int(samples.min())) // 2)

    @property
    def cause(self) -> str | None:
        """Fit to show a user."""
        if self._peak >= self._least:
            return None
        return f"too quiet for this ROM, which needs peaks of {self._least} in 32768 or more"
