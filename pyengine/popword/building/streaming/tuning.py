"""Gives a ROM's phrases their terms and their thresholds."""

from collections.abc import Mapping, Sequence

from popword.building.config import BuildConfig
from popword.building.streaming import bank, thresholds
from popword.building.streaming.augmentation import Heard
from popword.building.streaming.negatives import OWN, Negatives, shortened
from popword.building.streaming.places import Places, places_of
from popword.building.streaming.text_network import Floats
from popword.building.streaming.variants import SINGLE_WORDS
from popword.rom.image import StreamingRom
from popword.rom.phrases import ALWAYS_OPEN_CEILING, COMMAND_CEILING, Phrase
from popword.runtime.recognizer import Recognizer

# False commands, all together, while they are open during loud and unbroken talk.
_COMMANDS_AN_HOUR, _ALWAYS_OPEN_COMMANDS_AN_HOUR = 220, 15
_ENOUGH_COMMANDS = 15  # false ones in each kind of audio; more would only cost time
_LEAST_HOURS = 0.4
_BESIDE_TYPED = 0.25  # of a wake phrase's rate, that its recorded templates may add to typed ones
# Of the commands' rate. Some is left over, since real words come nearer than the bank's.
_TAUGHT_SHARE, _BESIDE_SHARE = 3 / 4, 1 / 8
_COMMON_AN_HOUR = 1
_LEAST_SINGLE_RATE = 10  # an hour; the bank cannot measure a lower one
_LEEWAY = 10  # over the ceiling, since a term from few takes raises every distance


class Tuner:
    """`speakers` has those of each recorded word's takes, which are in `heard`."""

    def __init__(
        self,
        rom: StreamingRom,
        negatives: Sequence[Negatives],
        config: BuildConfig,
        heard: Heard | None,
        speakers: Mapping[int, Sequence[str]],
    ) -> None:
        self._recognizer, self._config = Recognizer(rom), config
        self._heard, self._speakers = heard, speakers
        self._wakes, self.warnings = rom.wake_phrases, list[str]()
        rate = _COMMANDS_AN_HOUR if self._wakes else _ALWAYS_OPEN_COMMANDS_AN_HOUR
        self._command_rate = rate * config.share_of_rate
        self._single_rate = 0.0
        hours = max(_ENOUGH_COMMANDS / rate, _LEAST_HOURS)
        self._negatives = {True: negatives, False: shortened(negatives, hours)}

    def _with_term(
        self, phrase: Phrase, typical: Floats | None, places: list[Places]
    ) -> tuple[Phrase, list[Places]]:
        if phrase.word not in self._speakers and places[-1].audio.kind != OWN:
            return phrase, places
        from popword.building.streaming.terms import with_term  # loads scipy's optimisers

        speakers = self._speakers.get(phrase.word, ())
        return with_term(self._recognizer, phrase, places, self._heard, speakers, typical)

    def _for_wake(self, phrase: Phrase, places: list[list[Places]], beside: bool) -> int:
        rate = self._config.false_wakes_per_hour * (_BESIDE_TYPED if beside else 1)
        sure = thresholds.rates_at(places, thresholds.SURE_DISTANCE)
        if (said := max(sure[kind] for kind in bank.KINDS)) > _COMMON_AN_HOUR and not beside:
            self.warnings.append(
                f'"{self._wakes[phrase.word]}", or something very like it, is common: talk has it '
                f"about {said:.0f} times an hour. Each time would wake the device, on top of the "
                "false wakes"
            )
        rates = {each.audio.kind: rate for each in places[0]}
        return thresholds.shared_threshold(
            places, rates, thresholds.wake_ceiling(rate, len(phrase.sounds))
        )

    def _for_commands(
        self, plain: list[list[Places]], places: list[list[Places]], beside: bool
    ) -> int:
        """A command is rightly heard in single words, so those are held to no rate of their own.

        Recordings, though, may let no more of them in than the phrases did without their terms.
        """
        ceiling = COMMAND_CEILING if self._wakes else ALWAYS_OPEN_CEILING
        rates = {each.audio.kind: self._command_rate for each in places[0]}
        del rates[SINGLE_WORDS]
        if not beside and not self._speakers:
            return thresholds.shared_threshold(places, rates, ceiling)
        if not beside:
            usual = thresholds.shared_threshold(plain, rates, ceiling)
            self._single_rate = thresholds.rates_at(plain, usual)[SINGLE_WORDS]
        rates[SINGLE_WORDS] = max(self._single_rate, _LEAST_SINGLE_RATE)
        share = _BESIDE_SHARE if beside else _TAUGHT_SHARE
        return thresholds.shared_threshold(
            places, {k: share * rates[k] for k in rates}, ceiling + _LEEWAY
        )

    def tuned(
        self, typed: Sequence[Phrase], typicals: Sequence[Floats], recorded: Sequence[Phrase]
    ) -> tuple[Phrase, ...]:
        """The typed phrases, and then the recorded ones.

        A wake phrase's templates share a threshold, and so do all the commands'. The recorded
        templates of words that are typed too have one apart, since they fit their voices closely.
        """
        phrases, given = [*typed, *recorded], [*typicals, *[None] * len(recorded)]
        typed_words, groups = {each.word for each in typed}, dict[tuple[bool, int], list[int]]()
        for at, each in enumerate(phrases):
            beside = at >= len(typed) and each.word in typed_words
            groups.setdefault((beside, min(each.word, len(self._wakes))), []).append(at)
        done = 0
        for (beside, word), members in sorted(groups.items()):
            wake, plain, places = word < len(self._wakes), [], []
            for at in members:
                plain.append(places_of(self._recognizer, phrases[at], self._negatives[wake]))
                phrases[at], own = self._with_term(phrases[at], given[at], plain[-1])
                places.append(own)
                self._config.progress("Setting thresholds", done := done + 1, len(phrases))
            threshold = (
                self._for_wake(phrases[members[0]], places, beside)
                if wake
                else self._for_commands(plain, places, beside)
            )
            for at in members:
                phrases[at] = phrases[at]._replace(threshold=threshold)
        return tuple(phrases)
