"""A corpus to a ROM, with an account of what came out."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from popword.building.streaming import assembly
from popword.building.streaming.encoders import SIZES, Encoder, Size, encoder_of, load_encoder
from popword.building.streaming.outlook import Outlook
from popword.corpus.clips import MAX_TAKES, Clip, Problem, no_takes_error
from popword.corpus.listing import CorpusLike, Split, inferences, load_corpus, load_rejects, some_of
from popword.corpus.speakers import person_of
from popword.corpus.takes import PAUSED, Take, read_takes
from popword.errors import CorpusError, PopwordError
from popword.files import PathLike
from popword.rom.format import MAX_WORDS, Rom, RomLike, as_rom
from popword.rom.names import name_key
from popword.runtime.recognizer import Recognizer
from popword.scoring.evaluating import Channel, quality_warnings
from popword.text.pronouncing import DEFAULT_LANGUAGE, Pronunciation, typed_words
from popword.training import budget, wake_building
from popword.training.calibration import ENOUGH_SPEAKERS, Estimate
from popword.training.endpoint_building import make_recognizer
from popword.training.material.typed.takes import Script
from popword.training.material.typed.voices import voice_files
from popword.training.model.front_ends import classic_front_end, limited_to
from popword.training.model.templates import Clustering, Method, Representative
from popword.training.orders import Order
from popword.training.review import review
from popword.work import Progress, silent

MAX_TAKES_A_WORD = 10_000
_MOST_SPLICED_SOUNDS = 24  # about 2 s
_SPOTTED_MARGIN = 4  # frames; a spotter's template has no use for the quiet around its word


@dataclass(frozen=True)
class Build:
    """`estimate` is None where too little could be held out. `confused` has pairs of words.

    `outlook` tells how well each typed word should do, where there were no recordings.
    """

    rom: Rom
    takes: int
    speakers: int
    estimate: Estimate | None
    confused: list[tuple[str, str, float]]
    unusable: list[Problem]
    suspect: list[Problem]
    warnings: list[str]
    inferred: list[str]
    false_wakes_per_hour: float | None = None
    pronunciations: Mapping[str, Sequence[Pronunciation]] = field(default_factory=dict)
    outlook: Mapping[str, Outlook] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        estimate = self.estimate and {
            "held_out": self.estimate.held_out,
            "left_out": self.estimate.left_out,
            "accuracy": self.estimate.evaluation.accuracy.to_json(),
            "correct_accepts": self.estimate.evaluation.correct_accepts.to_json(),
            "false_accepts": self.estimate.false_accepts and self.estimate.false_accepts.to_json(),
        }
        plain = "takes", "speakers", "false_wakes_per_hour", "confused", "warnings", "inferred"
        return {
            "bytes": len(self.rom.image),
            "words": self.rom.words,
            **{name: getattr(self, name) for name in plain},
            "estimate": estimate,
            "pronunciations": {
                w: [each.ipa for each in ways] for w, ways in self.pronunciations.items()
            },
            "outlook": {word: asdict(each) for word, each in self.outlook.items()},
            "unusable": [each.to_json() for each in self.unusable],
            "suspect": [each.to_json() for each in self.suspect],
        }


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _script(
    say: list[str], language: str | None, voices: list[PathLike], known: set[str], british: bool
) -> Script:
    if not say and (language or voices):
        raise PopwordError("a language and voices are for typed words: add --say")
    words = typed_words(say, language or DEFAULT_LANGUAGE, sorted(known), british)
    return Script(words, [file for voice in voices for file in voice_files(voice)])


def _voice_warnings(takes: Sequence[Take], speakers: int, script: Script) -> list[str]:
    recorded = {take.clip.word for take in takes} - set(script.words)
    if script.words and recorded:
        return [f"not typed, so learned from the recorded voices alone: {some_of(recorded)}"]
    if script.words or speakers >= ENOUGH_SPEAKERS:
        return []
    who = f"{speakers} speaker{'s' * (speakers > 1)}" if speakers else "no named speakers"
    return [
        f"the corpus has {who}, so this ROM is for the recorded voices, and may miss other "
        "people. To widen it, add --say for each word, or record more speakers"
    ]


def _vocabulary(clips: Sequence[Clip], typed: Iterable[str]) -> tuple[str, ...]:
    counts = Counter(dict.fromkeys(typed, 0))
    counts.update(clip.word for clip in clips)
    if not counts:
        raise CorpusError("the corpus has only material to reject, and no words")
    if len(counts) > MAX_WORDS:
        raise CorpusError(
            f"the corpus has {len(counts)} words, and a ROM holds at most {MAX_WORDS}"
        )
    if len(clips) > MAX_TAKES or max(counts.values()) > MAX_TAKES_A_WORD:
        raise CorpusError(f"the limit is {MAX_TAKES_A_WORD} takes a word, and {MAX_TAKES} in all")
    return tuple(sorted(counts))


def _read(
    clips: Sequence[Clip], front: Rom, may_mute: bool, progress: Progress
) -> tuple[Rom, list[Take], list[Problem]]:
    """The front end for these recordings, and the recordings as it hears them."""
    takes, unusable = read_takes(clips, Recognizer(front), progress)
    if may_mute and takes and (limited := limited_to(front, [t.quality for t in takes])) != front:
        return _read(clips, limited, False, progress)
    if missing := {clip.word for clip in clips} - {take.clip.word for take in takes}:
        raise no_takes_error(missing, unusable)
    return front, takes, unusable


def _encoders(size: Size | None, kept: Rom | None) -> list[Encoder]:
    """Those to choose from, the best first."""
    if kept and size:
        raise PopwordError("--keep-zones keeps a ROM's encoder, so --size cannot choose another")
    return [encoder_of(kept)] if kept else list(map(load_encoder, [size] if size else SIZES))


def _check_spliceable(script: Script, size: Size | None, kept: Rom | None) -> None:
    if size or (kept and kept.rules):
        raise PopwordError(
            "the shipped encoders are for typed words alone, with no corpus and no --voice"
        )
    for word, ways in script.words.items():
        if max(len(each.sounds) for each in ways) > _MOST_SPLICED_SOUNDS:
            raise PopwordError(
                f'"{word}" is too long: beside recordings or voices, a word lasts up to 2 s, or '
                f"{_MOST_SPLICED_SOUNDS} sounds"
            )


def build(
    corpus: CorpusLike | None = None,
    unknown: CorpusLike | None = None,
    *,
    say: Iterable[str] = (),
    language: str | None = None,
    voices: Iterable[PathLike] = (),
    wake: Iterable[str] = (),
    false_wakes_per_hour: float | None = None,
    classic: bool = False,
    method: Method = "cex",
    criterion: str | None = None,
    representative: Representative = "mean",
    templates: int | None = None,
    size: Size | None = None,
    max_bytes: int | None = None,
    zones: RomLike | None = None,
    words: Iterable[str] | None = None,
    split: Split = "train",
    audio_channel: int | None = None,
    channel: Channel | None = None,
    credit: str = "",
    seed: int = 0,
    announce: Callable[[str, Pronunciation], object] = lambda word, pronunciation: None,
    progress: Progress = silent,
) -> Build:
    """The options are those of `popword build`, which docs/building.md explains.

    `announce` is told of each typed word's pronunciations before the long work begins.
    """
    how = Clustering(method, criterion, representative)
    budget.check_templates(templates)
    if seed < 0:
        raise PopwordError("a seed is not negative")
    if classic and (zones or channel):
        raise PopwordError(
            "a classic build has fixed zones, and trains on the recordings as they are"
        )
    phrases, say, kept = _listed(wake), _listed(say), as_rom(zones) if zones else None
    if corpus is None:
        named = {name_key(each.partition("=")[0]) for each in say}
        say += [phrase for phrase in phrases if name_key(phrase) not in named]
        phrases = [phrase.partition("=")[0] for phrase in phrases]
        if words:
            raise PopwordError("--word picks words of a corpus, and there is none")
        if not say:
            raise PopwordError("give a corpus of recordings, or words to type with --say")
    if say and (classic or channel):
        raise PopwordError(
            "typed words have no audio, so the build can be neither classic nor through a "
            "simulated microphone"
        )
    voices = _listed(voices)
    untrained = corpus is None and not voices and (not kept or bool(kept.rules))
    if phrases and false_wakes_per_hour is None:
        false_wakes_per_hour = assembly.FALSE_WAKES_PER_HOUR if untrained else 1
    rate = wake_building.checked_rate(
        phrases, false_wakes_per_hour, None if untrained else kept, classic or bool(channel)
    )
    clips = [] if corpus is None else load_corpus(corpus, split, channel=audio_channel)
    recorded = {clip.word for clip in clips}
    script = _script(say, language, voices, recorded, not untrained)
    if not untrained:
        _check_spliceable(script, size, kept)
    if words is not None:
        clips = load_corpus(clips, words=[*_listed(words), *recorded.intersection(script.words)])
    clips += load_rejects(
        unknown, split, [*script.words, *(c.word for c in clips if not c.to_reject)]
    )
    spoken, to_reject = ([c for c in clips if c.to_reject == which] for which in (False, True))
    vocabulary, wake_count = wake_building.wake_phrases_first(
        _vocabulary(spoken, script.words), phrases
    )
    for word, pronunciations in script.words.items():
        for each in pronunciations:
            announce(word, each)
    if untrained:
        typed = assembly.Vocabulary({word: script.words[word] for word in vocabulary}, wake_count)
        encoder = assembly.fitting_encoder(_encoders(size, kept), typed, credit, max_bytes)
        made_up = assembly.assemble(encoder, typed, rate or 0, to_reject, credit, progress)
        told = made_up.confused, made_up.unusable, list[Problem](), made_up.warnings, list[str]()
        return Build(made_up.rom, 0, 0, None, *told, rate, script.words, made_up.outlook)
    # A spotter's takes are found and reviewed by the starting zones for words between pauses.
    origin = classic_front_end() if classic else kept if kept and not rate else Rom.load_starting()
    origin = replace(origin, words=(), templates=())
    if rate:
        origin = replace(origin, settings=replace(origin.settings, margin_frames=_SPOTTED_MARGIN))

    front, takes, unusable = _read(spoken, origin, not kept, progress)
    labels = np.array([vocabulary.index(take.clip.word) for take in takes], np.int64)
    start = replace(kept or front, words=vocabulary, templates=())
    sizes = templates, max_bytes
    order = Order(
        start, takes, labels, to_reject, script, bool(kept), how, *sizes, credit, seed, progress
    )
    if rate:
        made = wake_building.make_spotter(order, wake_count, rate)
        takes = [replace(t, flaws=tuple(f for f in t.flaws if f != PAUSED)) for t in takes]
    else:
        made = make_recognizer(order, classic, channel)

    held_out = made.estimate.evaluation if made.estimate else None
    suspect, confused = review(made.judge or front, vocabulary, takes, labels, held_out)
    warnings = quality_warnings([take.quality for take in takes], origin) + made.warnings
    if front != origin:
        warnings.append(
            f"the ROM ignores its bands above {front.top_hz:.0f} Hz, as the corpus lacks them"
        )
    speakers = len({person_of(take.clip) for take in takes} - {""})
    warnings += _voice_warnings(takes, speakers, script)
    found = confused, unusable + made.unusable, suspect, warnings, inferences(spoken)
    return Build(made.rom, len(takes), speakers, made.estimate, *found, rate, script.words)
