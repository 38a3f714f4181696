"""Where the tools find the real corpora, and whose they are."""

import hashlib
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from popword.corpus.clips import Clip

REPOSITORY = Path(__file__).parent.parent
DATA = REPOSITORY / "pyengine" / "popword" / "data"
CREDITS = {
    "commands": "Speech Commands v0.02 (Warden)",
    "arabic": "Arabic Speech Commands (Ghandoura, Hjabo, Al Dakkak)",
}
TRAIN_BUCKETS = 56


def bucket_of(speaker: str) -> int:
    """Of 100, for Speech Commands. Its speakers from TRAIN_BUCKETS on are never trained on."""
    return int(hashlib.sha1(speaker.encode()).hexdigest(), 16) % 100


def corpora() -> Path:
    if "POPWORD_CORPORA" not in os.environ:
        sys.exit("Set POPWORD_CORPORA to the folder that python -m tools.shipped.corpora made.")
    return Path(os.environ["POPWORD_CORPORA"])


def credit(*names: str) -> str:
    return f"Trained on {' and '.join(CREDITS[name] for name in names)}, CC BY 4.0."


def word_in_name(clip: Clip) -> str:
    """An `_unknown_` clip's own word, from s01_close01 or from learn_e49428d9_nohash_4."""
    return next(filter(None, re.findall(r"(?:^s\d+_)?([a-z]*)", clip.path.stem)))


def numbered_takes(clips: Sequence[Clip]) -> dict[str, list[list[Clip]]]:
    """For each speaker: their first take of every word, their second, and so on."""
    rounds: dict[str, list[list[Clip]]] = defaultdict(list)
    seen = Counter[tuple[str, str]]()
    for clip in sorted(clips, key=lambda clip: (len(clip.path.name), clip.path.name)):
        number = seen[clip.speaker, clip.word]
        seen[clip.speaker, clip.word] += 1
        if number == len(rounds[clip.speaker]):
            rounds[clip.speaker].append([])
        rounds[clip.speaker][number].append(clip)
    return dict(sorted(rounds.items()))
