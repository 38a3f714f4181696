"""Clips of sentences: an order is right only if its intent and every one of its slots are."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from popword.corpus.clips import Clip
from popword.corpus.listing import some_of
from popword.rom.image import Rom
from popword.rom.names import clean_name, name_key
from popword.runtime.recognizer import Utterance
from popword.scoring.rates import Rate

Verdict = Literal["right", "refused", "wrong"]


def _number(cell: str) -> float | None:
    """A spreadsheet may write 5 as 5.0 or 5,0, with spaces in thousands, or a typeset minus."""
    plain = re.sub(r"^[−–－]", "-", "".join(cell.split())).replace(",", ".")
    return float(plain) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", plain) else None


def _same(cell: str, value: Any) -> bool:
    """A spreadsheet may write true as TRUE."""
    if value is None or not (cell := clean_name(cell)):
        return value is None and not clean_name(cell)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(cell) == value
    return name_key(cell) == name_key(str(value))


def cell_warnings(clips: Iterable[Clip], rom: Rom) -> list[str]:
    """Of the cells that are neither a number nor any value of the grammar, such as "n/a"."""
    slots, values = (rom.grammar.slots, rom.grammar.values) if rom.grammar else ((), ())
    known = {"", *(name_key(str(json.loads(each))) for each in values)}
    odd = {
        f'{slot} "{cell}"'
        for clip in clips
        if clip.word in rom.intents
        for slot in slots
        if name_key(cell := clean_name(clip.columns.get(slot.lower(), ""))) not in known
        and _number(cell) is None
    }
    advice = "Leave a cell empty where its sentence lacks that slot"
    warning = f"not a value of the grammar, so its order cannot be right: {some_of(odd)}. {advice}"
    return [warning] * bool(odd)


@dataclass(frozen=True)
class Order:
    """`heard` are the sentences and commands in the clip. `slots` are those that the CSV has."""

    clip: Clip
    heard: Sequence[Utterance]
    slots: Sequence[str]

    @classmethod
    def of(cls, clip: Clip, utterances: Sequence[Utterance], rom: Rom) -> "Order":
        heard = [each for each in utterances if each.word and each.word not in rom.wake_phrases]
        named = rom.grammar.slots if rom.grammar else ()
        return cls(clip, heard, [each for each in named if each.lower() in clip.columns])

    def has_wrong(self, slot: str) -> bool:
        return any(
            not _same(self.clip.columns[slot.lower()], u.slots.get(slot)) for u in self.heard
        )

    @property
    def verdict(self) -> Verdict:
        if not self.heard:
            return "refused"
        once = [each.word for each in self.heard] == [self.clip.word]
        return "right" if once and not any(map(self.has_wrong, self.slots)) else "wrong"


def order_rates(orders: Sequence[Order]) -> dict[str, Rate]:
    verdicts, speakers = [each.verdict for each in orders], [each.clip.speaker for each in orders]
    return {
        f"{kind}_orders": Rate.of([each == kind for each in verdicts], speakers)
        for kind in ("right", "refused", "wrong")
    }


def slot_errors(orders: Sequence[Order]) -> dict[str, Rate]:
    """Of the orders that were not refused."""
    rates = {}
    for slot in dict.fromkeys(slot for each in orders for slot in each.slots):
        own = [each for each in orders if each.heard and slot in each.slots]
        rates[slot] = Rate.of([o.has_wrong(slot) for o in own], [o.clip.speaker for o in own])
    return {slot: rate for slot, rate in rates.items() if rate.total}
