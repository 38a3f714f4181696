"""Takes of any word, spliced from the bank's phones. At 14 bands the joins hardly show."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from popword.rom.format import BANDS
from popword.text.sounds import PHONE_NAMES, VOWELS, Sound
from popword.training.material.bank import PHONES, STEPS_AN_OCTAVE, Bank, Indices
from popword.training.material.tape import Floats, Phrase

SILENCE = PHONE_NAMES.index("SIL")
_CANDIDATES = 15
# Costs of a piece. Real voices were heard best when chance played this large a part.
_OTHER_SPEAKER, _CHANCE, _JOIN_A_DB = 2.0, 2.5, 0.12
_LENGTH_SPREAD = 0.28
_PAUSES = 0.3  # the share of word boundaries that get a short one
_ROOM_FRAMES, _MARGIN_FRAMES = 10, 2
# Neighbours in one group colour a phone in much the same way.
_ALIKE = (
    "P B M F V W|T D N S Z TH DH|K G NG|CH JH SH ZH Y|R ER|L W OW|IY IH EY Y|EH AE AH IH|"
    "AA AO AH AY AW|UW UH OW AO OY|M N NG|P T K|S SH F TH|B D G DH|SIL HH"
)


def _unlikeness() -> Floats:
    """Of a piece's neighbour, in the column, to the wanted one."""
    table = np.ones((PHONES, PHONES), np.float32)
    vowel = np.isin(np.arange(PHONES), list(VOWELS))
    table[np.ix_(vowel, vowel)] = 0.8
    for group in _ALIKE.split("|"):
        members = list(map(PHONE_NAMES.index, group.split()))
        table[np.ix_(members, members)] = 0.5
    table[SILENCE] *= 1.5
    np.fill_diagonal(table, 0)
    return table


class _Pieces(NamedTuple):
    """The bank's phones, sorted by which they are. Times are in frames of 10 ms."""

    starts: Indices
    ends: Indices
    speakers: Indices
    before: Indices
    after: Indices
    log_lengths: Floats
    edges: Floats  # the first and the last frame, less the speaker's mean


@njit(cache=True, nogil=True, fastmath=True)
def _candidates(
    pieces: _Pieces,
    first: int,
    end: int,
    before: Floats,
    after: Floats,
    log_length: float,
    speaker: int,
    chance: Floats,
) -> tuple[Indices, Floats]:
    """The pieces that suit one place best, and their costs."""
    chosen, costs, worst = np.full(_CANDIDATES, first), np.full(_CANDIDATES, 99, np.float32), 0
    for at in range(first, end):
        short = log_length - pieces.log_lengths[at]
        cost = before[pieces.before[at]] + after[pieces.after[at]] + max(short, -0.5 * short)
        cost += chance[at - first] + _OTHER_SPEAKER * (pieces.speakers[at] != speaker)
        if cost < costs[worst]:
            chosen[worst], costs[worst] = at, cost
            worst = int(costs.argmax())
    return chosen, costs


@njit(cache=True, nogil=True, fastmath=True)
def _smoothest(pieces: _Pieces, chosen: Indices, costs: Floats) -> Indices:
    """One of each place's candidates, by Viterbi. Pieces that were neighbours join for nothing."""
    came_from = np.zeros(chosen.shape, np.int64)
    for place in range(1, len(chosen)):
        for this, piece in enumerate(chosen[place]):
            totals = costs[place - 1].copy()
            for last, earlier in enumerate(chosen[place - 1]):
                if pieces.ends[earlier] != pieces.starts[piece]:
                    for band in range(BANDS):
                        jump = abs(pieces.edges[earlier, 1, band] - pieces.edges[piece, 0, band])
                        totals[last] += _JOIN_A_DB * jump / BANDS
            came_from[place, this] = totals.argmin()
            costs[place, this] += totals.min()
    path, this = np.empty(len(chosen), np.int64), int(costs[-1].argmin())
    for place in range(len(chosen) - 1, -1, -1):
        path[place], this = chosen[place, this], came_from[place, this]
    return path


def _usual_length(sound: Sound) -> float:
    name = PHONE_NAMES[sound.phones[0]]
    if sound.phones[0] not in VOWELS:
        return 9.5 if name in ("S", "SH", "F", "TH", "CH", "P", "T", "K") else 6.5
    long = name in ("AY", "AW", "OY", "OW", "EY", "AE", "AO", "AA")
    return (12.5 if sound.stressed else 8) * (1.25 if long else 1)


def _usual_lengths(sounds: tuple[Sound, ...]) -> Floats:
    """In frames of 10 ms. A short word is said more slowly, and any word's last syllable is."""
    lengths = np.array([_usual_length(each) * each.length for each in sounds], np.float32)
    lengths[max(at for at, each in enumerate(sounds) if each.phones[0] in VOWELS) :] *= 1.55
    return lengths * np.float32(0.92 + 0.5 / len(sounds))


class Splicer:
    """Uses only the speakers whom the bank holds out, or only the others."""

    def __init__(self, bank: Bank, rng: np.random.Generator, held: bool = False) -> None:
        self._levels, self._unlike = bank.levels, _unlikeness()
        starts, ends, phones = bank.phones.T
        speakers, joined = bank.ends.searchsorted(starts // 2, "right"), starts[1:] == ends[:-1]
        before = np.r_[SILENCE, np.where(joined, phones[:-1], SILENCE)]
        after = np.r_[np.where(joined, phones[1:], SILENCE), SILENCE]
        usable = (bank.held[speakers] == held) & (phones != SILENCE) & (ends - starts < 45)
        middles = bank.levels[(starts + ends)[usable] // 4].astype(np.float32)
        counts = np.bincount(speakers[usable], minlength=len(bank.ends))
        self._voices = np.zeros((len(counts), BANDS), np.float32)
        np.add.at(self._voices, speakers[usable], middles / counts[speakers[usable], None])
        self._shares = (
            counts**1.5 / (counts**1.5).sum()
        )  # most often those with most to choose from

        order = np.flatnonzero(usable)[np.argsort(phones[usable], kind="stable")]
        edges = (
            bank.levels[np.c_[starts, ends - 1][order] // 2] - self._voices[speakers[order], None]
        )
        lengths = np.log(ends - starts, dtype=np.float32)[order]
        neighbours = before[order], after[order]
        self._pieces = _Pieces(
            starts[order], ends[order], speakers[order], *neighbours, lengths, edges
        )
        self._bounds = phones[order].searchsorted(np.arange(PHONES + 1))
        self._chance = rng.uniform(0, _CHANCE, 2 * len(order)).astype(np.float32)
        self._words = self._words_in(bank)

    @staticmethod
    def _words_in(bank: Bank) -> list[tuple[int, ...]]:
        """The phones of each word that the bank says."""
        spans = bank.words[np.unique(bank.words[:, 2], return_index=True)[1], :2]
        bounds = bank.phones[:, 0].searchsorted(spans)
        words = {tuple(bank.phones[first:end, 2].tolist()) for first, end in bounds}
        return sorted(each for each in words if SILENCE not in each and VOWELS & set(each))

    def other_word(self, length: int, rng: np.random.Generator) -> tuple[Sound, ...]:
        """One or more words of the bank, with about so many sounds."""
        phones: tuple[int, ...] = ()
        while len(phones) < max(length - 1, 1):
            word = self._words[rng.integers(len(self._words))]
            phones += word if len(phones) + len(word) <= length + 1 else ()
        vowels = [at for at, phone in enumerate(phones) if phone in VOWELS]
        return tuple(Sound((phone,), at in vowels[::2]) for at, phone in enumerate(phones))

    def _choose(
        self, sounds: tuple[Sound, ...], lengths: Floats, speaker: int, rng: np.random.Generator
    ) -> Indices:
        phones = [
            SILENCE,
            *(each.phones[rng.integers(len(each.phones))] for each in sounds),
            SILENCE,
        ]
        places = [
            _candidates(
                self._pieces,
                self._bounds[phone],
                self._bounds[phone + 1],
                self._unlike[before],
                self._unlike[after],
                np.log(length),
                speaker,
                self._chance[rng.integers(len(self._chance) // 2) :],
            )
            for before, phone, after, length in zip(
                phones, phones[1:], phones[2:], lengths, strict=False
            )
        ]
        chosen, costs = map(np.array, zip(*places, strict=True))
        return _smoothest(self._pieces, chosen, costs)

    def splice(self, sounds: tuple[Sound, ...], rng: np.random.Generator) -> Phrase:
        pieces = self._pieces
        speaker, usual = int(rng.choice(len(self._shares), p=self._shares)), _usual_lengths(sounds)
        chosen = self._choose(sounds, usual, speaker, rng)
        starts, own = pieces.starts[chosen], pieces.ends[chosen] - pieces.starts[chosen]
        lengths = (
            own**0.3
            * usual**0.7
            * np.exp(rng.normal(0, _LENGTH_SPREAD, len(own)) + rng.normal(0, 0.08))
        )
        times = np.arange(1, lengths.sum(), 2)
        which = lengths.cumsum().searchsorted(times).clip(0, len(own) - 1)
        done = 1 - (lengths.cumsum()[which] - times) / lengths[which]
        places = np.clip((starts[which] + done * own[which] - 1) / 2, 0, len(self._levels) - 2)
        part = (places % 1)[:, None]
        levels = (
            self._levels[places.astype(int)] * (1 - part)
            + self._levels[places.astype(int) + 1] * part
        )
        levels += self._voices[speaker] - self._voices[pieces.speakers[chosen][which]]
        levels -= rng.uniform(0, 10) * np.linspace(-1.2, 1, len(levels)).clip(0)[:, None]
        for place in reversed([at for at, each in enumerate(sounds) if each.starts_word]):
            if rng.random() < _PAUSES and 0 < (at := which.searchsorted(place)) < len(which):
                fading = levels[at - 1] - 8 * np.arange(1, rng.integers(2, 8))[:, None]
                levels = np.insert(levels, at, fading, axis=0)
        return _in_a_room(levels)


def _in_a_room(levels: NDArray[np.floating]) -> Phrase:
    """It starts quickly, dies away, and lies over a faint floor. A step of level is 1 dB."""
    away = np.arange(1, _ROOM_FRAMES + 1)[:, None]
    whole = np.r_[levels[0] - 12 * away[::-1], levels, levels[-1] - 7 * away]
    whole = np.maximum(whole, levels.mean(axis=0) - 42) - levels.max() + 16 * STEPS_AN_OCTAVE
    energies = (2 ** (whole / STEPS_AN_OCTAVE)).astype(np.uint32)
    return Phrase(
        energies, _ROOM_FRAMES - _MARGIN_FRAMES, len(whole) - _ROOM_FRAMES + _MARGIN_FRAMES
    )
