"""Speech that is nearly a sentence or a command gives no answer, and the refusal is explained."""

from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

from popword import PopwordError, Recognizer, build, load_corpus, read_audio, write_wav
from popword.rom.grammar import CLOSED
from support import REPOSITORY, coffee_rom, noise, order, pcm, popword, with_more_after
from tools.benchmarks.near_misses import answered, rom_of


def test_a_sentence_accounts_for_all_that_was_said(corpora):
    """On the clips that the corpus gives for tuning."""
    assert answered("exact", "large", tuning=True) >= 0.95
    for kind in "more before", "more after", "more inside":
        assert answered(kind, "large", tuning=True) <= 0.1, kind
    assert answered("another word", "large", tuning=True) <= 0.25


def test_a_sentence_may_be_one_short_word(corpora):
    clips = load_corpus(corpora / "commands/train.csv")[::20]
    recognizer = Recognizer(rom_of({each.word: each.word for each in clips}, "large"))
    said = (np.pad(read_audio(each.path).samples, 16000) for each in clips)
    heard = [[u.word for u in recognizer.recognize(pcm(a + noise(len(a) / 16000)))] for a in said]
    right = [own == [clip.word] for own, clip in zip(heard, clips, strict=True)]
    assert np.mean(right) >= 0.8 and sum(map(bool, heard)) - sum(right) <= 0.05 * len(clips)


def test_a_refusal_names_the_sentence_and_the_word(corpora, tmp_path):
    recognizer = Recognizer(rom := coffee_rom(corpora))
    (whole,) = recognizer.recognize(order(corpora, 1)[0])
    audio = with_more_after(corpora, 1)
    assert list(recognizer.stream([audio])) == []
    refused = recognizer.refusals[0]
    assert (refused.word, refused.nearest) == (None, "orderDrink")
    assert refused.text.startswith(whole.text) and refused.failed >= len(whole.words) - 1
    rom.save(tmp_path / "a.rom")
    write_wav(tmp_path / "a.wav", audio)
    for command in ["recognize"], ["listen"], ["why", "-o", "a.svg"]:
        done = popword(*command, "a.rom", "a.wav", cwd=tmp_path)
        assert refused.refusal in done.stdout + done.stderr, command


def test_only_an_ending_that_words_could_change_is_awaited():
    def closed(rom):
        return {rom.words[e.word] for e in rom.grammar.endings if e.flags & CLOSED}

    assert closed(rom_of({"a": "go", "b": "go left", "c": "stop [now]"}, "small")) == {"b", "c"}
    timer = build(grammar=REPOSITORY / "examples/timer.yaml", size="small").rom
    assert closed(timer) >= {"CancelTimer", "TimeLeft"}


def test_a_pause_of_a_second_is_waited_through(corpora):
    """Each order is already whole at the pause, which comes before its "with"."""
    recognizer, same = Recognizer(coffee_rom(corpora)), []
    for audio in (order(corpora, row)[0] for row in range(24)):
        for whole in recognizer.recognize(audio):
            for word in (each for each in whole.words if each.text == "with"):
                at = round(16000 * word.start)
                quiet = round(16000 * (word.start - whole.words[whole.words.index(word) - 1].end))
                pause = np.resize(audio[:3000], max(16000 - quiet, 0))
                heard = recognizer.recognize(pcm(audio[:at], pause, audio[at:]))
                assert all(each.slots == whole.slots for each in heard)
                same.append(len(heard) == 1)
    assert len(same) > 10 and np.mean(same) >= 0.75


def test_two_meanings_that_are_too_close_give_no_answer(corpora):
    audio = order(corpora, 1)[0]
    said = Recognizer(coffee_rom(corpora)).recognize(audio)[0].text
    assert Recognizer(rom_of({"a": said}, "large")).recognize(audio)
    rom = rom_of({"a": said, "b": said.replace("mocha", "moka")}, "large")
    assert not Recognizer(rom).recognize(audio)
    careless = replace(rom.grammar, rules=replace(rom.grammar.rules, least_lead=0))
    assert Recognizer(replace(rom, grammar=careless)).recognize(audio)


def tight(clip):
    samples = read_audio(clip.path).samples.astype(float)
    powers = np.square(samples[: len(samples) // 160 * 160]).reshape(-1, 160).mean(axis=1)
    loud = np.flatnonzero(powers > powers.max() / 1000)
    return samples[160 * loud[0] : 160 * loud[-1]] * 4000 / powers.max() ** 0.5


def test_a_command_after_the_speakers_own_word_needs_that_as_a_skip_word(corpora):
    clips = sorted(load_corpus(corpora / "more-commands/train.csv"), key=lambda c: c.speaker)
    takes = [{c.word: c for c in own} for _, own in groupby(clips, lambda c: c.speaker)]
    pairs = [
        (tight(e["yes"]), tight(e["stop"]))
        for e in [e for e in takes if {"yes", "stop"} <= set(e)][:40]
    ]

    def share_heard(first, **options):
        recognizer = Recognizer(build(wake="computer", say=["stop", "left"], **options).rom)
        recognizer.open_commands()
        said = (np.pad(np.concatenate(each[first:]), 16000) for each in pairs)
        heard = (recognizer.recognize(pcm(each + noise(len(each) / 16000))) for each in said)
        return np.mean([[u.word for u in each] == ["stop"] for each in heard])

    assert share_heard(1) >= 0.9
    assert share_heard(0) <= 0.25
    assert share_heard(0, skip="yes") >= 0.85
    with pytest.raises(PopwordError, match="skip_words"):
        build(wake="computer", skip="please")
