from dataclasses import replace

import numpy as np
import pytest

from popword import Recognizer, Rom, load_corpus, matching, read_audio, spotting
from popword.building.estimates import hold_out
from popword.building.isolated import negatives, quantisation
from popword.building.isolated.bank import Bank, load_bank, word_marks
from popword.building.isolated.examples import Examples
from popword.building.isolated.feature_store import FeatureStore
from popword.building.isolated.front_ends import learned_front_end
from popword.building.isolated.loss import Loss
from popword.building.isolated.network import Layer, Network, run_plain
from popword.building.isolated.sampler import Kind, Sampler
from popword.building.isolated.templates import without_idle
from popword.corpus.takes import patterns_of, read_takes
from popword.rom import layers
from popword.rom.format import Settings
from popword.rom.shipped import DATA
from support import TRAIN, numeric_gradient

LABELS, OWNERS = np.array([0, 1, 2, -1, 1, -1]), np.array([0, 0, 1, 2, 2, 2])


def test_the_networks_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    shapes = (5, 15, 6), (3, 6, 4), (3, 4, 14)
    network = Network(
        [
            Layer(rng.normal(size=s), rng.normal(1, 0.2, s[2]), rng.normal(0, 0.3, s[2]))
            for s in shapes
        ]
    )
    frames, weights = rng.normal(size=(3, 30, 15)), rng.normal(size=(3, 30, 14))
    keep = (rng.random(10000) > 0.2) / 0.8
    network.forward(frames, keep)
    for values, gradient in zip(network.parameters, network.backward(weights.copy()), strict=True):
        expected, direction = numeric_gradient(
            lambda: (network.forward(frames, keep) * weights).sum(), values, rng
        )
        assert (gradient * direction).sum() == pytest.approx(expected, rel=1e-4)


def test_the_losss_gradients_match_finite_differences_along_the_engines_paths():
    rng, loss, settings = np.random.default_rng(1), Loss(reject_at=370), Settings()
    signs, templates = np.sign(rng.normal(size=(2, 6, 30, 14)))
    bits = matching.from_cells(signs > 0), matching.from_cells(templates > 0)
    i, j, weight = (
        matching.paths(*bits, list(np.ndindex(6, 6)), settings)
        .reshape(6, 6, 60, 3)
        .transpose(3, 0, 1, 2)
    )

    def along_paths():
        products = signs[np.arange(6)[:, None, None], i] * templates[np.arange(6)[:, None], j]
        return (weight * (14 - products.sum(axis=3)) / 2).sum(axis=2)

    fixed_costs = matching.distances(*bits, settings) - along_paths()
    *gradients, _ = loss.gradients(signs, templates, LABELS, OWNERS, settings, negligible=0)
    for values, gradient in zip((signs, templates), gradients, strict=True):
        expected, direction = numeric_gradient(
            lambda: loss.of(along_paths() + fixed_costs, LABELS, OWNERS)[0], values, rng
        )
        assert (gradient * direction).sum() == pytest.approx(expected, rel=1e-4)


@pytest.fixture(scope="module")
def takes():
    return read_takes(load_corpus(TRAIN), Recognizer(Rom.load_starting()))[0]


def test_zones_keep_their_bits_from_floats_to_bytes_and_back(takes):
    start, patterns = Rom.load_starting(), patterns_of(take.utterance for take in takes)
    inputs = quantisation.inputs_of(patterns)
    restored = quantisation.decode(start.zones, patterns)
    assert (
        np.mean(
            (run_plain(restored.folded(inputs), inputs)[-1] > 0)
            == matching.to_cells(matching.quantise(start, patterns))
        )
        > 0.99
    )
    network = Network.random(layers.INPUTS, quantisation.shape_with(30), np.random.default_rng(0))
    encoded = replace(start, zones=quantisation.encode(network, patterns))
    assert len(encoded.zones) == layers.size_of(quantisation.shape_with(30))
    assert (
        np.mean(
            (run_plain(network.folded(inputs), inputs)[-1] > 0)
            == matching.to_cells(matching.quantise(encoded, patterns))
        )
        > 0.99
    )


def test_whole_speakers_are_held_out_but_none_that_the_zones_have_heard(takes):
    labels = np.unique([take.clip.word for take in takes], return_inverse=True)[1]
    speakers = np.array([take.clip.speaker for take in takes])
    held, _ = hold_out(takes, labels, frozenset(), 0)
    assert held.any()
    assert set(speakers[held]).isdisjoint(speakers[~held])
    heard = frozenset([takes[np.flatnonzero(held)[0]].mark])
    again, _ = hold_out(takes, labels, heard, 0)
    assert speakers[held][0] not in speakers[again]
    nobody, description = hold_out(takes, labels, frozenset(take.mark for take in takes), 0)
    assert not nobody.any()
    assert not description


def test_words_made_up_to_reject_are_not_words_of_the_vocabulary(takes, rom):
    lights = [take for take in takes if take.clip.word.startswith("lights")]
    labels = np.array([take.clip.word == "lights on" for take in lights], int)
    examples = Examples(patterns_of(take.utterance for take in lights), labels, labels)
    batches = Sampler(examples, np.random.default_rng(0))

    def nearest(kind):
        bits = matching.quantise(rom, batches.draw_kinds(500, kind)[0])
        return matching.word_distances(rom, bits).min(axis=1)

    assert np.mean(nearest(Kind.SPLICED) <= np.median(nearest(Kind.WORD))) < 0.05


def test_every_word_with_two_speakers_is_held_out(takes):
    few = [t for t in takes if t.clip.word == "stop" or t.clip.speaker in ("m1", "f1")]
    labels = np.unique([take.clip.word for take in few], return_inverse=True)[1]
    for seed in range(8):
        held, _ = hold_out(few, labels, frozenset(), seed)
        assert set(labels[held]) == set(labels[~held]) == set(range(5))


def test_templates_that_win_nothing_are_dropped(takes, rom):
    labels = np.array([rom.words.index(t.clip.word) for t in takes if not t.clip.to_reject])
    bits = matching.quantise(rom, patterns_of(t.utterance for t in takes if not t.clip.to_reject))
    idle = rom.templates[0]._replace(packed=bytes(53))
    kept = without_idle(replace(rom, templates=(idle, *rom.templates)), bits, labels)
    assert idle not in kept.templates
    nearest = (matching.word_distances(each, bits).min(axis=1) for each in (kept, rom))
    assert np.array_equal(*nearest)


def test_the_bank_is_not_taught_as_a_reject_where_it_says_a_word_of_the_vocabulary():
    bank = load_bank()
    said = bank.words[bank.words[:, 2] == word_marks("little")[0], :2] // 2

    def overlaps(vocabulary):
        spans = negatives._sayings(bank, vocabulary, held=False)
        return ((spans[:, :1] <= said[:, 0]) & (spans[:, 1:] >= said[:, 1])).sum()

    assert overlaps(("little",)) == 0 < overlaps(("large",))


def test_the_bank_is_small_and_its_held_speakers_are_never_drawn():
    store = FeatureStore(load_bank(), np.ones(14, bool))
    assert (DATA / "bank.npz").stat().st_size <= 15_000_000
    assert learned_front_end().bands == Rom.load_starting().bands
    assert store.held.hours > 2
    drawn = store.speech.draw(100_000, np.random.default_rng(0))
    assert not store.bank.held[store.bank.ends.searchsorted(drawn, "right")].any()


def test_the_bank_is_what_its_command_makes_of_the_train_part(corpora):
    first = min(corpora.glob("speech/train/*"))
    levels = Bank.levels_of(spotting.energies(learned_front_end(), read_audio(first).samples))
    steps = np.abs(load_bank().levels[: load_bank().ends[0]].astype(int) - levels)
    assert np.mean(steps == 0) > 0.95 and np.mean(steps <= 1) > 0.999  # Opus decoders differ
