"""How many templates, and which zones, fit a size."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from popword.errors import PopwordError
from popword.rom.format import RECORD
from popword.rom.image import Rom

MAX_TEMPLATES_A_WORD = 64
_FEWEST_A_WORD = 2


class _Aim(NamedTuple):
    """Bytes, and then numbers of templates. With fewer than are needed, smaller zones do better."""

    size: int
    a_word: int
    in_all: int
    needed_a_word: int


_USUAL = _Aim(8000, 5, 52, 1)  # a Cortex-M4 then decides within 0.7 M instructions
_LARGE = _Aim(16_000, 9, 90, 4)  # and a Cortex-M0 within 2 M


def check_templates(templates: int | None) -> None:
    if templates is not None and not 1 <= templates <= MAX_TEMPLATES_A_WORD:
        raise PopwordError(f"a word has 1 to {MAX_TEMPLATES_A_WORD} templates")


def fit(
    bare: Rom, zone_sizes: Sequence[int], large: bool, templates: int | None, max_bytes: int | None
) -> tuple[int, int]:
    """The first of `zone_sizes` that fits, by its index, and the templates for each word.

    `bare` has the words and the marks alone. `large` says that the first zones are the large ones.
    """
    fixed_bytes = len(replace(bare, zones=b"", templates=()).image)
    row_bytes = len(bare.words) * RECORD.size
    for index, size in enumerate(zone_sizes):
        aim = _LARGE if large and not index else _USUAL
        usual = min((aim.size - fixed_bytes - size) // row_bytes, aim.in_all // len(bare.words))
        count = templates or min(max(usual, _FEWEST_A_WORD), aim.a_word)
        room = count if max_bytes is None else (max_bytes - fixed_bytes - size) // row_bytes
        if room >= (templates or min(aim.needed_a_word, count)):
            return index, min(count, room)
    least = fixed_bytes + min(zone_sizes) + row_bytes * (templates or 1)
    raise PopwordError(f"this ROM needs at least {least} bytes, not {max_bytes}")
