"""Typed and recorded words to a ROM of format 4."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from threadpoolctl import threadpool_limits

from popword.building.config import BuildConfig, BuildResult
from popword.building.estimates import Estimate, hold_out
from popword.building.streaming import outlook, recorded
from popword.building.streaming.augmentation import Spoken, hear_takes
from popword.building.streaming.encoders import Encoder
from popword.building.streaming.grammar.packing import pack
from popword.building.streaming.negatives import encoded_bank, encoded_clips
from popword.building.streaming.recorded import RecordedWord
from popword.building.streaming.text_network import States
from popword.building.streaming.tuning import Tuner
from popword.building.streaming.typed import phrase_of, states_of
from popword.corpus.speakers import person_of
from popword.errors import PopwordError
from popword.rom.format import ALWAYS_OPEN, Spotting
from popword.rom.image import LANGUAGE, StreamingRom
from popword.rom.marks import MARKS_KEPT, pack_marks
from popword.rom.phrases import Phrase, term_inputs
from popword.scoring.evaluating import evaluate
from popword.text.features import codes_of
from popword.work import map_threads

_PLAIN_COMMAND_FRAMES = 50  # a longer command keeps the commands open for longer
_FRAMES_A_STATE = 3.5
_WEAK = 0.8


def with_usual_opening(rom: StreamingRom) -> StreamingRom:
    """Commands stay open long enough for the longest, or always if there is no wake phrase."""
    states = max((p.states for p in rom.phrases if p.word >= len(rom.wake_phrases)), default=0)
    more = max(round(_FRAMES_A_STATE * states) - _PLAIN_COMMAND_FRAMES, 0)
    frames = Spotting().open_frames + more if rom.wake_phrases else ALWAYS_OPEN
    return replace(rom, spotting=replace(rom.spotting, open_frames=frames))


def _drafted(
    encoder: Encoder, config: BuildConfig, takes: dict[int, RecordedWord]
) -> tuple[StreamingRom, list[States], int]:
    """The ROM with its typed phrases, their states, and the bytes that it will have at most."""
    words, wakes = config.start.words, config.wake_count
    ways = [
        (codes_of(each.sounds, each.english), word, word < wakes)
        for word, name in enumerate(words)
        for each in config.typed.get(name, ())
    ]
    typed = tuple(phrase_of(encoder.text, *each) for each in ways)
    blanks = tuple(
        recorded.phrase_of(np.zeros((own.states, encoder.outputs + 1), np.float32), word)
        for word, own in takes.items()
        for _ in range(own.templates)
    )
    term = bytes(term_inputs(encoder.outputs))
    largest = (
        each._replace(term=term * len(each.sounds) + bytes(2))
        if each.word in takes or config.to_reject
        else each
        for each in typed + blanks
    )
    language = [(LANGUAGE, config.grammar.language.encode())] if config.grammar else []
    whole = replace(
        encoder.rom,
        words=words,
        phrases=tuple(largest),
        grammar=pack(config.grammar, encoder, words) if config.grammar else None,
        other_sections=(*encoder.rom.other_sections, *language),
        credit=" ".join(filter(None, [config.credit, encoder.rom.credit])),
        training_marks=pack_marks((take.mark for take in config.takes), MARKS_KEPT // 2),
        spotting=replace(encoder.rom.spotting, wake_count=wakes),
    )
    states = [states_of(encoder.text, codes, wake) for codes, _, wake in ways]
    return replace(with_usual_opening(whole), phrases=typed), states, len(whole.image)


def _fitting(
    encoders: Sequence[Encoder], config: BuildConfig, takes: dict[int, RecordedWord]
) -> tuple[Encoder, dict[int, RecordedWord]]:
    """The first whose ROM fits. A larger encoder does more than a second template does."""
    needs, fewer = list[str](), {w: replace(own, templates=1) for w, own in takes.items()}
    for encoder in encoders:
        for chosen in [takes] if config.templates or not takes else [takes, fewer]:
            needed = _drafted(encoder, config, chosen)[2]
            if needed <= (config.max_bytes or needed):
                return encoder, chosen
        needs.insert(0, f"{needed} with --size {encoder.size}")
    raise PopwordError(
        f"these words do not fit in {config.max_bytes} bytes: they need {', '.join(needs)}"
    )


def _recorded_words(config: BuildConfig, front: StreamingRom) -> dict[int, RecordedWord]:
    words, most = {}, recorded.most_takes(len(set(config.labels)) or 1)
    for word in np.unique(config.labels).tolist():
        own = list(compress(config.takes, config.labels == word))
        own = own[:: (len(own) - 1) // most + 1]
        count = config.templates or recorded.usual_templates(len(own))
        spoken = map_threads(lambda take: Spoken.of(take, front), own)
        words[word] = RecordedWord(spoken, [person_of(take.clip) for take in own], count)
    return words


def make_spotter(config: BuildConfig, encoders: Sequence[Encoder]) -> BuildResult[StreamingRom]:
    held, held_out = hold_out(config.takes, config.labels, frozenset(), config.seed)
    tested = [take.clip for take in compress(config.takes, held)]
    config = replace(config, takes=list(compress(config.takes, ~held)), labels=config.labels[~held])
    encoder, takes = _fitting(encoders, config, _recorded_words(config, encoders[0].rom))
    rom, states, _ = _drafted(encoder, config, takes)
    if not states and not takes:
        return BuildResult(rom, None)
    grammar, rom = rom.grammar, replace(rom, grammar=None)  # words get their thresholds alone
    own, unusable = encoded_clips(encoder.rom, config.to_reject, config.progress)
    negatives = encoded_bank(encoder.rom, config.progress) + [own] * bool(own.pieces)
    heard, learned = None, list[Phrase]()
    with threadpool_limits(1):  # with more, BLAS adds in an order that varies
        if takes:
            spoken = {word: each.takes for word, each in takes.items()}
            heard = hear_takes(rom, spoken, config.seed, config.progress)
            how = config.clustering, config.seed, config.progress
            learned = recorded.learn_phrases(heard, encoder.text, takes, negatives, *how)
        speakers = {word: each.speakers for word, each in takes.items()}
        tuner = Tuner(rom, negatives, config, heard, speakers)
        phrases = tuner.tuned(rom.phrases, [each.typical for each in states], learned)
    typed, rom = list(zip(phrases, states, strict=False)), replace(rom, phrases=phrases)
    english = all(each.english for ways in config.typed.values() for each in ways)
    expected = {
        rom.words[each.word]: outlook.outlook(each)
        for each, _ in typed
        if each.word < config.wake_count and each.word not in takes
    }
    warnings = tuner.warnings + [
        f'"{name}" will often be missed. A longer or a rarer phrase does better'
        for name in rom.wake_phrases
        if name in expected and expected[name].quiet < _WEAK
    ]
    return BuildResult(
        replace(rom, grammar=grammar),
        Estimate(evaluate(rom, tested), held_out) if tested else None,
        unusable=unusable,
        warnings=warnings,
        outlook=expected if english else {},  # in other languages it is too far off to be told
        confused=outlook.confusions(rom, typed),
    )
