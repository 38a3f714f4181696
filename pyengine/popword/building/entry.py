"""Recordings and typed words to a ROM, with an account of what came out."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from popword.building.clustering import Clustering, Method, Representative
from popword.building.config import BuildConfig
from popword.building.estimates import ENOUGH_SPEAKERS, Estimate, Outlook
from popword.building.isolated import budget
from popword.building.isolated.front_ends import classic_front_end, limited_to
from popword.building.review import review
from popword.building.streaming.assembly import make_spotter
from popword.building.streaming.encoders import SIZES, Encoder, Size, encoder_of, load_encoder
from popword.building.streaming.grammar.compiler import compile_grammar
from popword.building.streaming.grammar.reading import read_grammar
from popword.building.streaming.names import spelled_by_their_names
from popword.building.streaming.thresholds import FALSE_WAKES_PER_HOUR
from popword.corpus.clips import MAX_TAKES, Clip, Problem, no_takes_error
from popword.corpus.listing import CorpusLike, Split, inferences, load_corpus, load_rejects, some_of
from popword.corpus.speakers import person_of
from popword.corpus.takes import PAUSED, Take, read_takes
from popword.errors import CorpusError, PopwordError
from popword.files import PathLike
from popword.rom.format import MAX_WORDS, Rom, RomLike, as_rom
from popword.rom.names import name_key, spelled_as
from popword.runtime.recognizer import Recognizer
from popword.scoring.evaluating import Channel, quality_warnings
from popword.text.pronouncing import DEFAULT_LANGUAGE, Pronunciation, espeak_language, typed_words
from popword.work import Progress, silent

MAX_TAKES_A_WORD = 10_000
_RATES = 0.01, 100
_SPOTTED_MARGIN = 4  # frames; a spotter's template has no use for the quiet around its word


@dataclass(frozen=True)
class Build:
    """`estimate` is None where too little could be held out. `confused` has pairs of words.

    `outlook` tells how well each typed English wake phrase should do that has no recordings.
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


def _checked_rate(phrases: Sequence[str], rate: float | None) -> float | None:
    if rate is None:
        return FALSE_WAKES_PER_HOUR if phrases else None
    if not phrases:
        raise PopwordError("a rate of false wakes needs a wake phrase")
    if not _RATES[0] <= rate <= _RATES[1]:
        raise PopwordError("false wakes an hour lie between {} and {}".format(*_RATES))
    return rate


def _wake_phrases_first(
    words: Sequence[str], phrases: Sequence[str]
) -> tuple[tuple[str, ...], int]:
    wanted = {spelled_as(phrase, words) for phrase in phrases}
    if missing := sorted(wanted - set(words)):
        raise CorpusError(
            f"there are no recordings of the wake phrase {', '.join(missing)}; --say would type it"
        )
    return tuple(sorted(words, key=lambda word: word not in wanted)), len(wanted)


def _voice_warnings(takes: Sequence[Take], speakers: int, typed: Iterable[str]) -> list[str]:
    recorded = {take.clip.word for take in takes} - set(typed)
    if not recorded or speakers >= ENOUGH_SPEAKERS:
        return []
    if typed:
        return [f"not typed, so learned from the recorded voices alone: {some_of(recorded)}"]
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
    if not clips:
        return front, [], []
    takes, unusable = read_takes(clips, Recognizer(front), progress)
    if may_mute and takes and (limited := limited_to(front, [t.quality for t in takes])) != front:
        return _read(clips, limited, False, progress)
    if missing := {clip.word for clip in clips} - {take.clip.word for take in takes}:
        raise no_takes_error(missing, unusable)
    return front, takes, unusable


def _encoders(size: Size | None, kept: Rom | None) -> list[Encoder]:
    """Those to choose from, the best first."""
    if kept and not kept.rules:
        raise PopwordError(
            "wake phrases and typed words use a shipped encoder, so they cannot keep this older "
            "ROM's zones. Enrolments that were saved under it still load under that ROM"
        )
    if kept and size:
        raise PopwordError("--keep-zones keeps a ROM's encoder, so --size cannot choose another")
    return [encoder_of(kept)] if kept else list(map(load_encoder, [size] if size else SIZES))


def _after_skip_words(say: Sequence[str], skip: Sequence[str], wakes: Sequence[str]) -> list[str]:
    """Each command that is typed as text, as it is said after each of those words."""
    ways = [(each.partition("=")[0], each.partition("=")[2] or each) for each in say]
    commands = [
        (name, text)
        for name, text in ways
        if name_key(name) not in map(name_key, wakes) and not text.strip().startswith("/")
    ]
    if skip and not commands:
        raise PopwordError("--skip is for typed commands. A sentence file has its own skip_words")
    return [f"{name}={word} {text}" for name, text in commands for word in skip]


def _announce(
    typed: Mapping[str, Sequence[Pronunciation]], announce: Callable[[str, Pronunciation], object]
) -> None:
    for word, pronunciations in typed.items():
        for each in pronunciations:
            announce(word, each)


def build(
    corpus: CorpusLike | None = None,
    unknown: CorpusLike | None = None,
    *,
    say: Iterable[str] = (),
    skip: Iterable[str] = (),
    language: str | None = None,
    grammar: PathLike | Iterable[PathLike] = (),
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
    """Make a ROM from typed words, sentences or recordings, as `popword build` does.

    With `say`, `grammar`, `wake` or `size`, the ROM has an encoder and hears running speech.
    Otherwise it is for words between pauses.

    Args:
        corpus: Recordings of the words: a folder, a CSV, or a list of paths and `Clip`s.
        unknown: A corpus of other speech and noise, all of which is to be rejected.
        say: Typed words, each as TEXT, WORD=TEXT or WORD=/IPA/.
        skip: Words such as "please" that may come before each typed command.
        language: espeak-ng's code for the typed words. Without it, that of the grammar, or "en-us".
        grammar: Files of sentences, in Home Assistant's syntax.
        wake: The wake phrases, which makes the other words their commands. With no corpus, they
            take the forms of `say`.
        false_wakes_per_hour: What each wake phrase's threshold is set for; 0.5 unless given.
        classic: Build the 1984 system, which has fixed zones and rejects nothing.
        method: How each word's takes are clustered: "cex", "cth" or "uwa".
        criterion: What that method optimises, such as "FB11+FB1inf" for CEX or "H1" for CTh.
        representative: What stands for a cluster: "mean", "minimean" or "minimax".
        templates: The most templates for each recorded word.
        size: The encoder: "small", "medium" or "large". Without it, the largest that fits.
        max_bytes: The most flash that the ROM may take.
        zones: A ROM whose filters, and zones or encoder, are kept, so that its enrolments still
            load.
        words: The corpus's words to keep. Its others are then to be rejected.
        split: The part to read of a corpus that has parts: "train", "validation", "test" or "all".
        audio_channel: The one channel to read of each recording, counted from 1. Without it, the
            live ones are mixed.
        channel: A simulated microphone to train through: a `FrontEnd`, or any function from samples
            to samples.
        credit: A line about the recordings, which the ROM stores.
        seed: Of the random choices. The same inputs and seed give the same ROM.
        announce: Called with each typed word and each of its pronunciations, before the long work
            begins.
        progress: Called with a stage's name, the work done and the work in all, from any thread.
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
    files = _listed(grammar)
    if corpus is None:
        given = {name_key(each.partition("=")[0]) for each in say}
        say += [phrase for phrase in phrases if name_key(phrase) not in given]
        phrases = [phrase.partition("=")[0] for phrase in phrases]
        if words:
            raise PopwordError("--word picks words of a corpus, and there is none")
        if not say and not files:
            raise PopwordError("give a corpus of recordings, words with --say, or a --grammar")
    streaming = bool(say or files or phrases or size or (kept and kept.spotting))
    if streaming and (classic or channel):
        raise PopwordError(
            "wake phrases and typed words use a shipped encoder, so the build can be neither "
            "classic nor through a simulated microphone"
        )
    if language and not streaming:
        raise PopwordError("a language is for typed words: add --say")
    rate = _checked_rate(phrases, false_wakes_per_hour)
    encoders = _encoders(size, kept) if streaming else []
    sentences = None
    if files:
        source = read_grammar(files, language)
        own = str(source.intents.language)
        language = espeak_language(language or (DEFAULT_LANGUAGE if own == "en" else own))
        sentences = compile_grammar(source, language)
    intents = sentences.intents if sentences else ()
    clips = [] if corpus is None else load_corpus(corpus, split, channel=audio_channel)
    recorded = {clip.word for clip in clips}
    typed = typed_words(
        say + _after_skip_words(say, _listed(skip), phrases),
        language or DEFAULT_LANGUAGE,
        sorted(recorded),
    )
    if words is not None:
        clips = load_corpus(clips, words=[*_listed(words), *recorded.intersection(typed)])
    clips += load_rejects(unknown, split, [*typed, *(c.word for c in clips if not c.to_reject)])
    spoken, to_reject = ([c for c in clips if c.to_reject == which] for which in (False, True))
    vocabulary, wake_count = _wake_phrases_first(_vocabulary(spoken, [*typed, *intents]), phrases)
    if both := set(intents).intersection(vocabulary[:wake_count]):
        raise PopwordError(f"{min(both)} is both an intent and a wake phrase")
    _announce(typed, announce)
    # A spotter's takes are found and reviewed by the starting zones for words between pauses.
    origin = (
        classic_front_end() if classic else kept if kept and not streaming else Rom.load_starting()
    )
    origin = replace(origin, words=(), templates=())
    if streaming:
        origin = replace(origin, settings=replace(origin.settings, margin_frames=_SPOTTED_MARGIN))
    front, takes, unusable = _read(spoken, origin, not kept and not streaming, progress)
    if streaming:
        others = [take for take in takes if take.clip.word not in [*typed, *intents]]
        named = spelled_by_their_names(others, encoders[0], language or DEFAULT_LANGUAGE)
        _announce(named, announce)
        typed = {**typed, **named}
    labels = np.array([vocabulary.index(take.clip.word) for take in takes], np.int64)
    config = BuildConfig(
        replace(front, words=vocabulary),
        *(takes, labels, to_reject, typed, wake_count, rate or 0),
        grammar=sentences,
        keep_zones=bool(kept),
        clustering=how,
        templates=templates,
        max_bytes=max_bytes,
        credit=credit,
        seed=seed,
        progress=progress,
    )
    if streaming:
        made = make_spotter(config, encoders)
        takes = [replace(t, flaws=tuple(f for f in t.flaws if f != PAUSED)) for t in takes]
    else:
        from popword.building.isolated.assembly import make_recognizer  # loads numba

        made = make_recognizer(config, classic, channel)

    held_out = made.estimate.evaluation if made.estimate else None
    suspect, confused = review(made.judge or front, vocabulary, takes, labels, held_out)
    warnings = quality_warnings([take.quality for take in takes], origin) + made.warnings
    if sentences:
        warnings += sentences.warnings
    if front != origin:
        warnings.append(
            f"the ROM ignores its bands above {front.top_hz:.0f} Hz, as the corpus lacks them"
        )
    speakers = len({person_of(take.clip) for take in takes} - {""})
    warnings += _voice_warnings(takes, speakers, typed)
    found = confused if takes else made.confused, unusable + made.unusable, suspect, warnings
    told = inferences(spoken), rate, typed, made.outlook
    return Build(made.rom, len(takes), speakers, made.estimate, *found, *told)
