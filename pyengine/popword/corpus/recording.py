"""Collecting a corpus from live audio, one prompted take after another."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from popword.audio.reading import Samples, Source
from popword.corpus.splitting import ROOM_SECONDS, WordFolder, check_names
from popword.errors import AudioError
from popword.files import PathLike, make_folder
from popword.rom.format import SAMPLE_RATE
from popword.rom.image import Rom
from popword.runtime.enroller import REFUSED_CLASH, REFUSED_UNLIKE, Enroller, TakeRefused
from popword.runtime.recognizer import Recognizer, Utterance

_PATIENCE_SECONDS = 20
_KEPT_SAMPLES = 5 * SAMPLE_RATE
_PAUSE_SAMPLES = SAMPLE_RATE * 15 // 100  # the endpointer has heard this much quiet after any word
_SHORTEST_SECONDS = 0.2


def _sounds(source: Source, rom: Rom) -> Iterator[tuple[Utterance, Samples | None]]:
    """Each utterance, with its audio and some of the room's around it; None if any was lost."""
    recognizer, recent = Recognizer(rom), np.empty(0, np.int16)
    heard = last_end = 0
    for block in chain(source.blocks, [None]):
        if block is not None:
            recent = np.concatenate([recent[-_KEPT_SAMPLES:], block])
            heard += len(block)
        for utterance in recognizer.flush() if block is None else recognizer.feed(block):
            start = max(round((utterance.start - ROOM_SECONDS) * SAMPLE_RATE), last_end)
            last_end = round(utterance.end * SAMPLE_RATE)
            end = min(last_end + _PAUSE_SAMPLES, heard)
            whole = not any(start <= at <= end for at in source.dropouts)
            yield utterance, recent[start - heard :][: end - start] if whole else None
        if heard - last_end > _PATIENCE_SECONDS * SAMPLE_RATE:
            raise AudioError(f"no speech in {_PATIENCE_SECONDS} s; is the microphone muted?")


def _fault(
    judge: Enroller, word: str, utterance: Utterance, refused_before: str | None
) -> str | None:
    if utterance.end - utterance.start < _SHORTEST_SECONDS:
        return "too short"
    try:
        judge.enrol(word, utterance)
    except TakeRefused as refusal:
        # Said twice, it is meant: the first take was the odd one, or two words do sound alike.
        meant = str(refusal) == refused_before and refused_before in (REFUSED_UNLIKE, REFUSED_CLASH)
        return None if meant else str(refusal)
    return None


def record(
    source: Source,
    corpus: PathLike,
    words: Sequence[str],
    takes: int = 5,
    speaker: str = "me",
    prompt: Callable[[str], None] = print,
) -> list[Path]:
    """Each take is saved as soon as it is accepted, next to any that `corpus` holds already."""
    for word in words:
        check_names(word, speaker)
    make_folder(corpus)
    judge = Enroller(Rom.load_starting(), capacity=1 << 20)
    sounds, saved = _sounds(source, judge.rom), list[Path]()
    for word in words:
        folder = WordFolder(corpus, word, speaker)
        for take in range(1, takes + 1):
            prompt(f'Say "{word}" ({take} of {takes})')
            fault = None
            for utterance, samples in sounds:
                if samples is None:
                    fault = "broken up, since the computer did not keep up with the microphone"
                elif not (fault := _fault(judge, word, utterance, fault)):
                    if path := folder.add(samples):
                        saved.append(path)
                    else:
                        prompt("That take is in the corpus already")
                    break
                prompt(f'That was {fault}. Say "{word}" again')
            else:
                raise AudioError(f"the audio ended after {len(saved)} takes, which are saved")
    return saved
