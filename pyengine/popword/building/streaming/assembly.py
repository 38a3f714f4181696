"""Typed and recorded words to a ROM of format 3."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from threadpoolctl import threadpool_limits

from popword.building.config import BuildConfig, BuildResult
from popword.building.estimates import Estimate, hold_out
from popword.building.streaming import recorded, thresholds
from popword.building.streaming.augmentation import Spoken
from popword.building.streaming.encoders import Encoder
from popword.building.streaming.grammar.packing import pack
from popword.building.streaming.negatives import Negatives, encoded_bank, encoded_clips
from popword.building.streaming.outlook import Forecast
from popword.building.streaming.recorded import RecordedWord
from popword.building.streaming.text_network import States
from popword.building.streaming.thresholds import Limits
from popword.building.streaming.typed import phrase_of, states_of
from popword.errors import PopwordError
from popword.rom.format import ALWAYS_OPEN, LANGUAGE, Rom
from popword.rom.marks import MARKS_KEPT, pack_marks
from popword.rom.phrases import Phrase
from popword.scoring.evaluating import evaluate
from popword.text.features import codes_of
from popword.work import map_threads

FALSE_WAKES_PER_HOUR = 0.5
_PLAIN_COMMAND_FRAMES = 50  # a longer command keeps the commands open for longer
_FRAMES_A_STATE = 3.5
_WEAK = 0.8
_COMMON_AN_HOUR = 1
# With no wake phrase, only the pauses around a command tell it from talk.
_ALWAYS_OPEN_COST = 40
# False commands, all together, while they are open during loud and unbroken talk.
_COMMANDS_AN_HOUR, _ALWAYS_OPEN_COMMANDS_AN_HOUR = 220, 15
_BESIDE_TYPED = 0.25  # of those rates, that a typed word's recordings may add


def with_usual_opening(rom: Rom, encoder: Encoder) -> Rom:
    """Commands stay open long enough for the longest, or always if there is no wake phrase."""
    rules = encoder.rom.rules
    assert rom.spotting and encoder.rom.spotting and rules
    states = max((p.states for p in rom.phrases if p.word >= len(rom.wake_phrases)), default=0)
    more = max(round(_FRAMES_A_STATE * states) - _PLAIN_COMMAND_FRAMES, 0)
    frames = encoder.rom.spotting.open_frames + more
    if not rom.wake_phrases:
        commands, frames = rules.commands._replace(before_cost=_ALWAYS_OPEN_COST), ALWAYS_OPEN
        rules = replace(rules, commands=commands, after_cost=_ALWAYS_OPEN_COST)
    return replace(rom, rules=rules, spotting=replace(rom.spotting, open_frames=frames))


def _drafted(
    encoder: Encoder, config: BuildConfig, takes: dict[int, RecordedWord]
) -> tuple[Rom, list[States], int]:
    """The ROM with its typed phrases, their states, and the bytes that it will have at most."""
    words, wakes = config.start.words, config.wake_count
    ways = [
        (codes_of(each.sounds, each.english), word, word < wakes)
        for word, name in enumerate(words)
        for each in config.typed.get(name, ())
    ]
    typed = tuple(phrase_of(encoder.text, *each) for each in ways)
    blanks = tuple(
        recorded.phrase_of(np.zeros((own.states, encoder.outputs + 1), np.float32), word, False)
        for word, own in takes.items()
        for _ in range(own.templates)
    )
    assert encoder.rom.spotting
    whole = replace(
        encoder.rom,
        words=words,
        phrases=typed + blanks,
        grammar=pack(config.grammar, encoder.text, words) if config.grammar else None,
        other_sections=((LANGUAGE, config.grammar.language.encode()),) if config.grammar else (),
        credit=" ".join(filter(None, [config.credit, encoder.rom.credit])),
        training_marks=pack_marks((take.mark for take in config.takes), MARKS_KEPT // 2),
        spotting=replace(encoder.rom.spotting, wake_count=wakes),
    )
    states = [states_of(encoder.text, codes, wake) for codes, _, wake in ways]
    return replace(with_usual_opening(whole, encoder), phrases=typed), states, len(whole.image)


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


def _recorded_words(config: BuildConfig, front: Rom) -> dict[int, RecordedWord]:
    words, most = {}, recorded.most_takes(len(set(config.labels)) or 1)
    for word in np.unique(config.labels).tolist():
        own = list(compress(config.takes, config.labels == word))
        own = own[:: (len(own) - 1) // most + 1]
        count = config.templates or recorded.usual_templates(len(own))
        words[word] = RecordedWord(map_threads(lambda take: Spoken.of(take, front), own), count)
    return words


def _with_thresholds(
    rom: Rom,
    limits: Sequence[Limits],
    negatives: Sequence[Negatives],
    config: BuildConfig,
    shares: Sequence[float],
) -> tuple[Rom, list[str]]:
    """`limits` are its phrases'. `shares` tell how much of the usual rate each word may take."""
    found, warnings = [], []
    for word, name in enumerate(rom.wake_phrases):
        config.progress("Setting thresholds", word + 1, config.wake_count)
        if own := [at for at, each in enumerate(rom.phrases) if each.word == word]:
            rate = shares[word] * config.false_wakes_per_hour
            phrases, said = thresholds.for_wake(rom, own, limits, negatives, rate)
            found += phrases
            if said > _COMMON_AN_HOUR:
                warnings.append(
                    f'"{name}", or something very like it, is common: talk has it about {said:.0f} '
                    "times an hour. Each time would wake the device, on top of the false wakes"
                )
    if own := [at for at, each in enumerate(rom.phrases) if each.word >= config.wake_count]:
        rate = _COMMANDS_AN_HOUR if rom.wake_phrases else _ALWAYS_OPEN_COMMANDS_AN_HOUR
        rate *= np.mean(shares[config.wake_count :])
        found += thresholds.for_commands(rom, own, limits, negatives, rate)
    return replace(rom, phrases=tuple(found)), warnings


def _recorded_phrases(
    rom: Rom,
    encoder: Encoder,
    takes: dict[int, RecordedWord],
    negatives: Sequence[Negatives],
    config: BuildConfig,
) -> tuple[tuple[Phrase, ...], list[str]]:
    with threadpool_limits(1):  # with more, BLAS adds in an order that varies
        learned = recorded.learn_phrases(
            rom, encoder.text, takes, negatives, config.clustering, config.seed, config.progress
        )
    phrases, limits = zip(*learned, strict=True)
    shares = [_BESIDE_TYPED if name in config.typed else 1 for name in rom.words]
    rom, warnings = _with_thresholds(
        replace(rom, phrases=phrases), limits, negatives, config, shares
    )
    return rom.phrases, warnings


def make_spotter(config: BuildConfig, encoders: Sequence[Encoder]) -> BuildResult:
    """Typed phrases are made as if there were no recordings, so that those cannot spoil them."""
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
    result = BuildResult(rom, None, unusable=unusable)
    if states:
        english = all(each.english for ways in config.typed.values() for each in ways)
        forecast = Forecast(rom, states, english)
        limits = [forecast.limits(each.word) for each in rom.phrases]
        shares = [config.share_of_rate] * len(rom.words)
        rom, warnings = _with_thresholds(rom, limits, negatives, config, shares)
        expected = {
            rom.words[each.word]: forecast.outlook(each.word, each.threshold)
            for each in rom.phrases
            if each.word not in takes
        }
        warnings += [
            f'"{name}" will often be missed. A longer or a rarer phrase does better'
            for name in rom.wake_phrases
            if name in expected and expected[name].quiet < _WEAK
        ]
        told = forecast.confusions()
        result = replace(result, rom=rom, warnings=warnings, outlook=expected, confused=told)
    if takes:
        phrases, warnings = _recorded_phrases(rom, encoder, takes, negatives, config)
        rom = replace(rom, phrases=rom.phrases + phrases)
        estimate = Estimate(evaluate(rom, tested), held_out) if tested else None
        warnings = list(dict.fromkeys(result.warnings + warnings))
        result = replace(result, rom=rom, estimate=estimate, warnings=warnings)
    return replace(result, rom=replace(result.rom, grammar=grammar))
