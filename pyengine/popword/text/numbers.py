"""Numbers in words: as CLDR's rules spell them, and as people also say them."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from hassil.numbers import get_rbnf_engine
from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import RbnfError


class NumberWord(NamedTuple):
    """What a transcript shows, and what is said for that. Either may be several words."""

    written: str
    said: str


Way = tuple[NumberWord, ...]

# These count things of some gender or case. The other sets of rules are for years, money and such.
_USUAL_RULES = re.compile(r"spellout-(numbering|cardinal)(?!.*(year|financial|verbose|days))")
_MOST_SPELLINGS = 4
_SOFT_HYPHEN = "\xad"
# What CLDR lacks. A pattern matches whole words, and each gives one more way to say a number.
_ALSO_SAID = {
    "ca": [(r"(?<=\w )cent", "cents")],
    "de": [(r"^(minus )?ein(?=hundert|tausend)(\w+)", r"\1\2")],
    "en": [
        (r"^one(?= (hundred|thousand|million))", "uh"),  # alone, espeak-ng says "a" as the letter
        (r"(hundred|thousand|million)(?= (?!point|thousand|million|\w+ hundred))", r"\1 and"),
        (r"(?<!zero )point five$", "and uh half"),
    ],
    "nl": [(r"(\w*)een", r"\1één")],  # espeak-ng takes it for the article
    "ru": [(r"^одна тысяча", "тысяча")],
    "sl": [(r"ena$", "eno"), (r"ena$", "en"), (r"dva$", "dve")],
}
# espeak-ng reads no kanji. The pairs are those whose sounds change as they meet.
_KANA = {
    "三百": "さんびゃく",
    "六百": "ろっぴゃく",
    "八百": "はっぴゃく",
    "三千": "さんぜん",
    "八千": "はっせん",
    "〇": "ゼロ",
    "零": "れい",
    "一": "いち",
    "二": "に",
    "三": "さん",
    "四": "よん",
    "五": "ご",
    "六": "ろく",
    "七": "なな",
    "八": "はち",
    "九": "きゅう",
    "十": "じゅう",
    "百": "ひゃく",
    "千": "せん",
    "万": "まん",
    "億": "おく",
    "・": "てん",
    "点": "てん",
}
_KANJI = re.compile("|".join(_KANA))


@cache
def _engine(language: str) -> RbnfEngine | None:
    try:
        return get_rbnf_engine(language)
    except ValueError:
        return None


@cache
def _rules(engine: RbnfEngine) -> list[str]:
    return [n for n, own in engine.rulesets.items() if _USUAL_RULES.match(n) and not own.is_private]


@lru_cache(1 << 16)
def _spelled(engine: RbnfEngine, rules: str, tenths: int) -> str:
    """Empty where the rules fail."""
    if tenths < 0 and tenths % 10:  # the library drops the fraction of a negative number
        minus_two, two, own = (_spelled(engine, rules, each) for each in (-20, 20, -tenths))
        return minus_two.replace(two, own) if own and two and two in minus_two else ""
    try:
        parts = engine.iter_format_number(tenths / 10 if tenths % 10 else tenths // 10, rules)
        return " ".join("".join(parts).replace(_SOFT_HYPHEN, "").replace("-", " ").split())
    except (RbnfError, RecursionError):
        return ""


def _neighbours(tenths: int) -> Iterator[int]:
    """Those that differ in the sign or by one in a digit. Faulty rules lose just that much."""
    sign, digits = -1 if tenths < 0 else 1, str(abs(tenths))
    yield from (tenths - sign * 10**at for at, digit in enumerate(digits[::-1]) if digit != "0")
    if tenths % 10:
        yield tenths + sign
    if tenths < 0:
        yield -tenths


def spellings(number: float, language: str) -> list[str]:
    """Each gender and case that is spelled apart from its neighbours. There may be none."""
    if not (engine := _engine(language)):
        return []
    tenths, found = round(10 * number), dict[str, None]()
    for rules in _rules(engine):
        if len(found) == _MOST_SPELLINGS:
            break
        text = _spelled(engine, rules, tenths)
        if text and text not in found:
            others = (_spelled(engine, rules, each) for each in _neighbours(tenths))
            found |= {} if text in others else {text: None}
    return list(found)


def _replaced(way: Way, pattern: str, said: str) -> Way:
    """Words that an earlier pattern has changed stay as they are."""
    text, words = " ".join(each.written for each in way), list(way)
    starts = [sum(len(each.written) + 1 for each in way[:at]) for at in range(len(way) + 1)]
    for match in reversed(list(re.finditer(pattern, text))):
        if match.start() in starts and match.end() + 1 in starts:
            own = slice(starts.index(match.start()), starts.index(match.end() + 1))
            if all(each.written == each.said for each in words[own]):
                words[own] = [NumberWord(match[0], match.expand(said))]
    return tuple(words)


def ways_to_say(spelling: str, language: str) -> list[Way]:
    """Each way is written as this spelling."""
    family = re.split("[-_]", language)[0]
    if family == "ja":
        return [(NumberWord(spelling, _KANJI.sub(lambda each: _KANA[each[0]], spelling)),)]
    ways = [tuple(NumberWord(each, each) for each in spelling.split())]
    for pattern, said in _ALSO_SAID.get(family, ()):
        if re.search(pattern, spelling):
            ways += [_replaced(each, pattern, said) for each in ways]
    return list(dict.fromkeys(ways))


def hassils_spellings(number: float, language: str) -> set[str]:
    """Those that hassil takes for this number, be they right or wrong."""
    try:
        engine = _engine(language)
        found = engine.format_number(number).text_by_ruleset.values() if engine else ()
    except (RbnfError, ValueError, RecursionError):
        return set()
    return {each.replace("-", " ") for each in found}
