"""A phrase's own term, which recordings add to the verifier's distance.

It is linear in each sound's row and in each state's mean embedding, and is fitted by logistic
regression: the word's takes against the nearest places in other audio.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from popword.building.streaming.augmentation import Change, Heard
from popword.building.streaming.negatives import OWN
from popword.building.streaming.places import Places
from popword.building.streaming.text_network import Floats
from popword.rom.causal_layers import LARGEST_SHIFT, dense_bytes
from popword.rom.layers import ZERO
from popword.rom.phrases import EVEN_DISTANCE, STEPS_A_NAT, Phrase
from popword.runtime.examining import ROW_INPUTS, Examiner, Findings, logits_of
from popword.runtime.recognizer import Recognizer
from popword.runtime.replaying import Rows
from popword.spotting import FAR

_SPREAD = np.float32(24)  # of an input
_NEAREST = 4000  # places of the bank; farther ones cannot come near a threshold
_PENALTY = 100.0
_MOST_A_SPEAKER = 10  # takes' worth, since more of one voice tell little of other voices
_PART_WEIGHT, _OWN_WEIGHT = 0.3, 8.0  # where a take and a place of the bank have 1
_RIVAL_WEIGHT = 4.0  # of another word's take, since a wrong command is worse than none
_BIAS_INPUT = 20  # so that the bias is held to 0 less firmly than a weight
_STEPS = 60


@dataclass(frozen=True)
class _Examples:
    """`halves` is 0 or 1 for a place in the bank, and -1 for any other."""

    inputs: NDArray[np.uint8]
    logits: Floats
    weights: Floats
    said: NDArray[np.bool_]
    halves: NDArray[np.int64]

    @classmethod
    def of(
        cls,
        examiner: Examiner,
        rows: Rows,
        found: Findings,
        weights: NDArray[np.floating] | float,
        said: bool = False,
        half: NDArray[np.int64] | int = -1,
    ) -> "_Examples":
        inputs = examiner.measure(rows, found)[1]
        logits = logits_of(found)
        labels = (np.full(len(found), each) for each in (np.float32(weights), said, half))
        return cls(inputs.reshape(len(found), np.prod(inputs.shape[1:])), logits, *labels)


def _in_copies(examiner: Examiner, heard: Heard) -> tuple[Findings, NDArray[np.int64]]:
    """The nearest finding in each copy that has any, and those copies' numbers."""
    found = examiner.findings(heard.rows)
    middles = found["end"].astype(np.int64) - found["frames"] // 2
    copies = (heard.spans[:, 0].searchsorted(middles, "right") - 1).clip(0)
    within = np.flatnonzero(
        (middles >= heard.spans[copies, 0]) & (middles < heard.spans[copies, 1])
    )
    order = within[np.lexsort((found["distance"][within], copies[within]))]
    nearest = order[np.diff(copies[order], prepend=-1) > 0]
    return found[nearest], copies[nearest]


def _from_takes(
    examiner: Examiner, word: int, wake: bool, heard: Heard, speakers: Sequence[str]
) -> list[_Examples]:
    """The word's own copies, and whatever else among the copies is like it."""
    found, copies = _in_copies(examiner, heard)
    own = heard.saying(word)
    _, voices, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    each_take = (
        np.minimum(_MOST_A_SPEAKER / counts, 1)[voices]
        if len(counts) > 1 or "" not in speakers
        else np.ones(len(speakers))
    )
    share = len(speakers) / max(own.sum(), 1)
    said, part = own[copies], (heard.words == word) & (heard.changes == Change.PART)
    against = np.where(part, _PART_WEIGHT, 1 if wake else _RIVAL_WEIGHT)
    return [
        _Examples.of(
            examiner, heard.rows, found[said], share * each_take[heard.takes[copies[said]]], True
        ),
        _Examples.of(
            examiner,
            heard.rows,
            found[~said],
            share * against[copies[~said]],
        ),
    ]


def _nearest(
    examiner: Examiner, places: Sequence[Places], has_takes: bool
) -> Iterator[tuple[_Examples, Findings, NDArray[np.intp]]]:
    """For each piece of audio: its examples, its findings, and which of them those are.

    With no takes to hold it up, a term learns only from the user's own audio, and not the bank.
    """
    every = np.sort(np.concatenate([own["distance"] for each in places for own in each.findings]))
    limit = every[_NEAREST] if len(every) > _NEAREST else FAR
    for each in places:
        for rows, found in zip(each.audio.pieces, each.findings, strict=True):
            own = each.audio.kind == OWN
            which = np.flatnonzero(found["distance"] < (FAR if own else limit))
            half = -1 if own else 2 * found["end"][which].astype(np.int64) // (len(rows) + 1)
            weight = _OWN_WEIGHT if own else float(has_takes)
            yield _Examples.of(examiner, rows, found[which], weight, half=half), found, which


def _centred(examples: _Examples, sounds: int, typical: Floats | None) -> tuple[Floats, Floats]:
    """What a usual take gives, and the inputs' distances from that, with one more for the bias."""
    has_takes = examples.said.any()
    centre = examples.inputs[examples.said | ~has_takes].mean(axis=0, dtype=np.float32)
    if typical is not None:
        centre.reshape(sounds, -1)[:, ROW_INPUTS:] = typical.reshape(sounds, -1)
    inputs = (examples.inputs - centre) / _SPREAD
    if not has_takes:  # nothing then tells what a take's rows are like
        inputs.reshape(len(inputs), sounds, -1)[..., :ROW_INPUTS] = 0
    return centre, np.pad(inputs, ((0, 0), (0, 1)), constant_values=_BIAS_INPUT * has_takes)


def _fitted(inputs: Floats, examples: _Examples, kept: NDArray[np.bool_]) -> Floats:
    """A weight for each input, in nats."""
    signs = np.where(examples.said, np.float32(-1), np.float32(1))[kept]
    inputs, logits, weights = inputs[kept], examples.logits[kept], examples.weights[kept]

    def loss(values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        margins = signs * (logits + inputs @ values.astype(np.float32))
        cost = weights @ np.logaddexp(0, margins) + _PENALTY / 2 * values @ values
        return float(cost), weights * signs * expit(margins) @ inputs + _PENALTY * values

    start, options = np.zeros(inputs.shape[1]), {"maxiter": _STEPS}
    return minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x.astype(np.float32)


def _packed(weights: Floats, centre: Floats) -> bytes:
    """As a unit of the engine's, which adds to a distance."""
    steps = -STEPS_A_NAT * weights[:-1] / _SPREAD
    shift = int(np.clip(np.log2(127.49 / max(np.abs(steps).max(), 1e-9)), 0, LARGEST_SHIFT))
    whole = np.rint(steps * 2**shift).clip(-127, 127)
    bias = -STEPS_A_NAT * _BIAS_INPUT * weights[-1] - whole @ (centre - ZERO) / 2**shift
    return dense_bytes(whole[:, None], np.array([shift]), np.array([round(bias + 0.5)]))


def with_term(
    recognizer: Recognizer,
    phrase: Phrase,
    places: Sequence[Places],
    heard: Heard | None,
    speakers: Sequence[str],
    typical: Floats | None,
) -> tuple[Phrase, list[Places]]:
    """The phrase with its term, and its `places` with the distances to set a threshold by.

    `speakers` are those of the word's takes in `heard`. A typed phrase has its states' `typical`
    embeddings, at which the term is 0, so that it still serves the voices that were not recorded.

    A fit flatters the places that it was given. So each half of the bank is judged by a term that
    was fitted without it, and the phrase gets the mean of the two.
    """
    wake = phrase.word < len(recognizer.rom.wake_phrases)
    examiner = Examiner(recognizer, phrase, wake)
    takes = _from_takes(examiner, phrase.word, wake, heard, speakers) if heard and speakers else []
    has_takes = bool(takes and len(takes[0].said))
    places = [Places(each.audio, [own.copy() for own in each.findings]) for each in places]
    near = list(_nearest(examiner, places, has_takes))
    parts = (vars(each).values() for each in (*takes, *(own for own, _, _ in near)))
    examples = _Examples(*map(np.concatenate, zip(*parts, strict=True)))
    if not examples.weights.any() or not (has_takes or typical is not None):
        return phrase, places
    centre, inputs = _centred(examples, len(phrase.sounds), typical)
    kept = ((examples.halves != half) & (examples.weights > 0) for half in (0, 1))
    fits = [_fitted(inputs, examples, each) for each in kept]
    terms = np.stack([*fits, np.mean(fits, axis=0)], axis=1)
    logits = examples.logits + (inputs @ terms)[np.arange(len(inputs)), examples.halves]
    distances = np.rint(EVEN_DISTANCE - STEPS_A_NAT * logits).clip(0, FAR)
    first = sum(len(each.said) for each in takes)
    for _, found, which in near:
        found["distance"][which] = distances[first : (first := first + len(which))]
    return phrase._replace(term=_packed(terms[:, -1], centre)), places
