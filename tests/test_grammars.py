"""Sentence files: what their graphs accept, and what is refused."""

import json

import pytest
from hassil import Intents, sample

from popword import PopwordError, Recognizer, build
from popword.rom.grammar import NONE
from support import REPOSITORY, popword, spoken

HEAD = "language: en\nintents:\n  Do:\n    data:\n      - sentences:\n"


def written(folder, sentence, rest="", head=HEAD):
    (path := folder / "a.yaml").write_text(f"{head}          - {json.dumps(sentence)}\n{rest}")
    return path


def sentences(grammar, node=0):
    found = {""} if grammar.nodes[node][1] != NONE else set()
    for label, to in (grammar.arcs[arc] for arc in grammar.arcs_from(node)):
        if to == node:  # skip words
            continue
        call = label - len(grammar.words)
        own = [grammar.words[label][0]] if call < 0 else sentences(grammar, grammar.calls[call][0])
        found |= {f"{head} {tail}".strip() for head in own for tail in sentences(grammar, to)}
    return found


def test_the_graph_has_the_sentences_that_hassil_lists(tmp_path):
    rest = 'expansion_rules: {turn: "(turn|switch)"}\n'
    rest += 'lists: {room: {values: [hall, {in: "[big] den", out: 1}]}}'
    path = written(tmp_path, "<turn> (on;[the] light[s];[in {room}]) [now]", rest)
    listed = {
        " ".join(text.split()) for _, text in sample.sample_intents(Intents.from_files([path]))
    }
    assert len(listed) > 200
    assert sentences(build(grammar=path, size="small").rom.grammar) == listed


@pytest.mark.parametrize(
    ("language", "said"), [("en", "twenty one"), ("de", "einundzwanzig"), ("fr", "vingt et un")]
)
def test_numbers_are_spelled_in_the_files_language(tmp_path, language, said):
    path = written(tmp_path, "{20..22:n}", head=HEAD.replace("en\n", f"{language}\n", 1))
    assert said in sentences(build(grammar=path, size="small").rom.grammar)


@pytest.mark.parametrize(
    ("sentence", "rest", "cause"),
    [
        ("play {song}", "lists: {song: {wildcard: true}}", "line 6: .song. is a wildcard"),
        ("play {song}", "", "line 6: there is no list"),
        ("play <it>", "", "line 6: there is no rule"),
        ("<a>", 'expansion_rules: {a: "x <a>"}', "holds itself"),
        ("{n}", "lists: {n: {range: {from: 0, to: 1000000000}}}", "at most 10,000 numbers"),
        (f"({';'.join('abcdefghijklmnopqrstuvwxyz')})", "", "line 6: .*too large, most of all by"),
        ("go", "lists: [", "line 7"),
    ],
)
def test_what_cannot_be_heard_is_refused_with_its_place(tmp_path, sentence, rest, cause):
    with pytest.raises(PopwordError, match=cause):
        build(grammar=written(tmp_path, sentence, rest), size="small")


def test_values_that_sound_alike_are_named_and_files_add_up(tmp_path):
    (tmp_path / "b.yaml").write_text("lists: {thing: {values: [light, night, window]}}")
    files = "--grammar", written(tmp_path, "open {thing}"), "--grammar", "b.yaml"
    done = popword("build", *files, "-o", "a.rom", cwd=tmp_path)
    assert '"light" and "night" sound alike' in done.stderr
    assert "window" not in done.stderr


def test_the_examples_build_and_the_lamp_hears_its_intents():
    examples = [REPOSITORY / "examples" / f"{name}.yaml" for name in ("lamp", "timer")]
    rom = build(grammar=examples).rom
    heard = Recognizer(rom).recognize(spoken("lights on", "dimmer", "lights off", pause=1))
    assert [(u.word, u.text) for u in heard] == [("TurnOn", "lights on"), ("TurnOff", "lights off")]
    assert "set a timer for twenty five minutes" in sentences(
        build(grammar=examples[1]).rom.grammar
    )
