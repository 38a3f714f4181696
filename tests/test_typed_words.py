import re

import pytest

from popword import PopwordError, build, evaluate
from popword.building.streaming import builder
from popword.text.pronouncing import languages, pronounce, typed_words
from popword.text.sounds import spelling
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
def test_text_becomes_the_nearest_english_phones(text, language, phones):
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
        ({"say": "stop", "size": "huge"}, "a size is one of"),
        ({"say": "yes", "language": "../klingon"}, "no language"),
        ({"say": "yes", "wake": "no", "corpus": TEST}, "--say"),
        ({"say": "yes", "classic": True}, "classic"),
        ({"corpus": TEST, "language": "de"}, "add --say"),
        ({}, "give a corpus"),
    ],
)
def test_bad_text_and_options_are_refused_before_training(options, cause):
    def progress(stage, done, total):
        assert stage == "Reading"

    with pytest.raises(PopwordError, match=cause):
        build(**options, progress=progress)


def test_words_that_differ_are_not_refused():
    assert (
        len(typed_words(["far", "four"], "en-us")) == len(typed_words(["lent", "la"], "fr-CA")) == 2
    )


def test_a_words_own_recordings_are_never_taught_as_rejects(monkeypatch):
    def look(config, *_):
        assert {take.clip.word for take in config.takes} == {"stop", "dimmer"}
        assert {clip.path.parent.name for clip in config.to_reject}.isdisjoint({"stop", "dimmer"})
        raise InterruptedError

    monkeypatch.setattr(builder, "make_spotter", look)
    with pytest.raises(InterruptedError):
        build(TEST, unknown=TEST, say="Dimmer", words="stop")


def test_recordings_and_typed_words_mix(tmp_path):
    corpus = copy_takes(tmp_path, ["stop", "dimmer"])
    built = build(corpus, say=["Stop", "brighter"])
    assert (built.rom.words, built.takes) == (("brighter", "dimmer", "stop"), 4)
    assert (built.warnings, sorted(built.pronunciations)) == ([], ["brighter", "dimmer", "stop"])
    assert evaluate(built.rom, TEST).accuracy.value >= 0.75


def test_a_corpus_of_few_speakers_is_told_how_to_widen_it(tmp_path):
    done = popword("build", copy_takes(tmp_path / "a"), "--classic", "-o", tmp_path / "a.rom")
    assert re.search("1 speaker, so this ROM is for the recorded voices.*--say", done.stderr)
