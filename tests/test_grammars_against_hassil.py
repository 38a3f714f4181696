"""hassil is the judge of what a sentence file means. Small random grammars are held to it."""

import json
import random
from itertools import islice

import pytest
from hassil import Intents, sample

from grammar_paths import Tables, hassils_answers
from popword import PopwordError

# No two of these sound alike, and none begins another: hassil needs no space after a value.
WORDS = ["open", "close", "garden", "Wi-Fi", "porch_light", "TV", "slowly", "don't", "window"]
VALUES = ["lamp", "heater", "big fan", "LED strip", "kettle", "radio", "blind", "hi-fi"]


class RandomFile:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.content = {
            "language": "en",
            "lists": {"thing": self._list(), "room": self._list(), "level": self._range()},
            "expansion_rules": {"plain": self._part(1, []), "full": self._part(1, ["{thing}"])},
            "skip_words": rng.choice([[], ["please", "for me"]]),
            "intents": {
                name: {"data": [self._block() for _ in range(rng.randint(1, 2))]}
                for name in ("First", "Second")
            },
        }

    def _value(self, text):
        rng = self.rng
        said = rng.choice([text, text, f"[warm] {text}", f"({text}|navy {text})"])
        more = (
            {"out": rng.choice([text.upper(), 7, 0.5, True, ["a", 1]])}
            if rng.random() < 0.5
            else {}
        )
        if rng.random() < 0.7:
            more["context"] = {"domain": rng.choice(["light", "fan"])}
        return {"in": said} | more if more or rng.random() < 0.5 else said

    def _list(self):
        return {"values": [self._value(each) for each in self.rng.sample(VALUES, 3)]}

    def _range(self):
        first = self.rng.choice([-19, -1, 19, 99, 204])
        more = [{}, {"step": 2}, {"fractions": "halves"}, {"multiplier": 0.1}, {"words": False}]
        return {"range": {"from": first, "to": first + 2} | self.rng.choice(more)}

    def _part(self, depth, references):
        rng = self.rng
        if not depth:
            word = rng.choice(WORDS)
            return rng.choice(
                [word, word, f"{word}[s]", *rng.sample(references, len(references))[:3]]
            )
        a, b = (self._part(rng.randrange(depth), references) for _ in range(2))
        return rng.choice([f"{a} {b}", f"({a}|{b})", f"{a} [{b}]", f"[{a}] {b}", f"({a};{b})"])

    def _block(self):
        rng = self.rng
        references = ["{thing}", "{room}", "{room:thing}", "{level}", "{2..4,2:level}", "{@room}"]
        # hassil fails on the two spaces that a group may leave after "un{room}", so a word follows.
        references += ["{thing}s", "un{room} now", "{level}[ ]percent", "<plain>", "<full>"]
        options = {
            "slots": {"thing": "all", "mode": 3},
            "requires_context": {"domain": rng.choice(["light", {"value": "fan", "slot": True}])},
            "excludes_context": {"domain": ["fan"]},
            "required_keywords": ["open", "lamp", "garden"],
            "expansion_rules": {"plain": self._part(1, [])},
            "lists": {"room": self._list()},
        }
        sentences = [self._part(2, references) for _ in range(rng.randint(1, 2))]
        return {"sentences": sentences} | {k: v for k, v in options.items() if rng.random() < 0.2}


def samples(intents):
    inline = {"2..4,2": sample.RangeSlotList("", 2, 4, 2)}
    for intent in intents.intents.values():
        for block in intent.data:
            lists = intents.slot_lists | inline | block.slot_lists
            rules = intents.expansion_rules | block.expansion_rules
            for sentence in block.sentences:
                texts = list(islice(sample.sample_sentence(sentence, lists, rules, "en"), 500))
                yield from ((intent.name, text) for text in texts[:: len(texts) // 12 + 1])


@pytest.mark.parametrize("seed", range(100))
def test_the_paths_are_hassils_sentences_with_hassils_slots(tmp_path, seed):
    file = RandomFile(seed)
    (path := tmp_path / "a.json").write_text(json.dumps(file.content))
    intents = Intents.from_dict(file.content)
    # hassil's sampler knows nothing of contexts and keywords, so its matcher sifts the samples.
    # Nobody says digits, and the numbers that hassil misspells are written in them.
    wanted = [
        (intent, text)
        for intent, text in samples(intents)
        if not any(map(str.isdigit, text))
        and "minus" not in text
        and intent in dict(hassils_answers(text, intents))
    ]
    try:
        tables = Tables(path)
    except PopwordError as error:
        assert "no sentence can be said" in str(error)
        assert not wanted
        return
    for intent, text in wanted:
        assert intent in tables.intents_of(text), text
    for _ in range(40):
        for said in tables.walk(file.rng):
            # C finds the first slot of a name, and Python keeps the last.
            assert len(dict(said.slots)) == len(said.slots), said
            assert (said.intent, dict(said.slots)) in list(hassils_answers(said.text, intents)), (
                said
            )
