from dataclasses import replace

import numpy as np
import pytest

from popword import PopwordError, Rom, build, read_audio, spotting, write_wav
from popword.rom.causal_layers import Shape
from popword.rom.format import DATA, Spotting, pack_bits
from popword.training import wake_building, wake_learning
from popword.training.material.bank import Bank, load_bank
from popword.training.material.lessons import Lesson, Lessons, Syllabus, contained_words
from popword.training.material.tape import Phrase, Tape
from popword.training.material.windows import Windows
from popword.training.model.causal import CausalNetwork, Pass
from popword.training.model.causal_quantisation import encode
from popword.training.model.front_ends import learned_front_end
from popword.training.model.loss import Loss
from popword.training.model.phones import StartingZones, phone_gradients
from popword.training.model.spot_loss import SpotLoss, _best_ends, _codes_of
from popword.training.wake_thresholds import threshold_for
from support import ROM, TRAIN, WAKE_ROM, chatter, copy_takes, numeric_gradient, pcm, popword, say


def assert_gradient(gradient, function, values, rng):
    expected, direction = numeric_gradient(function, values, rng)
    assert (gradient * direction).sum() == pytest.approx(expected, rel=1e-4)
    assert expected


def test_the_causal_networks_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    start = CausalNetwork.random(Shape(8, (1, 3)), rng)
    norms = start.norms + rng.normal(0, 0.2, len(start.norms))
    network = CausalNetwork(start.shape, start.weights.astype(float), norms)
    inputs, weights = rng.integers(100, size=(48, 15)).astype(np.uint8), rng.normal(size=(48, 16))
    (run := Pass(network)).forward(inputs)
    gradients = run.backward(weights.copy())
    for name in "weights", "norms":
        values, gradient = getattr(network, name), getattr(gradients, name)
        assert_gradient(gradient, lambda: (run.forward(inputs) * weights).sum(), values, rng)


def test_the_phone_losss_gradients_match_finite_differences():
    rng = np.random.default_rng(1)
    signs, head = rng.normal(size=(20, 14)), rng.normal(0, 0.3, (15, 120))
    phones = rng.integers(-1, 5, 20).astype(np.int8)
    for values, gradient in zip(
        (signs, head), phone_gradients(signs, phones, head)[1:], strict=True
    ):
        assert_gradient(gradient, lambda: phone_gradients(signs, phones, head)[0], values, rng)


def test_the_spotting_losss_gradients_match_finite_differences_along_the_engines_paths():
    rng, loss = np.random.default_rng(2), SpotLoss(Loss(190, 7, 12, 8, 3), Loss(190, 8, 10, 0, 3))
    labels, owners = np.array([-1, 0, 1, 2]), np.array([0, 0, 1, 2])
    signs, templates = np.sign(rng.normal(size=(240, 14))), np.sign(rng.normal(size=(4, 30, 14)))
    packed = b"".join(pack_bits(_codes_of(each), pace) for pace, each in enumerate(templates))
    bounds, settings, codes = np.arange(5) * 60, Spotting(wake_count=1), _codes_of(signs)
    by_frame = spotting.distances(codes, packed, 1)
    ends = _best_ends(by_frame, bounds, labels, owners, settings.lag)
    paths = spotting.paths(codes, packed, np.c_[np.tile(range(4), 4), ends.flat], 1).reshape(
        4, 4, 30
    )

    def along_paths():
        return (14 - (signs[paths] * templates).sum(axis=3)).sum(axis=2) / 2

    steps = by_frame[range(4), ends] - along_paths()
    assert (steps >= 0).all()
    lesson = Lesson(Windows(None, None, bounds), labels, np.zeros((4, 3), bool))
    _, *gradients = loss.gradients(signs, templates, packed, owners, lesson, settings, negligible=0)
    for values, gradient in zip((signs, templates), gradients, strict=True):
        assert_gradient(
            gradient, lambda: loss.of(along_paths() + steps, labels, owners, 1)[0], values, rng
        )


@pytest.fixture(scope="module")
def tape():
    return Tape(
        load_bank(), [Phrase(spotting.energies(learned_front_end(), say("stop")), 12, 40)] * 2
    )


@pytest.mark.parametrize("size", ["large", "small"])
def test_the_engines_zones_give_the_float_networks_bits(tape, size):
    network, inputs = StartingZones.load(size).network, spotting.normalise(tape.energies(0, 8000))
    rom = replace(learned_front_end(), zones=encode(network, inputs), spotting=Spotting())
    codes = spotting.codes(rom, inputs)
    assert (codes == spotting.codes(rom, inputs, portable=True)).all()
    assert np.bitwise_count(codes ^ _codes_of(Pass(network).forward(inputs))).mean() < 0.06 * 14


def test_the_bank_is_small_and_its_held_speakers_are_never_drawn(tape):
    assert (DATA / "bank.npz").stat().st_size <= 15_000_000
    assert learned_front_end().bands == Rom.load_starting().bands
    assert tape.held.hours > 2
    drawn = tape.speech.draw(100_000, np.random.default_rng(0))
    assert not tape.bank.held[tape.bank.ends.searchsorted(drawn, "right")].any()


def test_the_bank_is_what_its_command_makes_of_the_train_part(corpora):
    first = min(corpora.glob("speech/train/*"))
    levels = Bank.levels_of(spotting.energies(learned_front_end(), read_audio(first).samples))
    steps = np.abs(load_bank().levels[: load_bank().ends[0]].astype(int) - levels)
    assert np.mean(steps == 0) > 0.95 and np.mean(steps <= 1) > 0.999  # Opus decoders differ


def test_a_word_that_the_bank_says_is_not_taught_as_a_reject(tape):
    syllabus = Syllabus(tape, ["Little", "lamp post"], 1, np.arange(2), np.ones(2))
    syllabus.near_misses = tape.bank.occurrences("little")
    assert len(syllabus.near_misses) > 50
    assert (
        Lessons(syllabus, np.random.default_rng(0)).draw().spared[:8].tolist()
        == [[True, False]] * 8
    )
    assert contained_words(["lights", "lights on", "on and"]).tolist() == [
        [False, False, False],
        [True, False, False],
        [False, False, False],
    ]


@pytest.mark.parametrize("events", [0.2, 2, 50])
def test_the_tail_fit_finds_the_rate_asked_for(events):
    """Of dips whose number below d is 1000 exp((d - 160) / 5)."""
    rng = np.random.default_rng(0)
    draws = (np.sort(np.ceil(160 - rng.exponential(5, 1000))).astype(int) for _ in range(200))
    passed = 1000 * np.exp((np.array([threshold_for(each, events) for each in draws]) - 160) / 5)
    assert 0.7 * events < np.median(passed) < 1.2 * events


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(wake_building, "_STEPS", dict.fromkeys(wake_building._STEPS, 60))
    monkeypatch.setattr(wake_learning, "_ROUNDS", 2)
    monkeypatch.setattr(wake_learning, "_TWIN_ROUNDS", 1)


def test_a_build_fits_its_size_warns_and_does_not_depend_on_the_cores(brief, tmp_path, monkeypatch):
    copy_takes(tmp_path / "takes", ["stop", "dimmer"], "*")
    (tmp_path / "takes/stop").rename(tmp_path / "takes/the")
    write_wav(tmp_path / "tv.wav", pcm(*[chatter(2)] * 70))
    options = {"unknown": tmp_path / "tv.wav", "wake": "The", "max_bytes": 12000}
    built = build(tmp_path / "takes", **options)
    assert built.rom.words == ("the", "dimmer")
    assert 11000 < len(built.rom.image) <= 12000
    assert any("is common" in each for each in built.warnings)
    assert "CC BY" in built.rom.credit
    monkeypatch.setenv("POPWORD_THREADS", "1")
    strict = build(tmp_path / "takes", **options, false_wakes_per_hour=0.05).rom
    assert (strict.zones, strict.template_bits.tolist()) == (
        built.rom.zones,
        built.rom.template_bits.tolist(),
    )
    assert strict.templates[0].threshold < built.rom.templates[0].threshold


def test_kept_zones_keep_the_fingerprint(brief, tmp_path):
    rom = build(copy_takes(tmp_path), wake=["lights on"], zones=WAKE_ROM).rom
    assert (rom.fingerprint, rom.wake_phrases) == (Rom.load(WAKE_ROM).fingerprint, ("lights on",))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"wake": ["hey"]}, "no recordings of the wake phrase hey"),
        ({"wake": ["stop"], "max_bytes": 9000}, "at least 11"),
        ({"wake": ["stop"], "classic": True}, "classic"),
        ({"wake": ["stop"], "zones": ROM}, "both ROMs"),
        ({"zones": WAKE_ROM}, "both ROMs"),
        ({"false_wakes_per_hour": 2}, "needs a wake phrase"),
        ({"wake": ["stop"], "false_wakes_per_hour": float("nan")}, "between"),
    ],
)
def test_bad_options_are_refused_before_training(options, cause):
    with pytest.raises(PopwordError, match=cause):
        build(TRAIN, **options)


def test_the_command_passes_its_options_on(tmp_path):
    arguments = TRAIN, "-o", tmp_path / "a.rom", "--wake", "stop", "--false-wakes-per-hour", 0
    assert "between" in popword("build", *arguments, status=1).stderr
