"""The recipe's last stage: an encoder's verifiers, and the rules of its search and its decision."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, delayed

from popword.building.streaming.encoders import Encoder, files_of, load_encoder
from popword.building.streaming.text_network import TextNetwork
from popword.rom.format import Spotting
from popword.rom.image import StreamingRom
from popword.rom.phrases import ENROLLED_COMMAND, ENROLLED_WAKE, Rules
from popword.rom.shipped import EARLIER_ENCODERS, sentence_verifier_file
from popword.work import thread_count
from tools.encoder.examples import Examples, Lot
from tools.encoder.predecessors import with_predecessor
from tools.encoder.scenes import Stage
from tools.encoder.sentences import SentenceLot, any_sounds, owners_of
from tools.encoder.verifier import quantise_verifier, train_on_sentences, train_verifier

_CREDIT = (
    "Trained on LibriSpeech, speechocean762, Speech Commands, ESC-10, Freesound (CC BY), "
    "Common Voice, Rhasspy (CC0) and S. Patil's digits (MIT)."
)
_LOTS, _EPOCHS = 12, 5
_SENTENCE_LOTS, _SENTENCE_EPOCHS = 12, 10
_SPOTTING = Spotting(step_cost=10, opening_q4=40, staying_q4=29, hang_frames=55)


def with_rules(rom: StreamingRom, lag: int, pause: bytes) -> StreamingRom:
    """Until it has its own verifier, it has the package's, which serves any encoder fairly well."""
    return replace(
        rom,
        settings=replace(rom.settings, enrol_threshold=ENROLLED_WAKE, enrol_clash=ENROLLED_COMMAND),
        spotting=replace(_SPOTTING, lag=lag),
        credit=_CREDIT,
        rules=Rules(pause=pause),
        verifier=load_encoder("large").rom.verifier,
    )


def _make_lots(
    kind: type[Lot | SentenceLot],
    stage_of: Callable[[], Stage],
    encoder: Encoder,
    lots: Sequence[tuple[int, Path]],
    size: float,
) -> None:
    stage = stage_of()
    for seed, path in lots:
        kind(stage, encoder, seed, size).examples().save(path)
        print(f"Made {path.stem}", flush=True)


def _examples(
    kind: type[Lot | SentenceLot],
    lots: float,
    stage_of: Callable[[], Stage],
    encoder: Encoder,
    stem: Path,
) -> Examples:
    """Lots that an earlier run has made are kept."""
    names = (
        f"{stem.name}-{encoder.size}-{encoder.rom.fingerprint:08x}-{at}.npz"
        for at in range(max(round(lots), 1))
    )
    paths = list(map(stem.with_name, names))
    missing = [(at, path) for at, path in enumerate(paths) if not path.exists()]
    jobs, make = min(thread_count(), len(missing)), delayed(_make_lots)
    Parallel(jobs or 1)(
        make(kind, stage_of, encoder, missing[at::jobs], min(lots, 1)) for at in range(jobs)
    )
    return Examples.joined(list(map(Examples.load, paths)))


def ship_phrase_verifier(
    name: str, stage_of: Callable[[], Stage], work: Path, folder: Path, length: float
) -> None:
    """It goes into the encoder's ROM, whose fingerprint stays, so its enrolments still load."""
    rom_path, text_path = files_of(name, folder)
    rom = StreamingRom.load(rom_path)
    rom = with_rules(rom, rom.spotting.lag, rom.rules.pause)
    if name in EARLIER_ENCODERS:
        rom = with_predecessor(rom, load_encoder(EARLIER_ENCODERS[name]).rom, stage_of(), length)
    encoder = Encoder(name, rom, TextNetwork.load(text_path))
    phrases = _examples(Lot, _LOTS * length, stage_of, encoder, work / "examples")
    verifier = quantise_verifier(train_verifier(phrases, _EPOCHS), phrases)
    replace(rom, verifier=verifier).save(rom_path)


def ship_sentence_verifier(
    name: str, stage_of: Callable[[], Stage], work: Path, folder: Path, length: float
) -> None:
    """It lies beside the encoder's ROM."""
    encoder = load_encoder(name, folder)
    words = _examples(SentenceLot, _SENTENCE_LOTS * length, stage_of, encoder, work / "sentences")
    verifier = quantise_verifier(
        train_on_sentences(words, owners_of(words), _SENTENCE_EPOCHS), words
    )
    sentence_verifier_file(name, folder).write_bytes(verifier + any_sounds(encoder.text))
