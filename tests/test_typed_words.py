import os
import re

import numpy as np
import pytest

from popword import PopwordError, Rom, build, evaluate
from popword.text.pronouncing import languages, pronounce, typed_words
from popword.text.sounds import PHONE_NAMES, Sound, ipa_of, sounds_of, spelling
from popword.training import building, typed_learning
from popword.training.material.bank import load_bank
from popword.training.material.typed import takes
from popword.training.material.typed.lines import in_accents, other_words
from popword.training.material.typed.splicing import Splicer
from popword.training.material.typed.voices import Voice, voice_files
from support import TEST, copy_takes, popword


@pytest.mark.parametrize(
    ("text", "language", "phones"),
    [
        ("hey lamp", "en-us", "HH EY L AE M P"),
        ("Lights_on!", "en-us", "L AY T S AO N"),
        ("42", "en-gb", "F AO T IY T UW"),
        ("Licht an", "de", "L IH SH T AA N"),
        ("свет", "ru", "S V EY T"),
        ("开灯", "cmn", "K HH AY T AH NG"),
        ("خمسة", "ar", "HH AA M S AA"),
        ("إضاءة!", "ar", "IY D AA AA"),
        ("bon", "fr", "B AO N"),
        ("十", "cmn", "S IY"),
        ("ＯＮ！", "en-us", "AO N"),
        ("/t͡ʃɝt͡ʃ(ə)/", "en-us", "CH ER CH AH"),
        ("/ˈtʃɛɹi/", "en-us", "CH EH R IY"),
    ],
)
def test_text_becomes_the_banks_nearest_phones(text, language, phones):
    assert spelling(pronounce(text, language).sounds) == phones


def test_every_language_of_espeak_has_its_sounds_in_the_table():
    pronounced = 0
    for language in languages():
        for number in "1", "2", "3", "4", "5", "6", "7", "8", "9", "20", "100":
            try:
                pronounced += bool(pronounce(number, language))
            except PopwordError as error:
                assert "no IPA sound" not in str(error)
    assert pronounced > 1200


def test_each_phone_of_the_bank_can_be_said_by_a_voice():
    for phone in set(range(len(PHONE_NAMES))) - {PHONE_NAMES.index("SIL")}:
        assert phone in sounds_of(ipa_of((Sound((phone,)),)), english=True)[0].phones


def test_a_word_takes_several_pronunciations_and_the_corpuss_spelling():
    words = typed_words(["Tomato", "tomato=/təˈmɑːtəʊ/", "tomato"], "en_029", ["tomato"])
    assert [len(each) for each in words.values()] == [2]
    assert list(words) == ["tomato"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"say": ["right", "write"]}, '"right" and "write" sound alike'),
        ({"say": "!!!"}, "cannot be pronounced"),
        ({"say": "نعم"}, "--language"),
        ({"say": "свет"}, "--language"),
        ({"say": "灯", "language": "ar"}, "--language"),
        ({"say": "a=/st/"}, "no vowel"),
        ({"say": "a=/a$/"}, "no IPA sound"),
        ({"say": "a=/eɪ, ə/"}, "several"),
        ({"say": "a", "words": "a"}, "there is none"),
        ({"say": "=yes"}, "names no word"),
        ({"say": "please would you be so kind as to switch the lights on " * 2}, "up to 4 s"),
        ({"corpus": TEST, "say": "would you be so kind as to switch the lights on"}, "up to 2 s"),
        ({"corpus": TEST, "size": "small"}, "typed words alone"),
        ({"say": "stop", "size": "huge"}, "a size is one of"),
        ({"say": "yes", "language": "../klingon"}, "no language"),
        ({"say": "yes", "wake": "no", "corpus": TEST}, "--say"),
        ({"say": "yes", "classic": True}, "classic"),
        ({"say": "yes", "voices": "john"}, "no voice's name"),
        ({"say": "yes", "voices": __file__}, "no Piper voice"),
        ({"corpus": TEST, "language": "de"}, "add --say"),
        ({}, "give a corpus"),
    ],
)
def test_bad_text_and_options_are_refused_before_training(options, cause):
    def progress(stage, done, total):
        assert stage != "Training"

    with pytest.raises(PopwordError, match=cause):
        build(**options, progress=progress)


def test_words_that_differ_are_not_refused():
    assert (
        len(typed_words(["far", "four"], "en-us")) == len(typed_words(["lent", "la"], "fr-CA")) == 2
    )


def test_a_words_own_recordings_are_never_taught_as_rejects(monkeypatch):
    def look(order, *_):
        assert {take.clip.word for take in order.takes} == {"stop", "dimmer"}
        assert {clip.path.parent.name for clip in order.to_reject}.isdisjoint({"stop", "dimmer"})
        raise InterruptedError

    monkeypatch.setattr(building, "make_recognizer", look)
    with pytest.raises(InterruptedError):
        build(TEST, unknown=TEST, say="Dimmer", words="stop")


def test_takes_are_spliced_only_from_the_speakers_asked_for():
    bank, rng = load_bank(), np.random.default_rng(0)
    for held in False, True:
        assert (bank.held[Splicer(bank, rng, held)._pieces.speakers] == held).all()


def test_no_word_to_reject_is_a_word_of_the_vocabulary():
    words, rng = typed_words(["no", "little"], "en-us"), np.random.default_rng(0)
    others = list(
        map(spelling, other_words(words, 3000, Splicer(load_bank(), rng).other_word, rng))
    )
    assert len(others) > 1500
    assert not any(re.search(r"\bN OW\b", each) for each in others)


def test_an_accent_never_turns_a_word_into_its_rival():
    pat, bat = (pronounce(word, "en-us").sounds for word in ("pat", "bat"))
    accents = in_accents(pat, [bat], 50, np.random.default_rng(0))
    assert {each[0] for each in accents} == {pat[0]}
    assert len({each[1] for each in accents}) == 2


@pytest.fixture
def brief(monkeypatch):
    for name, value in ("_STEPS", 1500), ("_EXAMPLES", 9000):
        monkeypatch.setattr(typed_learning, name, value)
    for name, value in ("_SPLICED_A_WORD", 300), ("_OTHER_WORDS", 400):
        monkeypatch.setattr(takes, name, value)


def test_recordings_and_typed_words_mix(brief, tmp_path):
    corpus = copy_takes(tmp_path, ["stop", "dimmer"])
    built = build(corpus, say=["Stop", "brighter"])
    assert (built.rom.words, built.takes) == (("brighter", "dimmer", "stop"), 4)
    assert built.warnings == ["not typed, so learned from the recorded voices alone: dimmer"]
    assert evaluate(built.rom, TEST).accuracy.value >= 0.75


def test_a_corpus_of_few_speakers_is_told_how_to_widen_it(tmp_path):
    done = popword("build", copy_takes(tmp_path / "a"), "--classic", "-o", tmp_path / "a.rom")
    assert re.search("1 speaker, so this ROM is for the recorded voices.*--say", done.stderr)


@pytest.mark.skipif("POPWORD_CORPORA" not in os.environ, reason="fetches two voices")
@pytest.mark.parametrize("name", ["en_US-ljspeech-medium", "en_US-john-medium"])
def test_a_voice_is_found_by_name_or_folder_and_says_the_same_for_one_seed(name):
    (file,) = voice_files(name)
    assert voice_files(file.parent) == [file]
    front, ipa = Rom.load_starting(), pronounce("hey lamp", "en-us").ipa
    first, second = (Voice(file, 0).say(ipa, front, np.random.default_rng(0)) for _ in range(2))
    assert 20 < first.end - first.first < 70
    assert (first.energies == second.energies).all()
