"""Collecting a corpus from live audio, one prompted take after another."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from popword.audio.reading import Samples
from popword.corpus.splitting import ROOM_SECONDS, check_names, save_take
from popword.errors import AudioError
from popword.files import PathLike, make_folder
from popword.rom.format import SAMPLE_RATE, Rom
from popword.runtime.enroller import REFUSED_CLASH, REFUSED_UNLIKE, Enroller, TakeRefused
from popword.runtime.recognizer import Recognizer, Utterance

_PATIENCE_SECONDS = 20
_KEPT_SAMPLES = 5 * SAMPLE_RATE
_SHORTEST_SECONDS = 0.2


def _sounds(blocks: Iterable[Samples], rom: Rom) -> Iterator[tuple[Utterance, Samples]]:
    """Each utterance, with its audio and some of the room's before and after it."""
    recognizer, recent = Recognizer(rom), np.empty(0, np.int16)
    heard = last_end = 0
    for block in blocks:
        recent = np.concatenate([recent[-_KEPT_SAMPLES:], block])
        heard += len(block)
        for utterance in recognizer.feed(block):
            start = max(round((utterance.start - ROOM_SECONDS) * SAMPLE_RATE), last_end)
            last_end = round(utterance.end * SAMPLE_RATE)
            yield utterance, recent[start - heard :]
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
    blocks: Iterable[Samples],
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
    sounds, saved = _sounds(blocks, judge.rom), list[Path]()
    for word in words:
        for take in range(1, takes + 1):
            prompt(f'Say "{word}" ({take} of {takes})')
            fault = None
            for utterance, samples in sounds:
                if not (fault := _fault(judge, word, utterance, fault)):
                    saved.append(save_take(corpus, word, speaker, samples))
                    break
                prompt(f'That was {fault}. Say "{word}" again')
            else:
                raise AudioError(f"the audio ended after {len(saved)} takes, which are saved")
    return saved
