"""Text to templates: the states of a phrase's sounds, as a layer that the engine runs."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from popword.building.streaming.text_network import Floats, States, TextNetwork
from popword.rom.causal_layers import LARGEST_BIAS, LARGEST_SHIFT, dense_bytes
from popword.rom.layers import ZERO
from popword.rom.phrases import ENDS_WORD, GROUP_STATES, STEPS_A_NAT, ZERO_GAIN, Phrase
from popword.text import features
from popword.text.features import SILENCE, STATES, Codes

Whole = NDArray[np.int64]


def _scoring_units(weights: Floats, biases: Floats, zero: int) -> tuple[Whole, Whole, Whole]:
    """A unit for each row, which gives `zero` plus its score in steps."""
    steps = STEPS_A_NAT * weights
    shifts = (
        np.log2(127.49 / np.abs(steps).max(axis=1).clip(1e-6)).astype(int).clip(0, LARGEST_SHIFT)
    )
    whole = np.rint(steps * 2.0 ** shifts[:, None]).clip(-127, 127)
    # An embedding lies around ZERO, so that is where rounding the weights must change nothing.
    errors = ZERO * (steps - whole / 2.0 ** shifts[:, None]).sum(axis=1)
    offsets = np.rint(STEPS_A_NAT * biases + errors + zero + 0.5).astype(int)
    if np.abs(offsets).max() > LARGEST_BIAS:
        raise OverflowError("a state's bias does not fit its layer")
    return whole.astype(int), shifts, offsets


def scoring_layer(weights: Floats, biases: Floats, zero: int) -> bytes:
    whole, shifts, offsets = _scoring_units(weights, biases, zero)
    return dense_bytes(whole.T, shifts, offsets)


def _sounds(codes: Codes) -> tuple[int, ...]:
    gaps = (codes & features.ENDS_WORD > 0) & (np.arange(len(codes)) < len(codes) - 1)
    return tuple((STATES + ENDS_WORD * gaps).tolist())


def states_of(network: TextNetwork, codes: Codes, wake: bool = True) -> States:
    """With a pause at each end. That hears more even in a sentence, as other talk fits worse."""
    fluent = features.in_context(features.broad(codes), SILENCE)
    if wake:
        return network.states(fluent)
    halting = fluent.copy()  # in a command, people may or may not pause between the words
    halting[codes & features.STARTS_WORD > 0, 0] = SILENCE
    halting[codes & features.ENDS_WORD > 0, 2] = SILENCE
    both = zip(*(vars(network.states(each)).values() for each in (fluent, halting)), strict=True)
    return States(*((first + second) / 2 for first, second in both))


def phrase_of(network: TextNetwork, codes: Codes, word: int, wake: bool) -> Phrase:
    """With no threshold yet."""
    states = states_of(network, codes, wake)
    return phrase_from(states.weights, states.biases, _sounds(codes), word)


def layers_of(weights: Floats, biases: Floats) -> bytes:
    """A scoring layer for each group of states."""
    spare = 0, -len(biases) % GROUP_STATES
    units = _scoring_units(np.pad(weights, (spare, (0, 0))), np.pad(biases, spare), ZERO_GAIN)
    groups = zip(*(each.reshape(-1, GROUP_STATES, *each.shape[1:]) for each in units), strict=True)
    return b"".join(dense_bytes(whole.T, shifts, offsets) for whole, shifts, offsets in groups)


def phrase_from(weights: Floats, biases: Floats, sounds: Iterable[int], word: int) -> Phrase:
    return Phrase(word, 0, tuple(map(int, sounds)), layers_of(weights, biases))
