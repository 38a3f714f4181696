"""Who is speaking, as far as the names of files and folders tell."""

import re

from popword.corpus.clips import Clip

_OCCASION = re.compile(
    r"(nohash|take|tk|try|trial|rep|repeat|round|day|session|sess|rec|recording|clip|sample|audio"
    r"|mic|batch|part|run)[ -]?\d*",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    r"(s|sp|spk|speaker|p|person|user|subject|voice)[ _-]?\d+(?![^\W_])", re.IGNORECASE
)


def without_occasion(fields: list[str]) -> list[str]:
    """["george", "day1"] or ["george", "day", "1"] to ["george"]."""
    while True:
        numbered = len(fields) > 1 and fields[-1].isdecimal()
        if not fields or not _OCCASION.fullmatch(fields[-1 - numbered]):
            return fields
        fields = fields[: -1 - numbered]


def is_numbered_speaker(field: str) -> bool:
    return bool(_NUMBERED.fullmatch(field))


def person_of(clip: Clip) -> str:
    """Equal for clips that may be one person's, such as george_car's, george-2's and George3's."""
    if not clip.guessed:
        return clip.speaker
    if numbered := _NUMBERED.match(clip.speaker):
        return numbered[0].lower()
    first = re.split(r"[ _.-]", clip.speaker.lower())[0]
    return named[1] if (named := re.fullmatch(r"(\D{3,})\d{1,3}", first)) else first
