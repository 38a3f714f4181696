"""Checks what `build` is asked for, and hands it to the builder of that kind of ROM."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from popword.building.account import Build
from popword.building.clustering import Clustering, Method, Representative
from popword.building.config import BuildConfig
from popword.building.isolated import budget
from popword.building.recordings import Recordings
from popword.building.streaming.builder import Texts, build_streaming
from popword.building.streaming.encoders import Size
from popword.building.streaming.thresholds import FALSE_WAKES_PER_HOUR
from popword.corpus.listing import CorpusLike, Split
from popword.errors import PopwordError
from popword.files import PathLike
from popword.home_assistant.house import House
from popword.rom.image import Rom, RomLike, as_rom
from popword.scoring.evaluating import Channel
from popword.text.pronouncing import Pronunciation
from popword.work import Progress, silent

_RATES = 0.01, 100


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _checked_rate(phrases: Sequence[str], rate: float | None) -> float:
    if rate is None:
        return FALSE_WAKES_PER_HOUR if phrases else 0
    if not phrases:
        raise PopwordError("a rate of false wakes needs a wake phrase")
    if not _RATES[0] <= rate <= _RATES[1]:
        raise PopwordError("false wakes an hour lie between {} and {}".format(*_RATES))
    return rate


def _house(given: str | House | None, token_file: PathLike | None, whole: bool) -> House | None:
    if given is None and (token_file or whole):
        raise PopwordError("--token-file and --all-sentences are for --home-assistant")
    if not isinstance(given, str):
        return given
    from popword.home_assistant.client import HomeAssistant  # needs the extra

    return HomeAssistant.at(given, token_file).house()


def build(
    corpus: CorpusLike | None = None,
    unknown: CorpusLike | None = None,
    *,
    say: Iterable[str] = (),
    skip: Iterable[str] = (),
    language: str | None = None,
    grammar: PathLike | Iterable[PathLike] = (),
    home_assistant: str | House | None = None,
    token_file: PathLike | None = None,
    all_sentences: bool = False,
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

    With `say`, `grammar`, `home_assistant`, `wake` or `size`, the ROM has an encoder and hears
    running speech. Otherwise it is for words between pauses.

    Args:
        corpus: Recordings of the words: a folder, a CSV, or a list of paths and `Clip`s.
        unknown: A corpus of other speech and noise, all of which is to be rejected.
        say: Typed words, each as TEXT, WORD=TEXT or WORD=/IPA/.
        skip: Words such as "please" that may come before each typed command.
        language: espeak-ng's code for the typed words. Without it, that of the grammar, or "en-us".
        grammar: Files of sentences, in Home Assistant's syntax.
        home_assistant: The address of a Home Assistant, for its own sentences with the names that
            it exposes to Assist, and its sentence triggers.
        token_file: A file with its access token. Without it, that is taken from HASS_TOKEN.
        all_sentences: Take all of its sentences, and not only the short list for speech.
        wake: The wake phrases, which makes the other words their commands. With no corpus, they
            take the forms of `say`.
        false_wakes_per_hour: What each wake phrase's threshold is set for; 0.5 unless given.
        classic: Build the 1984 system, which has fixed zones and rejects nothing.
        method: How each word's takes are clustered: "cex", "cth" or "uwa".
        criterion: What that method optimises, such as "FB11+FB1inf" for CEX or "H1" for CTh.
        representative: What stands for a cluster: "mean", "minimean" or "minimax".
        templates: The most templates for each recorded word.
        size: The encoder: "small", "medium", "large", or "fast", which is as large and does less
            work. Without it, the one that hears best of those that fit.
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
    kept, picked = as_rom(zones) if zones else None, None if words is None else _listed(words)
    recordings = Recordings(corpus, unknown, picked, split, audio_channel)
    house = _house(home_assistant, token_file, all_sentences)
    texts = Texts(
        _listed(say),
        _listed(skip),
        _listed(grammar),
        _listed(wake),
        language,
        house,
        all_sentences,
        announce,
    )
    if corpus is None and picked:
        raise PopwordError("--word picks words of a corpus, and there is none")
    if corpus is None and not texts:
        raise PopwordError("give a corpus of recordings, words with --say, or a --grammar")
    config = BuildConfig(
        kept or Rom.load_starting(),
        false_wakes_per_hour=_checked_rate(texts.wake, false_wakes_per_hour),
        keep_zones=bool(kept),
        clustering=how,
        templates=templates,
        max_bytes=max_bytes,
        credit=credit,
        seed=seed,
        progress=progress,
    )
    if texts or size or config.start.spots:
        if classic or channel:
            raise PopwordError(
                "wake phrases and typed words use a shipped encoder, so the build can be neither "
                "classic nor through a simulated microphone"
            )
        return build_streaming(recordings, texts, config, size)
    if language:
        raise PopwordError("a language is for typed words: add --say")
    from popword.building.isolated.builder import build_isolated  # loads numba

    return build_isolated(recordings, config, classic, channel)
