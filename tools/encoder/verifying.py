"""The recipe's last stage: an encoder's verifier, and the rules of its search and its decision."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from joblib import Parallel, delayed

from popword import Rom
from popword.building.streaming.encoders import Encoder, files_of, load_encoder
from popword.building.streaming.text_network import TextNetwork
from popword.rom.format import Spotting
from popword.rom.phrases import ENROLLED_COMMAND, ENROLLED_WAKE, Rules
from popword.work import thread_count
from tools.encoder.examples import Examples, Lot
from tools.encoder.scenes import Stage
from tools.encoder.verifier import quantise_verifier, train_verifier

_LOTS, _EPOCHS = 12, 5
_SPOTTING = Spotting(step_cost=10, opening_q4=40, staying_q4=29, hang_frames=55)


def with_rules(rom: Rom, name: str, lag: int, pause: bytes) -> Rom:
    """Until it has its own verifier, it has the package's, which serves any encoder fairly well."""
    return replace(
        rom,
        settings=replace(rom.settings, enrol_threshold=ENROLLED_WAKE, enrol_clash=ENROLLED_COMMAND),
        spotting=replace(_SPOTTING, lag=lag),
        rules=Rules(pause=pause),
        verifier=load_encoder(name).rom.verifier,
    )


def _make_lots(
    stage_of: Callable[[], Stage], encoder: Encoder, lots: Sequence[tuple[int, Path]], size: float
) -> None:
    stage = stage_of()
    for seed, path in lots:
        Lot(stage, encoder, seed, size).examples().save(path)
        print(f"Made {path.stem}", flush=True)


def ship_verifier(
    name: str, stage_of: Callable[[], Stage], work: Path, folder: Path, length: float
) -> None:
    """Into the encoder's ROM in `folder`. Its fingerprint stays, so its enrolments still load."""
    rom_path, text_path = files_of(name, folder)
    rom = Rom.load(rom_path)
    assert rom.spotting and rom.rules
    rom = with_rules(rom, name, rom.spotting.lag, rom.rules.pause)
    count = max(round(_LOTS * length), 1)
    paths = [work / f"examples-{name}-{rom.fingerprint:08x}-{at}.npz" for at in range(count)]
    missing = [(at, path) for at, path in enumerate(paths) if not path.exists()]
    jobs, encoder = (
        min(thread_count(), len(missing)),
        Encoder(name, rom, TextNetwork.load(text_path)),
    )
    size = min(_LOTS * length, 1)
    Parallel(jobs or 1)(
        delayed(_make_lots)(stage_of, encoder, missing[at::jobs], size) for at in range(jobs)
    )
    examples = Examples.joined(list(map(Examples.load, paths)))
    replace(rom, verifier=quantise_verifier(train_verifier(examples, _EPOCHS), examples)).save(
        rom_path
    )
