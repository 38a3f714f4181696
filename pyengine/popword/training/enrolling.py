"""New ROMs made with the engine's enrolment calls, and no training."""

from dataclasses import dataclass, replace

from popword.corpus.listing import CorpusLike, Problem, load_corpus, no_takes_error
from popword.corpus.takes import read_take
from popword.errors import AudioError, CorpusError
from popword.rom.format import Rom
from popword.rom.marks import marks_in, pack_marks
from popword.runtime.enroller import Enroller, TakeRefused


@dataclass(frozen=True)
class Enrolment:
    rom: Rom
    enrolled: dict[str, int]
    refused: list[Problem]


def enroll(rom: Rom, corpus: CorpusLike, *, fresh: bool = False) -> Enrolment:
    """Enrol each recording as a device would. `fresh` drops the ROM's own words first."""
    clips = [clip for clip in load_corpus(corpus) if not clip.to_reject]
    if not clips:
        raise CorpusError("the corpus has no words to enrol")
    base = replace(rom, words=(), templates=(), training_marks=b"") if fresh else rom
    enroller = Enroller(base, capacity=1 << 17)
    refused, marks = [], set(marks_in(base) if base.words else ())
    for clip in clips:
        try:
            take = read_take(clip, enroller)
            enroller.enrol(clip.word, take.utterance)
            marks.add(take.mark)
        except (AudioError, TakeRefused) as error:
            refused.append(Problem.of(clip, error))
    enrolled = enroller.enrolled()
    if missing := {clip.word for clip in clips} - set(enrolled):
        raise no_takes_error(missing, refused)
    return Enrolment(
        replace(enroller.to_rom(), training_marks=pack_marks(marks, None)), enrolled, refused
    )
