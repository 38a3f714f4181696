"""The numbers of a range, as people say them."""

import json
from collections import Counter

import pytest
from hassil import Intents
from unicode_rbnf import RbnfEngine

from grammar_paths import Tables, compiled, hassils_answers
from popword.text.numbers import spellings, ways_to_say
from popword.text.pronouncing import pronounce


def range_file(folder, language, first, last, **more):
    content = {
        "language": language,
        "intents": {"Do": {"data": [{"sentences": ["{n}"]}]}},
        "lists": {"n": {"range": {"from": first, "to": last} | more}},
    }
    (path := folder / "a.json").write_text(json.dumps(content))
    return path


def said(number, language):
    ways = (way for each in spellings(number, language) for way in ways_to_say(each, language))
    return {" ".join(word.said for word in way) for way in ways}


@pytest.mark.parametrize(
    ("language", "number", "text"),
    [
        ("en", 100, "uh hundred"),
        ("en", 205, "two hundred and five"),
        ("en", 1105, "uh thousand one hundred and five"),
        ("en", 20.5, "twenty and uh half"),
        ("en", -18.5, "minus eighteen point five"),
        ("de", 100, "hundert"),
        ("de", 1001, "tausendeins"),
        ("ca", 200, "dos cents"),
        ("nl", 1, "één"),
        ("ru", 1000, "тысяча"),
        ("ru", 20.5, "двадцать запятая пять"),
        ("sl", 2, "dve"),
        ("ja", 304, "さんびゃくよん"),
    ],
)
def test_a_number_is_said_as_people_say_it(language, number, text):
    assert text in said(number, language)


def test_no_two_numbers_share_a_spelling_in_any_language():
    numbers = {n / 2 for n in range(-6, 43)} | {20.1, 20.2, 100, 101, 1000, 2000, 3000, 4000}
    for language in RbnfEngine.get_supported_languages():
        counts = Counter(text for each in numbers for text in said(each, language))
        assert [text for text, count in counts.items() if count > 1] == [], language


def test_a_faulty_spelling_is_left_out_even_where_its_owner_is_not_in_the_range(tmp_path):
    assert "dva tisoč" in spellings(2000, "sl")
    (word,) = compiled(range_file(tmp_path, "sl", 3000, 3000)).words
    assert word == ("3000", pronounce("3000", "sl").ipa)


@pytest.mark.parametrize(
    ("language", "first", "last", "more"),
    [
        ("en", -20, 2, {"fractions": "halves"}),
        ("en", 99, 205, {}),
        ("en", 19, 22, {"words": False}),
        ("de", 99, 102, {}),
        ("pl", 19, 21, {"fractions": "halves"}),
        ("ru", 19, 20, {"fractions": "tenths"}),
        ("ja", 1, 30, {}),
        ("ml", 1, 30, {}),
    ],
)
def test_each_number_can_be_said_and_hassil_reads_it_back(tmp_path, language, first, last, more):
    path = range_file(tmp_path, language, first, last, **more)
    intents, found = Intents.from_files([path]), Tables(path).all()
    wanted = {round(each, 1) for each in intents.slot_lists["n"].get_numbers()}
    assert {each.slots[0][1] for each in found} == wanted
    for each in found:
        assert next(hassils_answers(each.text, intents)) == ("Do", dict(each.slots)), each


def test_french_numbers_have_their_liaison(tmp_path):
    words = compiled(range_file(tmp_path, "fr", 6, 23)).words
    assert {each.sound for each in words if each.text == "vingt"} == {"vɛ̃", "vɛ̃t"}
    assert {each.sound for each in words if each.text == "six"} == {"sis", "siz", "si"}


def test_an_english_flap_may_be_a_clear_t(tmp_path):
    words = compiled(range_file(tmp_path, "en", 40, 50, step=10)).words
    assert {each.sound for each in words if each.text == "forty"} == {"fɔːɹɾi", "fɔːɹti"}
    assert {each.sound for each in words if each.text == "fifty"} == {"fɪfti"}


def test_a_short_english_word_has_its_weak_form_too(tmp_path):
    (file := tmp_path / "a.yaml").write_text(
        "language: en\nintents: {A: {data: [{sentences: [Has the oven been on]}]}}"
    )
    words = compiled(file).words
    assert {each.sound for each in words if each.text == "Has"} == {"hæz", "əz"}
    assert len([each for each in words if each.text == "oven"]) == 1
