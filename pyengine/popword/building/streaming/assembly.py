"""Typed words to a ROM of format 3, with no training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from popword.building.streaming import thresholds
from popword.building.streaming.encoders import Encoder
from popword.building.streaming.negatives import encoded_bank, encoded_clips
from popword.building.streaming.outlook import Forecast, Outlook
from popword.building.streaming.text_network import States
from popword.building.streaming.typed import phrase_of, states_of
from popword.corpus.clips import Clip, Problem
from popword.errors import PopwordError
from popword.rom.format import ALWAYS_OPEN, Rom, Spotting
from popword.text.features import codes_of
from popword.text.pronouncing import Pronunciation
from popword.work import Progress

FALSE_WAKES_PER_HOUR = 0.5
_PLAIN_COMMAND_FRAMES = 50  # a longer command keeps the commands open for longer
_WEAK = 0.8
_COMMON_AN_HOUR = 1
# With no wake phrase, only the pauses around a command tell it from talk.
_ALWAYS_OPEN_COST = 40
# False commands, all together, while they are open during loud and unbroken talk.
_COMMANDS_AN_HOUR, _ALWAYS_OPEN_COMMANDS_AN_HOUR = 220, 15


@dataclass(frozen=True)
class Vocabulary:
    """The first `wake_count` of the words are wake phrases."""

    words: Mapping[str, Sequence[Pronunciation]]
    wake_count: int


@dataclass(frozen=True)
class Assembled:
    rom: Rom
    outlook: dict[str, Outlook]
    confused: list[tuple[str, str, float]]
    unusable: list[Problem]
    warnings: list[str]


def _without_thresholds(
    encoder: Encoder, vocabulary: Vocabulary, credit: str
) -> tuple[Rom, list[States]]:
    ways = [
        (word, codes_of(each.sounds, each.english))
        for word, own in enumerate(vocabulary.words.values())
        for each in own
    ]
    phrases = tuple(
        phrase_of(encoder.text, codes, word, word < vocabulary.wake_count) for word, codes in ways
    )
    states = [states_of(encoder.text, codes, word < vocabulary.wake_count) for word, codes in ways]
    commands = [
        s for (word, _), s in zip(ways, states, strict=True) if word >= vocabulary.wake_count
    ]
    longest = max((round(2 * each.frames.sum()) for each in commands), default=0)
    spotting = encoder.rom.spotting or Spotting()
    open_frames = spotting.open_frames + max(longest - _PLAIN_COMMAND_FRAMES, 0)
    rom = replace(
        encoder.rom,
        words=tuple(vocabulary.words),
        phrases=phrases,
        credit=" ".join(filter(None, [credit, encoder.rom.credit])),
        spotting=replace(spotting, wake_count=vocabulary.wake_count, open_frames=open_frames),
    )
    return rom if rom.wake_phrases else _always_open(rom), states


def _always_open(rom: Rom) -> Rom:
    assert rom.rules and rom.spotting
    commands = rom.rules.commands._replace(before_cost=_ALWAYS_OPEN_COST)
    rules = replace(rom.rules, commands=commands, after_cost=_ALWAYS_OPEN_COST)
    return replace(rom, rules=rules, spotting=replace(rom.spotting, open_frames=ALWAYS_OPEN))


def fitting_encoder(
    encoders: Sequence[Encoder], vocabulary: Vocabulary, credit: str, max_bytes: int | None
) -> Encoder:
    """The first whose ROM fits."""
    needs = list[str]()
    for encoder in encoders:
        needed = len(_without_thresholds(encoder, vocabulary, credit)[0].image)
        if needed <= (max_bytes or needed):
            return encoder
        needs.insert(0, f"{needed} with --size {encoder.size}")
    raise PopwordError(f"these words do not fit in {max_bytes} bytes: they need {', '.join(needs)}")


def assemble(
    encoder: Encoder,
    vocabulary: Vocabulary,
    false_wakes_per_hour: float,
    to_reject: Sequence[Clip],
    credit: str,
    progress: Progress,
) -> Assembled:
    rom, states = _without_thresholds(encoder, vocabulary, credit)
    own, unusable = encoded_clips(encoder.rom, to_reject, progress)
    negatives = encoded_bank(encoder.rom, progress) + [own] * bool(own.pieces)
    english = all(each.english for ways in vocabulary.words.values() for each in ways)
    forecast = Forecast(rom, states, english)
    limits = list(map(forecast.limits, range(len(rom.words))))
    found, warnings = [], []
    for word, phrase in enumerate(rom.wake_phrases):
        threshold, said = thresholds.wake_threshold(
            rom, word, limits[word], negatives, false_wakes_per_hour
        )
        found.append(threshold)
        progress("Setting thresholds", word + 1, vocabulary.wake_count)
        if said > _COMMON_AN_HOUR:
            warnings.append(
                f'"{phrase}", or something very like it, is common: talk has it about {said:.0f} '
                "times an hour. Each time would wake the device, on top of the false wakes"
            )
    if len(found) < len(rom.words):
        rate = _COMMANDS_AN_HOUR if rom.wake_phrases else _ALWAYS_OPEN_COMMANDS_AN_HOUR
        found += thresholds.command_thresholds(rom, limits, negatives, rate)
    expected = {word: forecast.outlook(at, found[at]) for at, word in enumerate(rom.words)}
    warnings += [
        f'"{phrase}" will often be missed. A longer or a rarer phrase does better'
        for phrase in rom.wake_phrases
        if expected[phrase].quiet < _WEAK
    ]
    rom = thresholds.with_thresholds(rom, found)
    return Assembled(rom, expected, forecast.confusions(), unusable, warnings)
