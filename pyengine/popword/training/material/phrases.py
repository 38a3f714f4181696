"""A user's recordings as band energies, for the tape."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from popword import spotting
from popword.audio.reading import open_audio, read_audio
from popword.corpus.clips import Clip, Problem
from popword.corpus.takes import Take
from popword.errors import AudioError
from popword.rom.format import BANDS, SPOT_FRAME_RATE, Rom
from popword.rom.marks import Marked
from popword.spotting import Energies
from popword.training.material.tape import Phrase
from popword.work import Progress, map_threads

MAX_REJECT_HOURS = 6
_ROOM_FRAMES = SPOT_FRAME_RATE // 2


def read_phrases(takes: Sequence[Take], front: Rom, progress: Progress) -> list[Phrase]:
    def read(take: Take) -> Phrase:
        samples = read_audio(take.clip.path, channel=take.clip.channel).samples
        first, end = (round(seconds * SPOT_FRAME_RATE) for seconds in take.span)
        cut = max(first - _ROOM_FRAMES, 0)
        frames = spotting.energies(front, samples)[cut : end + _ROOM_FRAMES].copy()
        return Phrase(frames, first - cut, min(end - cut, len(frames)))

    return map_threads(read, takes, "Filtering", progress)


@dataclass(frozen=True)
class OwnRejects:
    """`left_out` is whether there were more than MAX_REJECT_HOURS."""

    speech: list[Energies]
    noise: list[Energies]
    unusable: list[Problem]
    marks: list[int]
    left_out: bool


def read_own_rejects(clips: Sequence[Clip], front: Rom, progress: Progress) -> OwnRejects:
    speech, noise, unusable, marks = list[Energies](), list[Energies](), [], []
    room, done = MAX_REJECT_HOURS * 3600 * SPOT_FRAME_RATE, 0
    for index in np.random.default_rng(0).permutation(len(clips)):
        if room <= 0:
            break
        clip, done = clips[index], done + 1
        progress("Reading what to reject", done, len(clips))
        try:
            frames, mark = _stream(clip, front, room)
        except AudioError as error:
            unusable.append(Problem.of(clip, error))
            continue
        (noise if clip.is_noise else speech).append(frames)
        marks.append(mark)
        room -= len(frames)
    return OwnRejects(speech, noise, unusable, marks, room <= 0)


def _stream(clip: Clip, front: Rom, most_frames: int) -> tuple[Energies, int]:
    parts, frames = [np.empty((0, BANDS), np.uint32)], 0
    with open_audio(clip.path, channel=clip.channel) as source:
        blocks = Marked(source.blocks)
        for part in spotting.stream_energies(front, blocks):
            parts.append(part)
            if (frames := frames + len(part)) >= most_frames:
                break
    return np.concatenate(parts), blocks.mark
