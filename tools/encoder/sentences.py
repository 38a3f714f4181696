"""Sentences that the engine's own decoder finds, labelled for their verifier to learn from.

Each scene is decoded with its true text, and with texts that lack a word, have one more, or have
another. Some places offer several words, as a real grammar does, and the decoder takes the best.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from popword._native import ffi, lib

from popword import Recognizer
from popword.building.streaming.encoders import Encoder
from popword.building.streaming.grammar.packing import WordPacker
from popword.building.streaming.text_network import TextNetwork
from popword.building.streaming.typed import layers_of
from popword.rom.causal_layers import Kind, Layer
from popword.rom.format import ALWAYS_OPEN, SPOT_FRAME_RATE
from popword.rom.grammar import CLOSED, NONE, Ending, Grammar, SentenceRules
from popword.rom.image import StreamingRom
from popword.runtime.examining import ROW_INPUTS, SUMMARY_INPUTS
from popword.runtime.replaying import Rows, bytes_of
from popword.runtime.sentences import missed_words_of
from popword.text.features import ANY, ENGLISH, PHONE_MASK, SILENCE, STATES, Codes
from tools.encoder.examples import Examples, steps_under_a_wake
from tools.encoder.scenes import Stage, encoded
from tools.encoder.spoken import Words
from tools.encoder.texts import Editor, Truth, words_in

Places = list[list[Codes]]
"""For each place in a sentence, the words that may stand there."""

WORD_INPUTS: int = lib.POPWORD_SPOT_WORD_INPUTS
_IS_FIRST = 9  # a place in a word's summary
_SENTENCES, _TALKS, _TALK_TRIES = 2000, 40, 8
_OFFERING_SHARE, _ACCENTED_SHARE, _FAINT_SHARE = 0.25, 0.5, 0.03
_SHORT_SHARE = 0.2
_REAL_SHARE = 0.85  # of the wrong words; the rest are made up
_MOST_BYTES = 1 << 15


class _Heard(NamedTuple):
    """An encoded scene, and the frame at which its sentence begins."""

    rows: Rows
    start: int


def owners_of(examples: Examples) -> np.ndarray:
    """The number of each word's sentence."""
    return np.cumsum(examples.summaries[:, _IS_FIRST] > 0) - 1


def any_sounds(text: TextNetwork) -> bytes:
    """The layers that follow the verifier's. Each sound has its middle state, with no context."""
    phones = np.resize(np.setdiff1d(np.arange(ANY), SILENCE), lib.POPWORD_SPOT_ANY_SOUNDS)
    sounds = np.full((len(phones), 3), ANY, np.int32)
    sounds[:, 1] = phones | ENGLISH
    states = text.states(sounds)
    return layers_of(states.weights[1::STATES], states.biases[1::STATES])


def _blank_verifier(encoder: Encoder) -> bytes:
    like = encoder.rom.verifier
    more = (WORD_INPUTS - SUMMARY_INPUTS) * like[2]
    return like[:3] + bytes(len(like) - 3 + more) + any_sounds(encoder.text)


def _phones(word: Codes) -> bytes:
    return (word & PHONE_MASK).tobytes()


def _for_decoding(encoder: Encoder) -> StreamingRom:
    """With next to no layers, since it is given embeddings, and opens far sooner so."""
    rom, units = encoder.rom, 8
    layers = (
        Layer(Kind.INPUT, 1, 1, 1, 0, units, 0),
        Layer(Kind.OUTPUT, 1, 1, 1, 0, encoder.outputs, 0),
    )
    always = replace(rom.spotting, open_frames=ALWAYS_OPEN)
    return replace(rom, words=("a",), spotting=always, layers=layers, zones=bytes(1 << 10))


class SentenceLot:
    """`size` is up to 1."""

    def __init__(self, stage: Stage, encoder: Encoder, seed: int, size: float) -> None:
        self._stage, self._encoder, self._size = stage, encoder, size
        self._rng, self._rom = np.random.default_rng([3, seed]), _for_decoding(encoder)
        self._editor, self._blank = (
            Editor(stage.speech, encoder, self._rng),
            _blank_verifier(encoder),
        )
        self._packer = WordPacker(encoder.text)
        self._found, self._numbers = list[Examples](), np.empty(_MOST_BYTES, np.uint8)

    def _recognizer(self, places: Places) -> Recognizer:
        """Its words are named by their numbers, and its threshold refuses every sentence."""
        rom, words = self._rom, [word for each in places for word in each]
        firsts = list(accumulate(map(len, places), initial=0))
        targets = [at for at, each in enumerate(places, 1) for _ in each]
        grammar = Grammar(
            SentenceRules(pool_bytes=13_000, threshold=0),
            words=tuple((str(at), STATES * len(each)) for at, each in enumerate(words)),
            nodes=(*((first, NONE) for first in firsts[:-1]), (firsts[-1], 0)),
            arcs=tuple(enumerate(targets)),
            calls=(),
            endings=(Ending(0, NONE, 0, CLOSED),),
            values=(),
            slots=(),
            layers=self._packer.layers(words),
            verifier=self._blank,
        )
        return Recognizer(replace(rom, grammar=grammar))

    def _decode(self, places: Places, heard: _Heard, right: Sequence[Codes], truth: Truth) -> None:
        """It is SAID if the decoder finds the `right` words, and otherwise of this `truth`."""
        recognizer, numbers, rows = self._recognizer(places), self._numbers, heard.rows
        given = bytes_of(recognizer.spotter, rows), ffi.new("size_t *", len(rows))
        out = ffi.from_buffer("uint8_t[]", numbers), len(numbers)
        if not (size := lib.popword_spot_measure_refusal(recognizer.spotter, *given, *out)):
            return
        words = [word for each in places for word in each]
        found = missed_words_of(recognizer.spotter, 0)[0]
        chosen = [words[int(each.text)] for each in found]
        if found[-1].end * SPOT_FRAME_RATE < heard.start:
            truth = Truth.TALK
        elif b"".join(map(_phones, chosen)) == b"".join(map(_phones, right)):
            truth = Truth.SAID
        summaries, own_rows, at = [], [], 0
        while at < size:
            first, at = at + 1, at + 1 + WORD_INPUTS + int(numbers[at]) * ROW_INPUTS
            summaries.append(numbers[first : first + WORD_INPUTS])
            own_rows.append(numbers[first + WORD_INPUTS : at].reshape(-1, ROW_INPUTS))
        sounds, count = np.array(list(map(len, own_rows))), len(summaries)
        labels = np.full(count, truth), np.ones(count, np.float32)
        self._found.append(Examples(np.array(summaries), np.concatenate(own_rows), sounds, *labels))

    def _others(self, word: Codes, most: int) -> list[Codes]:
        editor, real = self._editor, self._rng.random(self._rng.integers(most) + 1) < _REAL_SHARE
        others = (editor.real_word(word) if each else editor.other_word(word) for each in real)
        return [each for each in others if _phones(each) != _phones(word)]

    def _edited(self, places: Places) -> list[tuple[Places, Truth]]:
        rng, count = self._rng, len(places)
        lost, at = int(rng.choice(4, p=[0.72, 0.16, 0.07, 0.05])) + 1, int(rng.integers(count))
        inner = int(rng.integers(1, max(count - 1, 2)))
        before = int(rng.choice([0, count, count, at]))
        added = [self._others(places[n][0], 12) for n in rng.integers(count, size=min(lost, 2))]
        edited = [
            (places[lost:], Truth.PREFACED),
            (places[:-lost], Truth.PREFACED),
            (places[:inner] + places[inner + 1 :], Truth.PREFACED),
            ([*places[:at], self._others(places[at][0], 6), *places[at + 1 :]], Truth.OTHER_WORD),
            ([*places[:before], *added, *places[before:]], Truth.PART),
        ]
        kept = [edited[each] for each in rng.choice(5, 3, False, [0.17, 0.12, 0.15, 0.31, 0.25])]
        return [each for each in kept if each[0] and all(each[0])]

    def _sentence(self, words: list[Codes], heard: _Heard) -> None:
        places = [
            [word, *(self._others(word, 4) if self._rng.random() < _OFFERING_SHARE else ())]
            for word in words
        ]
        for edited, truth in self._edited(places):
            self._decode(edited, heard, words, truth)
        self._decode(places, heard, words, Truth.OTHER_WORD)
        at = int(self._rng.integers(len(words)))
        if self._rng.random() < _ACCENTED_SHARE and len(words[at]) > 3:
            words = [*words[:at], self._editor.accented(words[at]), *words[at + 1 :]]
            self._decode([[each] for each in words], heard, words, Truth.OTHER_WORD)

    def _after_wakes(self, examples: Examples) -> None:
        """What is far fainter than the wake phrase was said by someone else."""
        rng, owners = self._rng, owners_of(examples)
        count = owners[-1] + 1
        woken, faint = rng.random(count) < 0.6, rng.random(count) < _FAINT_SHARE
        steps = np.where(faint, rng.uniform(19, 32, count), steps_under_a_wake(count, rng))
        examples.follow_wakes(woken[owners], steps[owners] + rng.normal(0, 1.5, len(owners)))
        examples.truths[(woken & faint)[owners]] = Truth.TALK

    def _words(self, sounds: int) -> Words:
        """Few read sentences are as short as "stop", so those are single words or cut out."""
        speech, kind = self._stage.speech, self._rng.random() / _SHORT_SHARE
        if kind < 0.5:
            return speech.single_word(self._rng)
        if kind < 1:
            return speech.phrase(int(self._rng.integers(2, 7)), self._rng)
        return speech.utterance(sounds, self._rng)

    def examples(self) -> Examples:
        rng, speech, front = self._rng, self._stage.speech, Recognizer(self._encoder.rom)
        lengths = np.exp(rng.normal(np.log(17), 0.55, max(round(_SENTENCES * self._size), 8)))
        said = [self._words(int(each)) for each in lengths.clip(4, 50)]
        texts = [words_in(speech.sounds_of(each)) for each in said]
        scenes = [self._stage.sentence(each, rng) for each in said]
        for words, scene, rows in zip(texts, scenes, encoded(front, scenes), strict=True):
            if max(map(len, words)) < 30:
                self._sentence(words, _Heard(rows, scene.span[0]))
        talks = [self._stage.talk(rng) for _ in range(max(round(_TALKS * self._size), 1))]
        short = sorted(texts, key=len)[: len(texts) // 3]
        for rows in encoded(front, talks):
            for at in rng.integers(len(short), size=_TALK_TRIES):
                places = [[word, *self._others(word, 4)] for word in short[at]]
                self._decode(places, _Heard(rows, 0), (), Truth.TALK)
        self._after_wakes(examples := Examples.joined(self._found))
        return examples
