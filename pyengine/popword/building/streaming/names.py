"""Recorded words whose names spell them, and which can therefore be typed as well."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from popword.building.streaming.acoustics import Floats
from popword.building.streaming.augmentation import Spoken, encoded
from popword.building.streaming.encoders import Encoder
from popword.building.streaming.typed import phrase_of
from popword.corpus.takes import Take
from popword.errors import PopwordError
from popword.rom.phrases import WAKE_CEILING
from popword.runtime.examining import Examiner, Findings
from popword.runtime.recognizer import Recognizer
from popword.text.features import codes_of
from popword.text.pronouncing import Pronunciation, typed_words

_TAKES_TRIED = 24
_LEAST_SHARE = 0.75  # of the takes, and of each one's length
_PAUSE_ROWS = 60


def _with_pause(take: Spoken) -> Floats:
    """A command is found only once a pause has followed it."""
    return np.pad(take.energies, ((0, _PAUSE_ROWS), (0, 0)), "minimum")


def _is_whole(found: Findings, take: Spoken) -> bool:
    near = found[found["distance"] <= WAKE_CEILING]
    return bool((near["frames"] >= _LEAST_SHARE * take.frames).any())


def spelled_by_their_names(
    takes: Sequence[Take], encoder: Encoder, language: str
) -> dict[str, list[Pronunciation]]:
    """Those of whose takes most are heard as a command that is typed so."""
    recognizer, found = Recognizer(encoder.rom), dict[str, list[Pronunciation]]()
    for word in sorted({take.clip.word for take in takes if "=" not in take.clip.word}):
        own = [take for take in takes if take.clip.word == word]
        spoken = [
            Spoken.of(take, encoder.rom) for take in own[:: (len(own) - 1) // _TAKES_TRIED + 1]
        ]
        with suppress(PopwordError):  # a name need not be one that can be said
            ((way, *_),) = typed_words([word], language, [word]).values()
            phrase = phrase_of(encoder.text, codes_of(way.sounds, way.english), 0, False)
            examiner = Examiner(recognizer, phrase, False)
            heard = map(examiner.findings, encoded(recognizer, list(map(_with_pause, spoken))))
            if np.mean(list(map(_is_whole, heard, spoken))) >= _LEAST_SHARE:
                found[word] = [way]
    return found
