"""Grammars, heard on real orders: the first 100 rows, which their corpus gives for tuning."""

import csv
import json

import numpy as np
import pytest

from popword import (
    Enroller,
    Recognizer,
    Rom,
    TakeRefused,
    build,
    export,
    load_corpus,
    read_audio,
    write_wav,
)
from popword.hil import connect
from support import REPOSITORY, available, coffee_rom, noise, order, pcm, popword, run, spoken
from tools.benchmarks.near_misses import rom_of

_ROWS = range(0, 100, 2)


def slots_of(utterances):
    return [{name.lower(): value for name, value in u.slots.items()} for u in utterances]


@pytest.mark.parametrize(("size", "least"), [("large", 0.88), ("medium", 0.7)])
def test_orders_come_out_with_every_slot_right(corpora, size, least):
    recognizer, orders = Recognizer(coffee_rom(corpora, size)), [order(corpora, r) for r in _ROWS]
    right = [slots_of(recognizer.recognize(audio)) == [slots] for audio, slots in orders]
    assert np.mean(right) >= least


def test_other_speech_and_what_was_cut_off_are_refused(corpora):
    recognizer = Recognizer(coffee_rom(corpora))
    assert list(recognizer.recognize_file(min(corpora.glob("speech/train/ls*")))) == []
    wrong = []
    for audio, _ in (order(corpora, row) for row in _ROWS):
        for whole in recognizer.recognize(audio):
            last = whole.words[-1]
            cut = audio[: round(8000 * (last.start + last.end))]
            heard = recognizer.recognize(pcm(cut, audio[:3000], audio[:3000]))
            wrong.append(any(each.slots != whole.slots for each in heard))
    assert len(wrong) > 40
    assert np.mean(wrong) <= 0.1


def test_a_hesitation_is_waited_for_and_the_answer_follows_the_end(corpora):
    recognizer, (audio, slots) = Recognizer(coffee_rom(corpora)), order(corpora, 1)
    (whole,) = recognizer.recognize(audio)
    at = round(16000 * next(each.start for each in whole.words if each.text == "mocha"))
    halting = pcm(audio[:at], np.resize(audio[:3000], 16000), audio[at:])
    assert slots_of(recognizer.recognize(halting)) == [slots]
    followed = pcm(audio, np.resize(audio[:3000], 32000))
    # The order could go on with "and sugar", and the one sentence of the other grammar could not.
    assert slots_of(recognizer.feed(followed[: round(16000 * (whole.end + 1.8))])) == [slots]
    closed = Recognizer(rom_of({"a": whole.text}, "large"))
    assert closed.feed(followed[: round(16000 * (whole.end + 0.7))])


def test_sentences_mix_with_a_wake_phrase_and_commands_and_can_be_switched_off(corpora):
    rom = build(grammar=corpora / "orders/coffee.yaml", wake="brighter", say=["lights on"]).rom
    recognizer, (audio, _) = Recognizer(Rom.from_bytes(rom.image)), order(corpora, 1)

    def heard(*parts):
        return [each.word for each in recognizer.recognize(pcm(*parts))]

    assert heard(audio) == []
    assert heard(spoken("brighter"), audio) == ["brighter", "orderDrink"]
    assert heard(spoken("brighter", "lights on")) == ["brighter", "lights on"]
    recognizer.set_active(["brighter", "lights on"])
    assert heard(spoken("brighter"), audio) == ["brighter"]
    recognizer.set_active(None)
    recognizer.open_commands()
    assert [each.word for each in recognizer.stream([audio, pcm(noise(1))])] == ["orderDrink"]


def test_only_a_sentence_that_is_heard_stands_in_the_way_of_enrolling(corpora):
    rom = build(grammar=REPOSITORY / "examples/lamp.yaml").rom
    for clip in load_corpus(corpora / "commands/train.csv")[::14]:
        try:
            Enroller(rom).enrol("new", audio := read_audio(clip.path).samples)
        except TakeRefused as refusal:
            assert "another word" not in str(refusal) or Recognizer(rom).recognize(audio)
    with pytest.raises(TakeRefused, match="another word"):
        Enroller(rom).enrol("new", spoken("lights off"))


@pytest.mark.parametrize("board", ["mps2-an386", "riscv32"])
def test_a_board_gives_the_hosts_sentence(corpora, board):
    audio, slots = order(corpora, 1)
    with connect(coffee_rom(corpora, "medium"), board=available(board), semihosting=True) as rig:
        assert slots_of(rig.recognize(audio)) == [slots]


@pytest.fixture
def ounces(corpora, tmp_path):
    """The coffee grammar with its sizes as a range, and an order of twelve ounces."""
    text = (
        (corpora / "orders/coffee.yaml").read_text().replace("[{size}]", "[{4..20:ounces} ounce]")
    )
    (tmp_path / "a.yaml").write_text(
        text.replace("- sentences:", "- slots: {hot: true}\n        sentences:")
    )
    write_wav(tmp_path / "a.wav", order(corpora, 0)[0])
    popword("build", "--grammar", "a.yaml", "-o", "a.rom", cwd=tmp_path)
    return tmp_path


def test_a_number_comes_as_a_number_in_json_and_in_c(ounces):
    heard = json.loads(popword("recognize", "a.rom", "a.wav", "--json", cwd=ounces).stdout)
    slots = {"ounces": 12, "roast": "light roast", "coffeeDrink": "coffee", "hot": True}
    assert (heard["word"], heard["slots"]) == ("orderDrink", slots)
    assert heard["text"].endswith("coffee") and "twelve ounce" in heard["text"]
    export(ounces / "a.rom", "c", ounces / "c")
    (ounces / "main.c").write_text("""
        #include <stdio.h>
        #include "popword_image.h"
        int main(void) {
            static popword_spotter s; static uint32_t memory[POPWORD_MEMORY_BYTES / 4 + 1];
            static int16_t all[300000]; const int16_t *at = all;
            popword_result r; popword_slot a, b;
            size_t count = fread(all, 2, 200000, stdin) + 32000;
            popword_spot_open(&s, popword_image, sizeof popword_image, memory, sizeof memory);
            while (popword_spot(&s, &at, &count, &r))
                if (popword_spot_find_slot(&s, POPWORD_SLOT_OUNCES, &a) &&
                    popword_spot_find_slot(&s, POPWORD_SLOT_ROAST, &b))
                    printf("%d %d %d", r.word == POPWORD_WORD_ORDERDRINK, (int)a.number,
                           b.value == POPWORD_VALUE_LIGHT_ROAST);
        }""")
    run("cc", "-O1", "-Ic", "main.c", *ounces.glob("c/*.c"), cwd=ounces)
    assert (
        run("./a.out", input=read_audio(ounces / "a.wav").samples.tobytes(), cwd=ounces).stdout
        == "1 12 1"
    )


def test_eval_tells_right_refused_and_wrong_orders_and_why_draws_the_words(corpora, ounces):
    other = load_corpus(corpora / "commands/train.csv")[0].path
    rows = [("a.wav", "12.0"), ("b.wav", 16), (other, 12)]
    write_wav(ounces / "b.wav", order(corpora, 0)[0][1:])
    with (ounces / "orders.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("path", "ounces", "word"), *((*r, "orderDrink") for r in rows)]
        )
    scored = json.loads(popword("eval", "a.rom", "orders.csv", "--json", cwd=ounces).stdout)
    assert {scored[f"{kind}_orders"] for kind in ("right", "refused", "wrong")} == {1 / 3}
    assert "ounces" in popword("eval", "a.rom", "orders.csv", cwd=ounces).stdout
    assert "twelve" in popword("why", "a.rom", "a.wav", "-o", "a.svg", cwd=ounces).stdout
    assert "twelve" in (ounces / "a.svg").read_text()
