"""The engine's enrolment calls on a host."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from popword._native import ffi, lib
from popword.errors import AudioError, PopwordError, RomError
from popword.rom.format import RECORD, Template
from popword.rom.image import PREDECESSOR, Rom, RomLike, StreamingRom
from popword.rom.names import spelled_as
from popword.rom.phrases import Phrase, layer_bytes, sounds_of
from popword.rom.shipped import DATA, EARLIER_EDITIONS
from popword.rom.tuning import tune, with_phrases
from popword.runtime.drops import NO_SPEECH
from popword.runtime.recognizer import DEFAULT_SENSITIVITY, Recognizer, Utterance, loudest_take

REFUSED_UNLIKE, REFUSED_CLASH = "unlike the other takes", "too like another word"
REFUSALS = {
    lib.POPWORD_ERROR_FULL: "no room for another take",
    lib.POPWORD_REFUSED_NO_TAKE: NO_SPEECH,
    lib.POPWORD_REFUSED_QUIET: "too quiet",
    lib.POPWORD_REFUSED_CLIPPED: "clipped",
    lib.POPWORD_REFUSED_UNLIKE: REFUSED_UNLIKE,
    lib.POPWORD_REFUSED_CLASH: REFUSED_CLASH,
    lib.POPWORD_REFUSED_WAKE: (
        "a wake phrase or a typed word needs a ROM with an encoder: start from `large`, or from "
        "one that `popword build --wake` has made"
    ),
    lib.POPWORD_REFUSED_SHORT: "too short",
    lib.POPWORD_REFUSED_COMMON: "too like ordinary speech: it has too few different sounds",
}
_RESTORE_FAULTS = {
    lib.POPWORD_ERROR_MAGIC: "not a saved enrolment",
    lib.POPWORD_ERROR_VERSION: "an enrolment of a newer format; upgrade popword",
    lib.POPWORD_ERROR_MISMATCH: "enrolled with other filters or zones than this ROM's",
    lib.POPWORD_ERROR_FULL: "the enrolment does not fit",
}
_HEADER_BYTES, _STATES_AT, _WAKE_AT, _TAIL_AT, _TAIL_STEP = 16, 6, 55, 56, 32


class TakeRefused(PopwordError):
    """The engine did not enrol a take. The message is one of `REFUSALS`, or tells of a drop."""


def encode_name(word: str) -> bytes:
    if not word or "\0" in word:
        raise PopwordError(f"{word!r} cannot name a word")
    return word.encode()


def _slots(*saved: bytes) -> tuple[Any, list[Any]]:
    """The engine's pair of slots, and what must outlive it."""
    buffers = [ffi.from_buffer("uint8_t[]", each) for each in saved]
    return ffi.new("uint8_t *[2]", buffers), buffers


def _edition_for(rom: Rom, saved: bytes) -> Rom | None:
    """The earlier edition of `rom` that `saved` belongs to, if `rom` is a shipped one."""
    fingerprint = int.from_bytes(saved[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    predecessor = (
        dict(rom.other_sections).get(PREDECESSOR, b"") if isinstance(rom, StreamingRom) else b""
    )
    if fingerprint in (rom.fingerprint, int.from_bytes(predecessor[:4], "little")):
        return None
    for names in EARLIER_EDITIONS.items():
        earlier, shipped = (Rom.load(DATA / f"{name}.rom") for name in names)
        if rom.flash_image == shipped.flash_image and earlier.fingerprint == fingerprint:
            return earlier
    return None


def _kinds(saved: bytes) -> Iterator[tuple[str, bool]]:
    """Each enrolled phrase's word, and whether it wakes. Only a word's first record has a tail."""
    records = saved[_HEADER_BYTES:-4]
    while records:
        name, _, rest = records[RECORD.size :].partition(b"\0")
        if records[_TAIL_AT]:
            yield name.decode(errors="replace"), bool(records[_WAKE_AT])
        records = rest[records[_TAIL_AT] * _TAIL_STEP :]


class Enroller(Recognizer):
    """A recognizer that learns words from takes, as a device does.

    Args:
        rom: A `Rom`, its path, or a shipped ROM's name.
        sensitivity: From 0 to 100. Higher accepts more, and 50 is as built.
        capacity: The bytes that the enrolled takes may fill.
    """

    def __init__(
        self, rom: RomLike, sensitivity: int = DEFAULT_SENSITIVITY, capacity: int = 1 << 16
    ) -> None:
        super().__init__(rom, sensitivity)
        self._capacity, self._buffer = capacity, self._engine.attach(max(capacity, 0))
        if self._buffer is None:
            raise PopwordError(f"{capacity} bytes cannot hold an enrolment")

    def enrol(self, word: str, take: Utterance | ArrayLike, wake: bool = False) -> None:
        """Add a take of a word, or raise TakeRefused.

        Args:
            word: Its name, which may be one of the ROM's.
            take: A clip, whose loudest sound is taken, or an utterance heard with this ROM. For a
                spotter, an utterance must be one of `sounds`.
            wake: Make a new word a wake phrase, which listens once it has three takes.
        """
        heard = take if isinstance(take, Utterance) else self._take_in(take)
        with self._lock:
            name = encode_name(spelled_as(word, self.words))
            if status := self._engine.enrol(name, heard, wake):
                raise TakeRefused(REFUSALS[status])

    def _take_in(self, audio: ArrayLike) -> Utterance:
        sounds = self.sounds(audio)
        try:
            return loudest_take(*sounds)
        except AudioError as error:
            raise TakeRefused(error) from error

    def enrolled(self) -> dict[str, int]:
        """How many takes each word has."""
        with self._lock:
            counts = (
                lib.popword_enrolled(self._state, word) for word in range(lib.POPWORD_MAX_WORDS)
            )
            return {self._name(word) or "": count for word, count in enumerate(counts) if count}

    def remove(self, word: str) -> None:
        with self._lock:
            lib.popword_enrolment_remove(self._state, self.word_index(word))

    def save(self) -> bytes:
        """The takes as a device stores them."""
        with self._lock:
            blank = bytes(len(self._buffer))
            slots, _alive = _slots(blank, blank)
            size = lib.popword_enrolment_save(self._state, slots, len(blank), ffi.new("unsigned *"))
            return bytes(ffi.buffer(self._buffer, size))

    def restore(self, saved: bytes) -> None:
        """Replace the takes by saved ones. On an error they stay as they were.

        Those of the encoder that this ROM's replaced are converted. Others that were saved under
        an earlier edition of a shipped ROM bring that edition back.
        """
        with self._lock:
            if earlier := _edition_for(self.rom, bytes(saved)):
                self._become(Enroller(earlier, self.sensitivity, self._capacity), saved)
                return
            before, inactive, sensitivities = self.save(), self.inactive, self.sensitivities
            if fault := self._restore(bytes(saved)):
                self._restore(before)
                for word in inactive:
                    lib.popword_set_active(self._state, word, False)
                for name, value in sensitivities.items():
                    self.set_sensitivity(name, value)
                raise RomError(fault)

    def _clash_in(self, saved: bytes) -> str:
        word, wake = next(
            (word, wake)
            for word, wake in _kinds(saved)
            if word in self.rom.words and wake != (word in self.rom.wake_phrases)
        )
        own, other = ("wake phrase", "command")[:: 1 if wake else -1]
        return (
            f'"{word}" was enrolled as a {own}, but is a {other} of this ROM. Remove it '
            "under the ROM that enrolled it, or enrol it by another name"
        )

    def _become(self, other: "Enroller", saved: bytes) -> None:
        other.restore(saved)
        for name in map(self._name, self.inactive):
            if name in other.rom.words:
                lib.popword_set_active(other._state, other.word_index(name), False)
        vars(self).update(vars(other), _lock=self._lock)

    def _restore(self, saved: bytes) -> str | None:
        """What went wrong, if anything."""
        slots, _alive = _slots(saved, saved)
        status = self._engine.restore(slots, len(saved))
        if status == lib.POPWORD_REFUSED_CLASH:
            return self._clash_in(saved)
        return _RESTORE_FAULTS.get(status, "the enrolment is damaged") if status else None

    def to_rom(self) -> Rom:
        """A ROM that holds the enrolled takes as its own."""
        if isinstance(self.rom, StreamingRom):
            with_own = with_phrases(self.rom, self.enrolled_phrases())
            return tune(with_own, self._own_in(with_own))
        words, templates = list(self.rom.words), list(self.rom.templates)
        records = self.save()[_HEADER_BYTES:-4]
        while records:
            template = Template(*RECORD.unpack_from(records))
            name, _, records = records[RECORD.size :].partition(b"\0")
            if (word := name.decode(errors="replace")) not in words:
                words.append(word)
            templates.append(template._replace(word=words.index(word)))
        grown = replace(self.rom, words=tuple(words), templates=tuple(templates))
        return tune(grown, self.sensitivities)

    def _own_in(self, rom: Rom) -> dict[str, int]:
        return {word: value for word, value in self.sensitivities.items() if word in rom.words}

    def enrolled_phrases(self) -> list[tuple[str, bool, Phrase]]:
        """The enrolled phrases that listen, as `with_phrases` takes them."""
        with self._lock:
            found = list[tuple[str, bool, Phrase]]()
            own, first = ffi.new("popword_spot_phrase *"), len(self.rom.references)
            while lib.popword_spot_phrase_at(self.spotter, first + len(found), own):
                states = own.head[_STATES_AT]
                layer = ffi.buffer(own.layer, layer_bytes(states, self.spotter.encoder.outputs))
                phrase = Phrase(own.word, own.threshold, sounds_of(states), layer[:], True)
                found.append((self._name(own.word) or "", own.wake, phrase))
            return found

    def _blank(self) -> Recognizer:
        return Enroller(self.rom, capacity=self._capacity)
