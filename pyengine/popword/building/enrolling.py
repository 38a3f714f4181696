"""Words that join a finished ROM: takes through the engine's enrolment calls, and typed words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from popword._native import lib
from popword.corpus.clips import Problem, no_takes_error
from popword.corpus.listing import CorpusLike, inferences, load_corpus
from popword.corpus.takes import read_take
from popword.errors import AudioError, CorpusError, PopwordError
from popword.rom.image import Rom, RomLike, StreamingRom, as_rom
from popword.rom.marks import marks_in, pack_marks
from popword.rom.tuning import only
from popword.runtime.enroller import REFUSALS, Enroller, TakeRefused
from popword.runtime.recognizer import Recognizer
from popword.text.pronouncing import Pronunciation
from popword.work import Progress, silent

_CAPACITY = 1 << 20


@dataclass(frozen=True)
class Enrolment:
    rom: Rom
    enrolled: dict[str, int]
    refused: list[Problem]
    inferred: list[str]
    warnings: list[str] = field(default_factory=list)


def _with_takes(rom: Rom, corpus: CorpusLike, wake: bool, channel: int | None) -> Enrolment:
    listed = load_corpus(corpus, channel=channel, known=rom.words)
    clips = [clip for clip in listed if not clip.to_reject]
    if not clips:
        raise CorpusError("the corpus has no words to enrol")
    enroller = Enroller(rom, capacity=_CAPACITY)
    listener = enroller if isinstance(rom, StreamingRom) else Recognizer(rom)
    refused, marks = [], set(marks_in(rom) if rom.words else ())
    for clip in clips:
        try:
            take = read_take(clip, listener)
            enroller.enrol(clip.word, take.utterance, wake)
            marks.add(take.mark)
        except (AudioError, TakeRefused) as error:
            refused.append(Problem.of(clip, error))
    enrolled = enroller.enrolled()
    if missing := {clip.word for clip in clips} - set(enrolled):
        raise no_takes_error(missing, refused)
    for word in set(enrolled).intersection(enroller.wake_phrases):
        if enrolled[word] < lib.POPWORD_SPOT_WAKE_TAKES:
            causes = "".join(f"\n  {each}" for each in refused if each.word == word)
            raise CorpusError(
                f'a wake phrase needs three takes, and "{word}" has {enrolled[word]}{causes}'
            )
    grown = replace(enroller.to_rom(), training_marks=pack_marks(marks, None))
    return Enrolment(grown, enrolled, refused, inferences(clips))


def enroll(
    rom: RomLike,
    corpus: CorpusLike | None = None,
    *,
    say: Iterable[str] = (),
    language: str | None = None,
    wake: bool = False,
    fresh: bool = False,
    audio_channel: int | None = None,
    announce: Callable[[str, Pronunciation], object] = lambda word, pronunciation: None,
    progress: Progress = silent,
) -> Enrolment:
    """Add words to a finished ROM, with no training.

    Args:
        rom: A `Rom`, its path, or a shipped ROM's name.
        corpus: Takes to enrol as a device would: a folder, a CSV, or a list of paths and `Clip`s.
        say: Typed words to add, each as TEXT, WORD=TEXT or WORD=/IPA/.
        language: espeak-ng's code for the typed words; "en-us" unless given.
        wake: Make the new words wake phrases, and not commands.
        fresh: Drop the ROM's own words first.
        audio_channel: The one channel to read of each recording, counted from 1. Without it, the
            live ones are mixed.
        announce: Called with each typed word and each of its pronunciations.
        progress: Called with a stage's name, the work done and the work in all, from any thread.
    """
    rom, texts = as_rom(rom), [say] if isinstance(say, str) else list(say)
    if corpus is None and not texts:
        raise PopwordError("give recordings to enrol, or words to type with --say")
    if language and not texts:
        raise PopwordError("a language is for typed words: add --say")
    if not isinstance(rom, StreamingRom) and (texts or wake or (fresh and rom.spots)):
        raise PopwordError(REFUSALS[lib.POPWORD_REFUSED_WAKE])
    base = replace(only(rom, ()), training_marks=b"") if fresh else rom
    done = Enrolment(base, {}, [], [])
    if corpus is not None:
        done = _with_takes(base, corpus, wake, audio_channel)
    if not isinstance(done.rom, StreamingRom):
        return done
    from popword.building.streaming import growing  # loads the training libraries

    grown, warnings = growing.held_to_the_bank(done.rom, base, progress)
    if texts:
        grown, more = growing.with_typed(grown, texts, language, wake, announce, progress)
        warnings += more
    return replace(done, rom=grown, warnings=warnings)
