"""A ROM with wake phrases: its options, its size, and what to say of its phrases."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from popword.errors import CorpusError, PopwordError
from popword.rom.format import RECORD, SPOT_FRAME_RATE, Rom, Spotting
from popword.rom.marks import MARKS_KEPT, pack_marks
from popword.rom.names import spelled_as
from popword.scoring.evaluating import evaluate
from popword.training import calibration
from popword.training.calibration import Estimate
from popword.training.material.bank import CREDIT, Indices, load_bank
from popword.training.material.lessons import contained_words
from popword.training.material.phrases import MAX_REJECT_HOURS, read_own_rejects, read_phrases
from popword.training.material.tape import Tape
from popword.training.material.typed.takes import make_typed_takes, recorded_share
from popword.training.model.phones import SHAPES
from popword.training.model.spot_refine import SpotRecipe
from popword.training.orders import Made, Order
from popword.training.wake_learning import WakePlan, learn_to_spot

RATES = 0.01, 100
_MOST_TAKES = 20_000
_TEMPLATES = (3, 3), (3, 2), (2, 2), (2, 1), (1, 1)  # for a wake phrase, and for a command
_MOST_COMMAND_TEMPLATES = 40  # in all: each costs 64 bytes of RAM, and time while it is open
_STEPS = {"large": 3200, "small": 5000, None: 1500}  # to take about two minutes on two cores
_SHORT_SECONDS = 0.45
_COMMON_AN_HOUR = 0.5
# A speaker's takes then hit their enrolled ones nine times in ten, and other words seldom do.
_ENROLMENT = {"enrol_handicap": 40, "enrol_threshold": 127, "enrol_spread": 280, "enrol_clash": 160}


def checked_rate(
    phrases: Sequence[str], rate: float | None, kept: Rom | None, classic_or_simulated: bool
) -> float | None:
    """The false wakes an hour to aim at, or None if there is no wake phrase."""
    if kept and bool(kept.spotting) != bool(phrases):
        raise PopwordError("zones can be kept only if both ROMs have wake phrases, or neither has")
    if not phrases:
        if rate is not None:
            raise PopwordError("a rate of false wakes needs a wake phrase")
        return None
    if classic_or_simulated:
        raise PopwordError(
            "wake phrases are trained against the bank, so the build can be neither classic nor "
            "through a simulated microphone"
        )
    if rate is not None and not RATES[0] <= rate <= RATES[1]:
        raise PopwordError("false wakes an hour lie between {} and {}".format(*RATES))
    return rate


def wake_phrases_first(words: Sequence[str], phrases: Sequence[str]) -> tuple[tuple[str, ...], int]:
    wanted = {spelled_as(phrase, words) for phrase in phrases}
    if missing := sorted(wanted - set(words)):
        raise CorpusError(
            f"there are no recordings of the wake phrase {', '.join(missing)}; --say would type it"
        )
    return tuple(sorted(words, key=lambda word: word not in wanted)), len(wanted)


def _fit(bare: Rom, order: Order) -> tuple[str | None, list[int]]:
    """The size of the zones, and each word's templates. Larger zones do more than templates do."""
    wakes, commands = len(bare.wake_phrases), len(bare.words) - len(bare.wake_phrases)
    fixed = len(replace(bare, zones=b"").image)
    sizes: dict[str | None, int] = {name: shape.bytes for name, shape in SHAPES.items()}
    usual = [
        pair for pair in _TEMPLATES if pair[1] * commands <= max(_MOST_COMMAND_TEMPLATES, commands)
    ]
    for size, zone_bytes in ({None: len(bare.zones)} if order.keep_zones else sizes).items():
        for a_wake, a_command in [(order.templates, order.templates)] if order.templates else usual:
            counts = [a_wake] * wakes + [a_command] * commands
            needed = fixed + zone_bytes + RECORD.size * sum(counts)
            if needed <= (order.max_bytes or needed):
                return size, counts
    raise PopwordError(f"this ROM needs at least {needed} bytes, not {order.max_bytes}")


def _recipe(size: str | None, commands: bool, typed: bool) -> SpotRecipe:
    """Both commands and typed words make a step longer."""
    steps = round(_STEPS[size] * 0.75 ** (commands + typed))
    # The zones must stay near the real phones, or they learn what only spliced speech has.
    return SpotRecipe(steps, zone_rate=0.002, phone_weight=1.5) if typed else SpotRecipe(steps)


def _warnings(rom: Rom, tape: Tape, labels: Indices) -> list[str]:
    found, hours = [], tape.speech.hours + tape.held.hours
    for word, phrase in enumerate(rom.wake_phrases):
        seconds = np.median(np.diff(tape.takes[labels == word])) / SPOT_FRAME_RATE
        if seconds < _SHORT_SECONDS:
            found.append(
                f'"{phrase}" is short for a wake phrase, at {seconds:.2f} s, so it will often be '
                "missed. Three syllables or more do better"
            )
        if (said := len(tape.bank.occurrences(phrase))) > _COMMON_AN_HOUR * hours:
            found.append(
                f'"{phrase}" is common: the bank\'s {hours:.0f} hours of English say it {said} '
                "times. Each time would wake the device, on top of the false wakes"
            )
    found += [
        f'"{rom.words[whole]}" contains "{rom.words[part]}", which may be heard in its place'
        for whole, part in np.argwhere(contained_words(rom.words))
    ]
    return found


def make_spotter(order: Order, wake_count: int, false_wakes_per_hour: float) -> Made:
    start, progress = order.start, order.progress
    share = max(_MOST_TAKES // len(start.words), 1)
    chosen = [np.flatnonzero(order.labels == word) for word in range(len(start.words))]
    used = np.concatenate([each[:: max(len(each) - 1, 0) // share + 1] for each in chosen])
    takes, labels = [order.takes[index] for index in used], order.labels[used]
    rejects = read_own_rejects(order.to_reject, start, progress)
    marks = pack_marks((take.mark for take in takes), MARKS_KEPT // 2)
    start = replace(
        start,
        settings=start.settings if order.keep_zones else replace(start.settings, **_ENROLMENT),
        spotting=replace(start.spotting or Spotting(), wake_count=wake_count, sensitivities=()),
        credit=" ".join(filter(None, [order.credit, start.credit if order.keep_zones else CREDIT])),
        training_marks=marks + pack_marks(rejects.marks, MARKS_KEPT // 4),
    )
    size, counts = _fit(start, order)
    bare = Rom(start.bands, start.settings)
    heard_bands = np.array([band.gain > 0 for band in start.bands])
    typed = make_typed_takes(order.script, start, order.seed, progress)
    phrases = read_phrases(takes, bare, progress) + typed.phrases
    tape = Tape(load_bank(), phrases, rejects.speech, rejects.noise, heard_bands)
    held, held_out = calibration.hold_out(takes, labels, frozenset(), order.seed)
    recorded = np.bincount(labels, minlength=len(start.words))
    odds = recorded_share(recorded) / (1 - recorded_share(recorded)) / recorded.clip(1)
    labels, weights = np.r_[labels, typed.labels], np.r_[odds[labels], typed.weights]
    recipe = _recipe(size, wake_count < len(start.words), bool(typed.phrases))
    plan = WakePlan(start, size, counts, recipe, false_wakes_per_hour, order.clustering, order.seed)
    rom, twin = learn_to_spot(
        plan, tape, labels, weights, np.pad(held, (0, len(typed.labels))), progress
    )

    estimate, warnings = None, _warnings(rom, tape, labels)
    if twin:
        estimate = Estimate(evaluate(twin, [take.clip for take in compress(takes, held)]), held_out)
    if rejects.left_out:
        warnings.append(f"only {MAX_REJECT_HOURS} hours of the recordings to reject were used")
    return Made(rom, estimate, None, rejects.unusable, warnings)
