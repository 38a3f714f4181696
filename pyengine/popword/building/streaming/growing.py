"""What `enroll` does for a ROM of format 4 that a device cannot: it has text, and the bank."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from popword.building.config import BuildConfig
from popword.building.streaming.assembly import make_spotter, with_usual_opening
from popword.building.streaming.encoders import encoder_of
from popword.building.streaming.negatives import encoded_bank
from popword.building.streaming.places import places_of
from popword.building.streaming.thresholds import FALSE_WAKES_PER_HOUR, shared_threshold
from popword.errors import PopwordError
from popword.rom.image import Rom, StreamingRom
from popword.rom.phrases import Phrase
from popword.rom.tuning import only, with_phrases
from popword.runtime.recognizer import Recognizer
from popword.text.pronouncing import DEFAULT_LANGUAGE, Pronunciation, typed_words
from popword.work import Progress

_MUCH_STRICTER = 10  # steps of distance


def held_to_the_bank(
    rom: StreamingRom, base: Rom, progress: Progress
) -> tuple[StreamingRom, list[str]]:
    """Lowers the thresholds of the wake phrases that `base` lacks, where the bank wakes them."""
    if rom == base:
        return rom, []
    old, phrases, warnings = (
        {each.layer for each in base.references if isinstance(each, Phrase)},
        list(rom.phrases),
        [],
    )
    for at, phrase in enumerate(rom.phrases):
        if phrase.layer not in old and phrase.word < len(rom.wake_phrases):
            places = places_of(Recognizer(rom), phrase, encoded_bank(only(rom, ()), progress))
            rates = {each.audio.kind: FALSE_WAKES_PER_HOUR for each in places}
            threshold = shared_threshold([places], rates, phrase.threshold)
            phrases[at] = phrase._replace(threshold=threshold)
            if phrases[at].threshold < phrase.threshold - _MUCH_STRICTER:
                warnings.append(
                    f'"{rom.words[phrase.word]}" is much like ordinary speech, so it will often '
                    "be missed. A longer or a rarer phrase does better"
                )
    return with_usual_opening(replace(rom, phrases=tuple(phrases))), warnings


def with_typed(
    rom: StreamingRom,
    texts: Sequence[str],
    language: str | None,
    wake: bool,
    announce: Callable[[str, Pronunciation], object],
    progress: Progress,
) -> tuple[StreamingRom, list[str]]:
    """The ROM's own words keep their templates and thresholds."""
    encoder, warnings = encoder_of(rom), []
    typed = typed_words(texts, language or DEFAULT_LANGUAGE, rom.words)
    if wake and (commands := set(typed) & set(rom.words) - set(rom.wake_phrases)):
        raise PopwordError(f'"{min(commands)}" is a command of this ROM, so it cannot wake it')
    for word, ways in typed.items():
        for each in ways:
            announce(word, each)
    for wakes in True, False:
        if not (own := {w: typed[w] for w in typed if (wake or w in rom.wake_phrases) == wakes}):
            continue
        words = tuple(own) if wakes else (*rom.wake_phrases, *own)
        config = BuildConfig(
            replace(encoder.rom, words=words),
            typed=own,
            wake_count=len(words) - len(own) * (not wakes),
            false_wakes_per_hour=FALSE_WAKES_PER_HOUR,
            share_of_rate=1 if wakes else len(own) / len({*rom.words, *own} - {*rom.wake_phrases}),
            progress=progress,
        )
        made = make_spotter(config, [encoder])
        rom = with_phrases(rom, [(words[each.word], wakes, each) for each in made.rom.phrases])
        warnings += made.warnings
    return with_usual_opening(rom), warnings
