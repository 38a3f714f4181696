"""The ways to say each number of a range, written so that hassil reads the same number."""

from collections import defaultdict
from collections.abc import Iterator

from hassil.intents import RangeFractionType, RangeSlotList

from popword.building.streaming.grammar.lexicon import Lexicon, alias
from popword.building.streaming.grammar.reading import Unheard
from popword.text.espeak import phonemes
from popword.text.numbers import Way, hassils_spellings, spellings, ways_to_say

MOST_NUMBERS = 10_000


def _in_words(way: Way) -> list[str]:
    return [each.said if each.said == each.written else alias(*each) for each in way]


def _in_digits(way: Way, digits: str) -> list[str]:
    """The last word shows them, so that the numbers still share their other words."""
    return [*(alias("", each.said) for each in way[:-1]), alias(digits, way[-1].said)]


def _by_espeak(digits: str, lexicon: Lexicon) -> list[str]:
    """espeak-ng says in English the numbers that it lacks, and may drop a decimal point."""
    said, token = phonemes(digits, lexicon.language), alias(digits, digits)
    apart = lexicon.sound_of(alias("", digits.replace(".", " "))) if "." in digits else set()
    return [token] if "(" not in said and lexicon.sound_of(token) - apart else []


def numbers_of(
    given: RangeSlotList, language: str, lexicon: Lexicon
) -> Iterator[tuple[float, list[str]]]:
    """Each number with its texts, none of which is another's. A number may have none."""
    parts = 1 + len(RangeFractionType.get_fractions(given.fraction_type))
    if ((given.stop - given.start) // given.step + 1) * parts > MOST_NUMBERS:
        raise Unheard(f"a range has at most {MOST_NUMBERS:,} numbers. Give it a `step`")
    language = given.words_language or language
    readings, owners = defaultdict[str, set[float]](set), defaultdict[str, set[float]](set)
    own = dict[float, list[str]]()
    for exact in given.get_numbers():
        number = round(exact, 1)
        own[number] = spellings(number, language)
        for each in hassils_spellings(exact, language):
            readings[each].add(number)
        for each in own[number]:
            owners[each].add(number)
    for number, spelled in own.items():
        ways = []
        for spelling in (each for each in spelled if len(owners[each]) == 1):
            plain = not given.digits or (given.words and readings[spelling] == {number})
            for way in ways_to_say(spelling, language):
                ways.append(_in_words(way) if plain else _in_digits(way, str(number)))
        texts = [" ".join(way) for way in ways if all(map(lexicon.words, way))]
        yield number, texts or _by_espeak(str(number), lexicon)
