"""Runs a ROM over clips and long recordings, through the streaming engine."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from popword.audio.reading import Quality, Samples, as_samples, open_audio, read_audio
from popword.corpus.clips import Clip, Problem, UnnamedError, no_takes_error
from popword.corpus.labels import Label, label_file, read_labels
from popword.corpus.listing import (
    CorpusLike,
    Split,
    inferences,
    load_rejects,
    load_to_score,
    some_of,
)
from popword.corpus.takes import MAX_CLIP_SECONDS
from popword.errors import AudioError, CorpusError
from popword.rom.image import Rom, RomLike, as_rom
from popword.rom.marks import Marked, mark_of, marks_behind
from popword.rom.names import spelled_as
from popword.rom.tuning import only
from popword.runtime.cached_features import CachedFeatures
from popword.runtime.recognizer import DEFAULT_SENSITIVITY, Recognizer
from popword.scoring.clips import Evaluation, Outcome
from popword.scoring.sentences import cell_warnings
from popword.scoring.streams import Recording, Streams
from popword.work import Progress, map_threads, silent

Channel = Callable[[Samples], Samples]
"""Changes a clip on its way to the engine, as a `FrontEnd` does."""

MAX_SIMULATED_SECONDS = 600
LONGEST_CLIP_SECONDS = 10


@dataclass(frozen=True)
class _Scored:
    """`others` are the words of its labels that the ROM lacks."""

    result: Outcome | Recording
    quality: Quality
    mark: int
    faint: str | None
    others: frozenset[str] = frozenset()


def _listen(
    clip: Clip, recognizer: Recognizer, channel: Channel | None
) -> tuple[CachedFeatures, Quality, int]:
    if channel:
        audio = read_audio(clip.path, max_seconds=MAX_SIMULATED_SECONDS, channel=clip.channel)
        hearing = CachedFeatures(recognizer, [as_samples(channel(audio.samples))])
        return hearing, audio.quality, mark_of(audio.samples)
    with open_audio(clip.path, channel=clip.channel) as source:
        blocks = Marked(source.blocks)
        return CachedFeatures(recognizer, blocks), source.quality, blocks.mark


def _labels(clip: Clip, seconds: float, rom: Rom) -> list[Label] | None:
    """None for a clip. docs/wake-phrases.md has the cases."""
    short, path = clip.word and seconds <= LONGEST_CLIP_SECONDS, label_file(clip.path)
    if (short and (clip.word in rom.words or not path)) or (
        clip.word in rom.intents and clip.columns
    ):
        return None
    if not path:
        by_name_alone = (
            clip.guessed and spelled_as(clip.word, clip.path.parts) not in clip.path.parts
        )
        is_take = clip.word in rom.words and seconds <= MAX_CLIP_SECONDS and not by_name_alone
        return None if is_take else []
    try:
        labels = read_labels(path, need_text=True)
    except CorpusError as error:
        # The text beside a clip may well be its transcript.
        if short and not isinstance(error, UnnamedError):
            return None
        raise
    if labels and labels[-1].start > seconds:
        raise CorpusError(f"{path}: a label starts after its recording ends, at {seconds:.1f} s")
    words = {text: spelled_as(text, rom.words) for text in {each.word for each in labels}}
    return [label._replace(word=words[label.word]) for label in labels]


def _outcome(clip: Clip, hearing: CachedFeatures, rom: Rom, sensitivity: int) -> Outcome:
    """Commands are open for every clip but a wake phrase's, as if a button had opened them."""
    opened = clip.word not in rom.wake_phrases
    found = hearing.at(sensitivity, opened)
    if rom.wake_phrases and clip.word not in rom.words:  # a false command could hide a false wake
        wakes = [each for each in hearing.at(sensitivity) if each.word in rom.wake_phrases]
        commands = [each for each in found if each.word not in rom.wake_phrases]
        found = sorted(wakes + commands, key=lambda each: each.end)
    if rom.spots and not found and (miss := hearing.nearest_miss(opened)):
        found = [miss]
    return Outcome(clip, found, rom, sensitivity)


def _score(clip: Clip, recognizer: Recognizer, channel: Channel | None) -> _Scored | Problem:
    rom, sensitivity = recognizer.rom, recognizer.sensitivity
    try:
        hearing, quality, mark = _listen(clip, recognizer, channel)
    except AudioError as error:
        return Problem.of(clip, error)
    if (labels := _labels(clip, hearing.seconds, rom)) is None:
        return _Scored(
            _outcome(clip, hearing, rom, sensitivity), quality, mark, hearing.faintness.cause
        )
    if not hearing.seconds:
        return Problem.of(clip, "empty")
    known = [label for label in labels if label.word in rom.words]
    others = frozenset(label.word for label in labels) - set(rom.words)
    return _Scored(
        Recording.scored(clip, known, hearing, rom, sensitivity),
        quality,
        mark,
        hearing.faintness.cause,
        others,
    )


def quality_warnings(qualities: Sequence[Quality], rom: Rom) -> list[str]:
    shortfalls = Counter(each.shortfall(rom) for each in qualities)
    return [f"{count} of {len(qualities)} clips: {why}" for why, count in shortfalls.items() if why]


def evaluate(
    rom: RomLike,
    corpus: CorpusLike,
    unknown: CorpusLike | None = None,
    *,
    sensitivity: int = DEFAULT_SENSITIVITY,
    active: Iterable[str] | None = None,
    channel: Channel | None = None,
    split: Split = "test",
    audio_channel: int | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Recognize every clip and long recording, and score the answers.

    Args:
        rom: A `Rom`, its path, or a shipped ROM's name.
        corpus: What to score: a folder, a CSV, or a list of paths and `Clip`s. Words that the ROM
            lacks count as ones to reject.
        unknown: A corpus of other speech and noise, all of which is to be rejected.
        sensitivity: From 0 to 100. Higher accepts more, and 50 is as built.
        active: The only words to listen for. The ROM's others then count as ones to reject.
        channel: Changes each recording on its way to the engine: a `FrontEnd`, or any function from
            samples to samples.
        split: The part to read of a corpus that has parts: "train", "validation", "test" or "all".
        audio_channel: The one channel to read of each recording, counted from 1. Without it, the
            live ones are mixed.
        progress: Called with a stage's name, the work done and the work in all, from any thread.
    """
    rom = as_rom(rom) if active is None else only(as_rom(rom), active)
    clips = load_to_score(corpus, split, audio_channel, rom.words) + load_rejects(unknown, split)
    recognizer = Recognizer(rom, sensitivity)
    results = map_threads(
        lambda clip: _score(clip, recognizer, channel), clips, "Scoring", progress
    )
    unusable = [each for each in results if isinstance(each, Problem)]
    scored = [each for each in results if isinstance(each, _Scored)]
    if not scored:
        raise no_takes_error({clip.word for clip in clips}, unusable)
    outcomes = [each.result for each in scored if isinstance(each.result, Outcome)]
    long = (each.result for each in scored if isinstance(each.result, Recording))
    recordings = list({each.clip.path.resolve(): each for each in long}.values())

    warnings, heard_before = (
        quality_warnings([each.quality for each in scored], rom),
        marks_behind(rom),
    )
    faint = Counter(each.faint for each in scored if each.faint and not each.result.clip.to_reject)
    warnings += [f"{count} of {len(scored)} clips: {why}" for why, count in faint.items()]
    trained_on = {
        "words' clips" if each.result.clip.word in rom.words else "clips to reject"
        for each in scored
        if each.mark in heard_before
    }
    warnings += [
        f"some or all of the {kind} were in training, so the figures flatter"
        for kind in sorted(trained_on)
    ]
    lacking = {each.clip.word for each in outcomes if not each.clip.to_reject} - set(rom.words)
    if lacking := lacking.union(*(each.others for each in scored)):
        cause = "not in the ROM" + " or not active" * (active is not None)
        warnings.append(f"{cause}, so scored as words to reject: {some_of(lacking)}")
    told = {name for each in outcomes for name in each.clip.columns}
    if rom.grammar and any(each.clip.word in rom.intents for each in outcomes):
        unchecked = {each for each in rom.grammar.slots if each.lower() not in told}
        warnings += [f"no column, so not checked: {some_of(unchecked)}"] * bool(unchecked)
        warnings += cell_warnings([each.clip for each in outcomes], rom)
    inferred = inferences([each.clip for each in outcomes])
    if unlabelled := sum(not label_file(each.clip.path) for each in recordings):
        inferred.append(f"{unlabelled} recordings have no label file, so all in them is to reject")
    return Evaluation(
        rom,
        [each for each in outcomes if each.clip.word in rom.words],
        [each for each in outcomes if each.clip.word not in rom.words],
        sensitivity,
        unusable,
        warnings,
        bool(trained_on),
        inferred,
        Streams(rom.words, recordings, rom.wake_phrases) if recordings else None,
    )
