"""From typed words, sentences and recordings to a ROM for running speech."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from popword.building.account import Build, account_of
from popword.building.config import BuildConfig
from popword.building.recordings import Recordings, heard_by, vocabulary_of
from popword.building.streaming.assembly import make_spotter
from popword.building.streaming.encoders import SIZES, Encoder, Size, encoder_of, load_encoder
from popword.building.streaming.grammar.compiler import Compiled, compile_grammar
from popword.building.streaming.grammar.documents import Document
from popword.building.streaming.grammar.reading import read_grammar
from popword.building.streaming.names import spelled_by_their_names
from popword.corpus.takes import PAUSED
from popword.errors import CorpusError, PopwordError
from popword.files import PathLike
from popword.home_assistant.house import House
from popword.rom.image import Rom, StreamingRom
from popword.rom.names import name_key, spelled_as
from popword.text.pronouncing import DEFAULT_LANGUAGE, Pronunciation, espeak_language, typed_words

_SPOTTED_MARGIN = 4  # frames; a spotter's template has no use for the quiet around its word

Typed = Mapping[str, Sequence[Pronunciation]]


@dataclass(frozen=True)
class Texts:
    """The parameters of `build` that have these names, and the house that it has read."""

    say: list[str]
    skip: list[str]
    grammar: list[PathLike]
    wake: list[str]
    language: str | None
    house: House | None
    all_sentences: bool
    announce: Callable[[str, Pronunciation], object]

    def __bool__(self) -> bool:
        return bool(self.say or self.grammar or self.wake or self.house)

    def with_typed_wakes(self) -> "Texts":
        """For when there are no recordings of them."""
        given = {name_key(each.partition("=")[0]) for each in self.say}
        say = self.say + [phrase for phrase in self.wake if name_key(phrase) not in given]
        return replace(self, say=say, wake=[phrase.partition("=")[0] for phrase in self.wake])

    def announced(self, typed: Typed) -> Typed:
        for word, pronunciations in typed.items():
            for each in pronunciations:
                self.announce(word, each)
        return typed


def _wake_phrases_first(
    words: Sequence[str], phrases: Sequence[str]
) -> tuple[tuple[str, ...], int]:
    wanted = {spelled_as(phrase, words) for phrase in phrases}
    if missing := sorted(wanted - set(words)):
        raise CorpusError(
            f"there are no recordings of the wake phrase {', '.join(missing)}; --say would type it"
        )
    return tuple(sorted(words, key=lambda word: word not in wanted)), len(wanted)


def _encoders(size: Size | None, kept: Rom | None) -> list[Encoder]:
    """Those to choose from, the best first."""
    if kept and not isinstance(kept, StreamingRom):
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


def _sentences(texts: Texts) -> tuple[Compiled | None, str]:
    """With espeak-ng's language, for them and for the typed words."""
    files, warnings = list[PathLike | Document](texts.grammar), list[str]()
    if texts.house:
        from popword.home_assistant.sentences import sentences_of  # needs the extra

        content, warnings = sentences_of(texts.house, texts.all_sentences)
        files.insert(0, Document(Path("the house"), content))
    if not files:
        return None, texts.language or DEFAULT_LANGUAGE
    source = read_grammar(files, texts.language)
    own = str(source.intents.language)
    own = "en-gb" if texts.house and texts.house.language == "en-GB" else own
    language = espeak_language(texts.language or (DEFAULT_LANGUAGE if own == "en" else own))
    compiled = compile_grammar(source, language, house=bool(texts.house))
    return replace(compiled, warnings=warnings + compiled.warnings), language


def _finder() -> Rom:
    """A spotter's takes are found and reviewed by the starting zones for words between pauses."""
    rom = Rom.load_starting()
    settings = replace(rom.settings, margin_frames=_SPOTTED_MARGIN)
    return replace(rom, settings=settings, words=(), templates=())


def build_streaming(
    recordings: Recordings, texts: Texts, config: BuildConfig, size: Size | None
) -> Build:
    texts = texts.with_typed_wakes() if recordings.corpus is None else texts
    encoders = _encoders(size, config.start if config.keep_zones else None)
    sentences, language = _sentences(texts)
    intents, clips = sentences.intents if sentences else (), recordings.listed()
    said = texts.say + _after_skip_words(texts.say, texts.skip, texts.wake)
    typed: Typed = typed_words(said, language, sorted({clip.word for clip in clips}))
    spoken, to_reject = recordings.sorted_out(clips, typed)
    words, wake_count = _wake_phrases_first(vocabulary_of(spoken, [*typed, *intents]), texts.wake)
    if both := set(intents).intersection(words[:wake_count]):
        raise PopwordError(f"{min(both)} is both an intent and a wake phrase")
    texts.announced(typed)
    config = heard_by(_finder(), spoken, config, words)
    others = [take for take in config.takes if take.clip.word not in [*typed, *intents]]
    typed = {**typed, **texts.announced(spelled_by_their_names(others, encoders[0], language))}
    config = replace(
        config, to_reject=to_reject, typed=typed, wake_count=wake_count, grammar=sentences
    )
    made = make_spotter(config, encoders)
    made = replace(made, warnings=made.warnings + (sentences.warnings if sentences else []))
    takes = [replace(t, flaws=tuple(f for f in t.flaws if f != PAUSED)) for t in config.takes]
    return account_of(replace(config, takes=takes), made, _finder())
