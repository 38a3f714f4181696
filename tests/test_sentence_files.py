"""What a sentence file means, and how its faults are told."""

import json
from itertools import product

import pytest

from grammar_paths import Tables, compiled
from popword import PopwordError

HEAD = "language: en\nintents:\n  Do:\n    data:\n      - sentences: "


@pytest.fixture
def file(tmp_path):
    def written(sentence, rest="", name="a.yaml"):
        head = "" if sentence is None else f"{HEAD}[{json.dumps(sentence)}]\n"
        (path := tmp_path / name).write_text(head + rest, "utf-8")
        return path

    return written


def slots(*files):
    return {said.text: dict(said.slots) for said in Tables(*files).all()}


def ways(path, text):
    return {word.sound for word in compiled(path).words if word.text == text}


def test_a_value_with_no_out_gives_what_was_said(file):
    found = slots(file("{c}", 'lists: {c: {values: ["[warm] white", {in: "(blue|navy)"}]}}'))
    assert found == {each: {"c": each} for each in ("warm white", "white", "blue", "navy")}


def test_a_slot_that_is_said_twice_is_filled_once_with_the_last(file):
    path = file("from {room} [to {room}]", "lists: {room: {values: [hall, den]}}")
    found = {said.text: said.slots for said in Tables(path).all()}
    assert len(found) == 6
    assert all(own == (("room", text.split()[-1]),) for text, own in found.items())


def test_what_yaml_once_took_for_numbers_and_truths_is_text_with_a_warning(file):
    values = "[{in: early, out: 6:30}, {in: code, out: 012}, 7:30, on, 5, {in: red, out: 0xFF}]"
    path = file("{v}", "lists:\n  v:\n    values:\n" + f"      {values}")
    found = {text: own["v"] for text, own in slots(path).items()}
    assert found == {"early": "6:30", "code": "012", "7:30": "7:30", "on": "on", "5": 5, "red": 255}
    assert "line 9: Home Assistant reads 6:30, 012, 7:30, on as" in compiled(path).warnings[0]
    assert not compiled(file("{v}", 'lists: {v: {values: ["on", "window"]}}')).warnings


def test_one_skip_word_needs_no_list(file):
    words = compiled(file("go", "skip_words: please\nlists:\n")).words
    assert {each.text for each in words} == {"go", "please"}


def test_skip_words_may_stand_anywhere(file):
    tables = Tables(
        file("switch the {n} off", "skip_words: [just, for me]\nlists: {n: {values: [fan]}}")
    )
    assert tables.intents_of("just switch just for me the fan for me off just") == {"Do"}
    assert not tables.intents_of("switch for the fan off")
    assert not tables.intents_of("just")


def test_a_later_file_adds_to_one_of_two_lists_that_share_an_anchor(file):
    first = file("({a}|shut {b})", "lists:\n  a: &same {values: [door]}\n  b: {<<: *same}\n")
    second = file(None, "lists: {a: {values: [gate]}}", "b.yaml")
    assert slots(first, second).keys() == {"door", "gate", "shut door"}


def test_a_later_file_cannot_turn_a_range_into_values(file):
    first = file("{n}", "lists: {n: {range: {from: 1, to: 3}}}")
    with pytest.raises(PopwordError, match=r"b.yaml, line 2: .* both `range:` and `values:`"):
        compiled(first, file(None, "lists:\n  n: {values: [all]}", "b.yaml"))


def test_json_may_have_tabs_and_escaped_emoji(file):
    block = {"sentences": ["smile"], "slots": {"face": "😀"}}
    content = json.dumps({"language": "en", "intents": {"Do": {"data": [block]}}}, indent="\t")
    assert slots(file(None, content, "a.json")) == {"smile": {"face": "😀"}}


def test_contexts_and_keywords_leave_out_what_hassil_refuses(file):
    lists = "lists: {n: {values: [{in: lamp, context: {domain: light}}, door]}}"
    asked = "        requires_context: {domain: light, area: {slot: true}}\n"
    assert slots(file("open {n}", asked + lists)).keys() == {"open lamp"}
    asked = "        required_keywords: [Open, door]\n"
    assert slots(file("[open] {n}", asked + lists)).keys() == {"open lamp", "open door", "door"}


@pytest.mark.parametrize(
    ("sentence", "rest", "cause"),
    [
        ("go", "  Do: {data: []}", "line 6: `Do:` is already on line 3"),
        ("go", "lists:\nlists:", "line 7: `lists:` is already on line 6"),
        ("go", "        slot: {a: 1}", "line 6: `slot:` is no key .* `slots:`"),
        ("go", "lists:\n  a.b: {values: [x, {in: y, Out: 1}]}", "line 7: `Out:` .* `out:`"),
        ("go", "lists: {n: {range: {from: 1, to: 9,\n  steps: 2}}}", "line 7: `steps:` is no"),
        ("go", "lists: {n: {range: {from: 1, to: 9, step: 2.5}}}", "line 6: `step:` must be a wh"),
        ("go", "lists: {n: {range: {from: 0.1, to: 0.9}}}", "line 6: `from:` must be a whole"),
        ("go", "lists: {n: {range: {from: 9, to: 1}}}", "line 6: .* must count up"),
        ("go", "lists: {n: {range: {from: 9}}}", "line 6: .* lacks its `to:`"),
        ("go", "lists: {n: {values: red}}", "line 6: `values:` must be a list"),
        ("go", "lists: {n: {values: [{out: 1}]}}", "line 6: .* lacks its `in:`"),
        ("go", "expansion_rules:\n  a: [the]", 'line 7: `a:` must be text. Put "quotes"'),
        ("go", 'expansion_rules:\n  a: "(the"', "line 7: .* Check its brackets"),
        ("go", "skip_words: !secret words", "line 6: "),
        ("go", "pronunciations: {go: /ж/}", "line 6: .* no IPA"),
        ("go", "pronunciations: {go on: gone}", "line 6: .* not one word"),
        ("{10..1:x}", "", "line 5: .* must count up"),
        ("{1..10,0:x}", "", "line 5: .* must count up"),
        ("{1000:x}", "", "line 5: there is no list"),
    ],
)
def test_a_fault_is_told_with_its_line(file, sentence, rest, cause):
    with pytest.raises(PopwordError, match=cause):
        compiled(file(sentence, rest))


def _doubling(first, twice):
    rules = {"r0": first} | {f"r{n + 1}": twice.replace("#", f"<r{n}>") for n in range(30)}
    return f"expansion_rules: {json.dumps(rules)}"


def _values(count, out=""):
    parts = "bdfgklmnprstvz", "aeiou", "bdgklmnprst", ("alo", "ino", "umba", "esti", "orka", "anti")
    values = [{"in": n, "out": n + out} for n in map("".join, product(*parts))]
    return f"lists: {json.dumps({'v': {'values': values[:count]}})}"


TOO_LARGE = {
    "letters": ("".join(f"[{each}]" for each in "abcdefghijklmnopqr"), "", "too large"),
    "rules": ("<r30>", _doubling("a", "# #"), "too large"),
    "joined rules": ("<r30>", _doubling("a", "##"), "too large"),
    "optional rules": ("<r30>", _doubling("a", "[#] [#]"), "too large"),
    "alias": ("go", f"x-a: &a {'word ' * 99}\nskip_words: [{'*a,' * 50_000}]", "over 2 MB"),
    "nesting": ("go", "x-a: " + "[" * 100_000, "nest"),
    "sounds": ("{v}", _values(4000), "a ROM holds about 20,000"),
    "texts": ("{v}", _values(1400, "x" * 50), "bytes of text, and a ROM holds 65,535"),
}


@pytest.mark.parametrize("kind", TOO_LARGE)
def test_a_file_past_a_limit_is_refused(file, kind):
    sentence, rest, cause = TOO_LARGE[kind]
    with pytest.raises(PopwordError, match=cause):
        compiled(file(sentence, rest))


def test_a_latin_name_in_a_chinese_sentence_has_no_space_beside_it(tmp_path):
    content = {"language": "zh-CN", "settings": {"ignore_whitespace": True}}
    content |= {"intents": {"On": {"data": [{"sentences": ["打开{name}[吧]"]}]}}}
    content |= {"lists": {"name": {"values": ["TV", "big lamp", "台灯"]}}}
    (path := tmp_path / "a.json").write_text(json.dumps(content))
    texts = {each.text for each in Tables(path).all()}
    assert texts == {f"打开{n}{end}" for n in ("TV", "big lamp", "台灯") for end in ("", "吧")}


def test_a_transcript_keeps_the_files_spelling(file):
    names = ["Wi-Fi plug", "porch_light", "A.C.", "Tom & Jerry", "hall - left", "CO2"]
    found = slots(file("start {n}", f"lists: {json.dumps({'n': {'values': names}})}"))
    assert found == {f"start {each}": {"n": each} for each in names}


@pytest.mark.parametrize(
    ("name", "letters"), [("LED", "ɛliːdiː"), ("EV", "iːviː"), ("UPS", "juːpiːɛs"), ("CO2", "siː")]
)
def test_capitals_may_be_letters_and_the_guess_is_shown(file, name, letters):
    found = ways(path := file(f"start the {name}"), name)
    assert len(found) == 2
    assert any(each.replace(" ", "").startswith(letters) for each in found)
    assert f'guesses: "{name}" as /' in compiled(path).warnings[0]


def test_a_file_may_give_a_words_pronunciations(file):
    path = file("LED strip", "pronunciations: {led: [L E D, /liːd/]}")
    assert ways(path, "LED") == {"ɛl iː diː", "liːd"}
    assert slots(path).keys() == {"LED strip"}
    assert not compiled(path).warnings


def test_letters_on_a_list_join_its_values_unless_they_may_stand_apart(file):
    lists = "lists: {n: {values: [desk lamp]}}"
    assert slots(file("un{n}[s]", lists)) == {
        "undesk lamp": {"n": "desk lamp"},
        "undesk lamps": {"n": "desk lamp"},
    }
    assert slots(file("{5..5:n}([ ]%|[ |-]percent)")).keys() == {"five percent"}
    assert slots(file("{5..5:n}%")) == {"five%": {"n": 5}}


def test_a_value_that_can_never_come_is_told(file):
    path = file("{n}", "lists: {n: {values: [{in: lamp, out: a}, {in: lamp, out: b}]}}")
    assert slots(path) == {"lamp": {"n": "a"}}
    assert compiled(path).warnings == ['in {n}, the same words mean "a" and "b", and give "a"']


@pytest.mark.parametrize(
    ("one", "other", "told"),
    [("go right", "go write", 1), ("day light", "daylight", 1), ("go right", "go left", 0)],
)
def test_intents_that_sound_alike_are_told(file, one, other, told):
    warnings = compiled(file(one, f"  Other: {{data: [{{sentences: [{other}]}}]}}")).warnings
    assert [one in each and other in each for each in warnings] == [True] * told
