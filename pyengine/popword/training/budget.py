"""How many templates, and which zones, fit a size."""

from collections.abc import Sequence
from dataclasses import replace

from popword.errors import PopwordError
from popword.rom.format import RECORD, Rom

MAX_TEMPLATES_A_WORD = 64
_USUAL_BYTES = 8000
_USUAL_TEMPLATES = range(2, 6)
_MOST_TEMPLATES_IN_ALL = 52  # a Cortex-M4 then decides within 0.7 M instructions


def check_templates(templates: int | None) -> None:
    if templates is not None and not 1 <= templates <= MAX_TEMPLATES_A_WORD:
        raise PopwordError(f"a word has 1 to {MAX_TEMPLATES_A_WORD} templates")


def fit(
    bare: Rom, zone_sizes: Sequence[int], templates: int | None, max_bytes: int | None
) -> tuple[int, int]:
    """The first of `zone_sizes` that fits, by its index, and the templates for each word.

    `bare` has the words and the notes, and nothing else of any size.
    """
    fixed_bytes = len(replace(bare, zones=b"", templates=()).image)
    row_bytes = len(bare.words) * RECORD.size
    for index, size in enumerate(zone_sizes):
        usual = min(
            (_USUAL_BYTES - fixed_bytes - size) // row_bytes,
            _MOST_TEMPLATES_IN_ALL // len(bare.words),
        )
        count = templates or min(max(usual, _USUAL_TEMPLATES[0]), _USUAL_TEMPLATES[-1])
        room = count if max_bytes is None else (max_bytes - fixed_bytes - size) // row_bytes
        if room >= (templates or 1):
            return index, min(count, room)
    least = fixed_bytes + min(zone_sizes) + row_bytes * (templates or 1)
    raise PopwordError(f"this ROM needs at least {least} bytes, not {max_bytes}")
