"""Text to templates: the states of a phrase's sounds, as a layer that the engine runs."""

import numpy as np

from popword.building.streaming.text_network import Floats, States, TextNetwork
from popword.rom.causal_layers import LARGEST_BIAS, LARGEST_SHIFT, dense_bytes
from popword.rom.layers import ZERO
from popword.rom.phrases import ENDS_WORD, GROUP_STATES, STEPS_A_NAT, ZERO_GAIN, Phrase
from popword.text import features
from popword.text.features import ANY, SILENCE, STATES, Codes

_SOUNDS_A_PART = 3.5
_PAUSE_SHARES = 0.8, 0.8  # before the phrase, and after it


def scoring_layer(weights: Floats, biases: Floats, zero: int) -> bytes:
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
    return dense_bytes(whole.T, shifts, offsets)


def _parts(codes: Codes) -> tuple[int, ...]:
    """Words, with long ones cut up, and a word of one sound joined to the next."""
    parts, sounds = list[int](), 0
    for at, code in enumerate(codes):
        sounds += 1
        if (code & features.ENDS_WORD and sounds > 1) or at == len(codes) - 1:
            pieces = np.array_split(range(sounds), max(int(sounds / _SOUNDS_A_PART + 0.6), 1))
            parts += [STATES * len(each) for each in pieces]
            parts[-1] += ENDS_WORD * (at < len(codes) - 1)
            sounds = 0
    return tuple(parts)


def states_of(network: TextNetwork, codes: Codes) -> States:
    """Between those of a phrase amid other words, and those of one between pauses."""
    amid, alone = (network.states(features.in_context(codes, edge)) for edge in (ANY, SILENCE))
    shares = np.where(np.arange(len(amid.biases)) < STATES, *_PAUSE_SHARES).astype(np.float32)
    pairs = zip(vars(amid).values(), vars(alone).values(), strict=True)
    return States(*(first + ((second - first).T * shares).T for first, second in pairs))


def phrase_of(network: TextNetwork, codes: Codes, word: int) -> Phrase:
    """With no threshold yet."""
    states = states_of(network, codes)
    spare, groups = (0, -len(states.biases) % GROUP_STATES), -(-len(states.biases) // GROUP_STATES)
    weights, biases = np.pad(states.weights, (spare, (0, 0))), np.pad(states.biases, spare)
    own = zip(np.split(weights, groups), np.split(biases, groups), strict=True)
    layer = b"".join(scoring_layer(*each, ZERO_GAIN) for each in own)
    return Phrase(word, 0, _parts(codes), layer)
