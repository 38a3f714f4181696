"""Where the package keeps its ROMs and their parts."""

import inspect
from pathlib import Path

from popword import _native

DATA = Path(__file__).parent.parent / "data"
BUNDLED = Path(inspect.getfile(_native)).parent / "bundled"
EXAMPLE_CORPUS = BUNDLED / "examples" / "corpus"
EARLIER_EDITIONS = {
    "english-0.1": "english",
    "arabic-0.1": "arabic",
    "starting-0.1": "starting",
    "computer-0.1": "computer",
    "english-0.2": "english",
    "arabic-0.2": "arabic",
}
"""Shipped ROMs as they were before they were made again, for saved enrolments."""
ENCODERS = "large", "fast", "medium", "small"
EARLIER_ENCODERS = {"fast": "large", "medium": "medium-0.3"}
"""The encoder whose enrolments each of these converts."""
FORMAT_3_ENCODERS = "large", "medium-0.3", "small"
ALL_ENCODERS = tuple(dict.fromkeys((*ENCODERS, *FORMAT_3_ENCODERS)))
SHIPPED_ROMS = (*dict.fromkeys(EARLIER_EDITIONS.values()), *EARLIER_EDITIONS, *ALL_ENCODERS)


def shipped_file(name: str) -> Path:
    """Of one of SHIPPED_ROMS."""
    return DATA / f"{'encoder-' * (name in ALL_ENCODERS)}{name}.rom"


def sentence_verifier_file(size: str, folder: Path = DATA) -> Path:
    """It is no part of the encoder's ROM, since only a ROM with a grammar needs it."""
    return folder / f"sentences-{size}.bin"
