"""Another Wyoming service, for the speech that no grammar has."""

import asyncio
from dataclasses import dataclass

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import async_read_event, async_write_event

from popword.audio.reading import Samples
from popword.rom.format import SAMPLE_RATE

MOST_SECONDS = 30
"""Of speech that is passed on."""
PATIENCE_SECONDS = 15
_FORMAT = SAMPLE_RATE, 2, 1


@dataclass(frozen=True)
class Fallback:
    host: str
    port: int
    patience: float = PATIENCE_SECONDS

    async def _ask(self, samples: Samples, language: str | None) -> str:
        blocks = (samples[at : at + SAMPLE_RATE] for at in range(0, len(samples), SAMPLE_RATE))
        chunks = (AudioChunk(*_FORMAT, each.astype("<i2").tobytes()) for each in blocks)
        reader, writer = await asyncio.open_connection(self.host, self.port)
        try:
            for each in Transcribe(language=language), AudioStart(*_FORMAT), *chunks, AudioStop():
                await async_write_event(each.event(), writer)
            while (event := await async_read_event(reader)) and not Error.is_type(event.type):
                if Transcript.is_type(event.type):
                    return str(Transcript.from_event(event).text or "")
        finally:
            writer.transport.abort()  # closing would wait for ever on a peer that reads nothing
        raise ConnectionError

    async def transcribe(self, samples: Samples, language: str | None) -> tuple[str, str]:
        """The text, which is empty on any failure, and the outcome, for the log."""
        try:
            text = await asyncio.wait_for(self._ask(samples, language), self.patience)
        except TimeoutError:
            return "", f"the fallback gave no answer in {self.patience:g} s"
        except Exception:  # rubbish fails in the package in many ways
            return "", "the fallback is down, or gave no transcript"
        return text, "the fallback answered"
