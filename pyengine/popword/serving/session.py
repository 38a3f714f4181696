"""One client's events and the answers to them. It knows nothing of sockets."""

import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStart, AudioStop
from wyoming.event import Event, Eventable
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info, WakeModel, WakeProgram
from wyoming.ping import Ping, Pong
from wyoming.wake import Detect, Detection, NotDetected

from popword.audio.reading import Converter, Samples
from popword.runtime.recognizer import Recognizer, Utterance

Models = Mapping[str, Recognizer]

_RATES, _MOST_CHANNELS = range(8000, 192_001), 16
_MOST_HELD_SECONDS = 2  # less than for a file, since there may be hundreds of clients
_VERSION = version("popword")
_NO_SAMPLES = np.zeros(0, np.int16)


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

    def __init__(self, models: Models) -> None:
        self._models = models
        self._request: Detect | Transcribe = Detect()
        self._listeners: list[Recognizer] | None = None
        self._converter: _Converter | None = None
        self._heard = list[Utterance]()
        self._timestamp: int | None = None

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
        if self._listeners is None:
            request = self._request
            self._listeners = (
                self._for_wakes(request.names)
                if isinstance(request, Detect)
                else self._for_sentences(request)
            )
        heard = [
            utterance
            for each in self._listeners
            for utterance in (each.stream([samples]) if last else each.feed(samples))
        ]
        self._heard = (self._heard + heard)[:2]
        if isinstance(self._request, Transcribe):
            return []
        return [Detection(each.word, self._timestamp) for each in heard]

    def _finish(self) -> list[Eventable]:
        answers = self._hear(self._converter.rest() if self._converter else _NO_SAMPLES, last=True)
        if isinstance(self._request, Transcribe):
            # Home Assistant acts on one sentence, and half of what was asked is a wrong action.
            answers.append(Transcript(self._heard[0].text or "" if len(self._heard) == 1 else ""))
        elif not self._heard:
            answers.append(NotDetected())
        self._restart()
        return answers

    def _restart(self) -> None:
        self._listeners = self._converter = self._timestamp = None
        self._heard = []

    def answer(self, event: Event) -> list[Eventable]:
        """Events of other types are ignored, as the protocol asks."""
        if AudioChunk.is_type(event.type):
            chunk = AudioChunk.from_event(event)
            kept = self._converter
            if not kept or kept.format != (chunk.rate, chunk.width, chunk.channels):
                self._converter = kept = _Converter(chunk)
            self._timestamp = chunk.timestamp
            return self._hear(kept.samples(chunk))
        if AudioStop.is_type(event.type):
            return self._finish()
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
