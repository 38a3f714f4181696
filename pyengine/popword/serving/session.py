"""One client's events and the answers to them. It knows nothing of sockets."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.event import Event, Eventable
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info, WakeModel, WakeProgram
from wyoming.ping import Ping, Pong
from wyoming.wake import Detect, Detection, NotDetected

from popword.audio.reading import Converter, Samples
from popword.rom.format import SAMPLE_RATE
from popword.runtime.recognizer import Recognizer, Utterance
from popword.serving.fallback import MOST_SECONDS, Fallback
from popword.serving.handover import Handover, Tail

Models = Mapping[str, Recognizer]

_RATES, _MOST_CHANNELS = range(8000, 192_001), 16
_MOST_HELD_SECONDS = 2  # less than for a file, since there may be hundreds of clients
_VERSION = version("popword")
_NO_SAMPLES = np.zeros(0, np.int16)


@dataclass(frozen=True)
class Service:
    """What all sessions share. `models` may change, and each request takes them as they are then.

    `tell` is given each line of the log.
    """

    models: Models
    tell: Callable[[str], object] = lambda line: None
    fallback: Fallback | None = None
    handover: Handover = field(default_factory=Handover)


def info_of(models: Models) -> Info:
    """Home Assistant reads only the first program of each kind."""

    def about(name: str) -> tuple[str, Attribution, bool, str, str]:
        return name, Attribution("popword", ""), True, name, _VERSION

    roms = {name: each.rom for name, each in models.items()}
    phrases = dict.fromkeys(phrase for rom in roms.values() for phrase in rom.wake_phrases)
    wakes = [WakeModel(*about(phrase), [], phrase) for phrase in phrases]
    grammars = [AsrModel(*about(name), [rom.language]) for name, rom in roms.items() if rom.grammar]
    asr = AsrProgram(*about("popword"), grammars)
    asr.prefers_auto_gain_enabled = asr.prefers_noise_reduction_enabled = False
    return Info(
        wake=[WakeProgram(*about("popword"), wakes)] if wakes else [],
        asr=[asr] if grammars else [],
    )


class _Converter:
    """From one format of chunks to the engine's."""

    def __init__(self, chunk: AudioChunk) -> None:
        self.format = chunk.rate, chunk.width, chunk.channels
        if chunk.rate not in _RATES or not 1 <= chunk.channels <= _MOST_CHANNELS:
            raise ValueError("audio has 8 to 192 kHz, and 1 to 16 channels")
        self._converter = Converter(chunk.rate, held_seconds=_MOST_HELD_SECONDS)

    def samples(self, chunk: AudioChunk) -> Samples:
        samples = np.frombuffer(AudioChunkConverter(width=2).convert(chunk).audio, "<i2")
        block = samples.reshape(-1, chunk.channels).astype(np.float32) / np.float32(32768)
        return np.concatenate([_NO_SAMPLES, *self._converter.add(block)])

    def rest(self) -> Samples:
        return np.concatenate([_NO_SAMPLES, *self._converter.finish()])


class Session:
    """Audio is listened to for every wake phrase, until a request says otherwise."""

    def __init__(self, service: Service, peer: str = "") -> None:
        self._service, self._models, self._peer = service, service.models, peer
        self._request: Detect | Transcribe = Detect()
        self._restart()

    def _restart(self) -> None:
        self._listeners: list[Recognizer] | None = None
        self._converter: _Converter | None = None
        self._timestamp: int | None = None
        self._tail: Tail | None = None
        self._heard, self._samples = list[Utterance](), 0
        self._recent, self._whole = _NO_SAMPLES, list[Samples]()

    def _for_wakes(self, names: Sequence[str] | None) -> list[Recognizer]:
        listeners, taken = [], set[str]()
        for model in self._models.values():
            own = {each for each in model.wake_phrases if not names or each in names} - taken
            if own:
                listeners.append(listener := model.fork())
                listener.set_active(own)
                taken |= own
        return listeners

    def _for_sentences(self, request: Transcribe) -> list[Recognizer]:
        """Of the ROM that is named, or else of the first in that language, or else of the first."""

        def unfitness(name: str) -> tuple[bool, bool]:
            own, asked = self._models[name].rom.language, request.language or ""
            return name != request.name, own.partition("-")[0] != asked.partition("-")[0]

        if not (names := [name for name, each in self._models.items() if each.rom.grammar]):
            return []
        listener = self._models[min(names, key=unfitness)].fork()
        listener.set_active(set(listener.words) - set(listener.wake_phrases))
        listener.open_seconds = math.inf
        listener.open_commands()
        return [listener]

    def _hear(self, samples: Samples, last: bool = False) -> list[Eventable]:
        request = self._request
        if self._listeners is None and isinstance(request, Transcribe):
            self._listeners = self._for_sentences(request)
            samples = np.concatenate([*self._service.handover.take(self._peer), samples])
        elif self._listeners is None:
            assert isinstance(request, Detect)
            self._listeners = self._for_wakes(request.names)
        heard = [
            utterance
            for each in self._listeners
            for utterance in (each.stream([samples]) if last else each.feed(samples))
        ]
        self._heard, self._samples = (self._heard + heard)[:2], self._samples + len(samples)
        if isinstance(request, Detect):
            return self._detections(samples, heard, last)
        if self._service.fallback and self._samples <= MOST_SECONDS * SAMPLE_RATE:
            self._whole.append(samples)
        return []

    def _detections(self, samples: Samples, heard: list[Utterance], last: bool) -> list[Eventable]:
        self._recent = np.concatenate([self._recent[-SAMPLE_RATE:], samples])
        if self._tail and self._tail.fresh:
            self._tail.blocks.append(samples)
        for each in heard:
            self._service.tell(f'{self._peer}: woken by "{each.word}"')
        if heard and not last:
            after = self._samples - round(heard[-1].end * SAMPLE_RATE)
            self._tail = Tail(self._peer, [self._recent[max(len(self._recent) - after, 0) :]])
            self._service.handover.leave(self._tail)
        return [Detection(each.word, self._timestamp) for each in heard]

    def _why_refused(self) -> str:
        if self._heard:  # Home Assistant acts on one, and half of what was asked is a wrong action
            return "more than one sentence"
        misses = (each.refusal for own in self._listeners or () for each in reversed(own.refusals))
        return next(misses, None) or "nothing in the grammar"

    async def _transcript(self, language: str | None) -> str:
        if len(self._heard) == 1:
            self._service.tell(f'{self._peer}: heard "{self._heard[0].text}"')
            return self._heard[0].text or ""
        text, outcomes = "", [self._why_refused()]
        if (fallback := self._service.fallback) and self._samples > MOST_SECONDS * SAMPLE_RATE:
            outcomes.append("it is too long for the fallback")
        elif fallback and self._samples:
            text, outcome = await fallback.transcribe(np.concatenate(self._whole), language)
            outcomes.append(outcome)
        self._service.tell(f"{self._peer}: refused: {'; '.join(outcomes)}")
        return text

    async def _finish(self) -> list[Eventable]:
        answers = self._hear(self._converter.rest() if self._converter else _NO_SAMPLES, last=True)
        if isinstance(self._request, Transcribe):
            answers.append(Transcript(await self._transcript(self._request.language)))
        elif not self._heard:
            answers.append(NotDetected())
        self._restart()
        return answers

    async def answer(self, event: Event) -> list[Eventable]:
        """Events of other types are ignored, as the protocol asks."""
        if AudioChunk.is_type(event.type):
            chunk = AudioChunk.from_event(event)
            kept = self._converter
            if not kept or kept.format != (chunk.rate, chunk.width, chunk.channels):
                self._converter = kept = _Converter(chunk)
            self._timestamp = chunk.timestamp
            return self._hear(kept.samples(chunk))
        if AudioStop.is_type(event.type):
            return await self._finish()
        if Describe.is_type(event.type):
            return [info_of(self._models)]
        if Ping.is_type(event.type):
            return [Pong(Ping.from_event(event).text)]
        for kind in Detect, Transcribe:
            if kind.is_type(event.type):
                self._request = kind.from_event(event)
                self._restart()
        if AudioStart.is_type(event.type):
            self._restart()
        return []
