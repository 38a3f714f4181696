"""New ROMs made with the engine's enrolment calls, and no training."""

from dataclasses import dataclass, replace

from popword._native import lib
from popword.corpus.clips import Problem, no_takes_error
from popword.corpus.listing import CorpusLike, inferences, load_corpus
from popword.corpus.takes import read_take
from popword.errors import AudioError, CorpusError, PopwordError
from popword.rom.format import Rom, RomLike, as_rom
from popword.rom.marks import marks_in, pack_marks
from popword.runtime.enroller import REFUSALS, Enroller, TakeRefused
from popword.runtime.recognizer import Recognizer


@dataclass(frozen=True)
class Enrolment:
    rom: Rom
    enrolled: dict[str, int]
    refused: list[Problem]
    inferred: list[str]


def enroll(
    rom: RomLike, corpus: CorpusLike, *, fresh: bool = False, audio_channel: int | None = None
) -> Enrolment:
    """Enrol each recording as a device would. `fresh` drops the ROM's own words first."""
    rom = as_rom(rom)
    if rom.rules:
        raise PopwordError(REFUSALS[lib.POPWORD_ERROR_VERSION])
    if fresh and rom.spotting:
        raise PopwordError(
            "wake phrases cannot be enrolled, so a ROM that has them cannot start fresh"
        )
    listed = load_corpus(corpus, channel=audio_channel, known=() if fresh else rom.words)
    clips = [clip for clip in listed if not clip.to_reject]
    if not clips:
        raise CorpusError("the corpus has no words to enrol")
    base = replace(rom, words=(), templates=(), training_marks=b"") if fresh else rom
    enroller, listener = Enroller(base, capacity=1 << 17), Recognizer(base)
    refused, marks = [], set(marks_in(base) if base.words else ())
    for clip in clips:
        try:
            take = read_take(clip, listener)
            enroller.enrol(clip.word, take.utterance)
            marks.add(take.mark)
        except (AudioError, TakeRefused) as error:
            refused.append(Problem.of(clip, error))
    enrolled = enroller.enrolled()
    if missing := {clip.word for clip in clips} - set(enrolled):
        raise no_takes_error(missing, refused)
    return Enrolment(
        replace(enroller.to_rom(), training_marks=pack_marks(marks, None)),
        enrolled,
        refused,
        inferences(clips),
    )
