import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from popword import PopwordError
from popword.rom.names import name_key
from popword.text.pronouncing import espeak_language, pronounce, transcribe, typed_words
from popword.text.sounds import VOWELS, spelling
from support import run


@pytest.mark.parametrize(
    ("typed", "said", "language"),
    [
        ("scene II", "scene two", "en-us"),
        ("scene iv", "scene four", "en-us"),
        ("SCENE XIX", "scene nineteen", "en-gb"),
        ("Szene II", "Szene zwei", "de"),
        ("scène III", "scène trois", "fr"),
        ("сцена II", "сцена 2", "ru"),
        ("VI ÅKER", "vi åker", "sv"),
        ("TURN IT ON", "turn it on", "en-us"),
        ("CALL US", "call us", "en-us"),
        ("IŞIĞI İNDİR", "ışığı indir", "tr"),
        ("20°", "20 degrees", "en-us"),
        ("20°", "20 Grad", "de"),
        ("volume +", "volume plus", "en-us"),
        ("50%", "50 percent", "en-us"),
        ("set_to_-5", "set to minus five", "en-us"),
        ("wake-up", "wake up", "en-us"),
        ("ثَلاثَة", "/θalaːθa/", "ar"),
        ("打开TV", "打开 TV", "cmn"),
        ("ねえ・ロボ", "ねえ ロボ", "ja"),
        ("ねえ・ロボ・くん‐です", "ねえ ロボ くん です", "ja"),
        ("你好・小智", "你好 小智", "cmn"),
        ("hey ❨robot❩", "hey robot", "en-us"),
        ("we’ll go", "we'll go", "en-us"),
        ("nǐ hǎo xiǎo zhì", "你好小智", "cmn"),
        ("Ni hao xiao zhi", "你好小智", "cmn"),
        ("ni3hao3 xiao3 zhi4", "你好小智", "cmn"),
        ("你好 xiao zhi", "你好小智", "zh-cn"),
        ("lǜ sè", "绿色", "cmn"),
        ("xi li", "西里", "cmn"),
        ("hello 小智", "/həlˈəʊ ɕjˈɑu2 ts.ˈi.5/", "cmn"),
    ],
)
def test_text_is_pronounced_as_people_say_it(typed, said, language):
    language = espeak_language(language)
    assert spelling(pronounce(typed, language).sounds) == spelling(pronounce(said, language).sounds)


@pytest.mark.parametrize(
    ("text", "language", "advice"),
    [
        ("nǐhǎo", "cmn", "a space after each syllable"),
        ("nihao xiaozhi", "cmn", "a space after each syllable"),
        ("nei5 hou2", "yue", "in characters"),
        ("konnichiwa ロボ", "ja", "in kana"),
    ],
)
def test_latin_letters_that_would_be_misread_are_refused(text, language, advice):
    with pytest.raises(PopwordError, match=advice):
        pronounce(text, language)


def test_a_word_that_looks_like_a_numeral_stays_a_word():
    assert spelling(pronounce("vi", "sv").sounds) == "V IY"


@pytest.mark.parametrize(
    ("text", "language", "sign"),
    [
        ("21°C", "en-us", "°"),
        ("volume -", "en-us", "-"),
        ("A/C up", "en-us", "/"),
        ("ok 👍🏽", "en-us", "👍"),
        ("rooms 1-5", "en-us", "-"),
        ("pay $5", "en-us", "$"),
        ("room #1", "en-us", "#"),
        ("règle à -5", "fr", "-"),
    ],
)
def test_a_sign_with_no_sure_reading_is_asked_for_in_words(text, language, sign):
    with pytest.raises(PopwordError) as refusal:
        typed_words([text], language)
    assert f'write "{sign}" in words' in str(refusal.value)
    assert list(typed_words([f"{text}=okay"], language)) == [text]


@pytest.mark.parametrize(
    ("text", "language", "vowels"),
    [("į dešinę", "lt", 4), ("pauzė", "lt", 2), ("花", "yue", 1), ("カード", "ja", 2)],
)
def test_one_vowel_is_one_sound(text, language, vowels):
    assert sum(each.phones[0] in VOWELS for each in pronounce(text, language).sounds) == vowels


def test_a_minus_sign_makes_another_word():
    assert list(typed_words(["set to 5", "set to -5"], "en-us")) == ["set to 5", "set to -5"]
    assert name_key("set-to-5") == name_key("set to 5") != name_key("set_to_-5")
    assert name_key("set_to_-5") == name_key("Set to -5")


def test_running_text_is_never_refused():
    assert transcribe("Yes — and/or no 💡", "en-us").endswith("nˈoʊ")


def test_only_bare_arabic_loads_onnxruntime_and_nothing_is_stored_wherever_it_is_installed(
    tmp_path,
):
    (packages := tmp_path / "Zoë 日本").mkdir()
    (packages / "piper").symlink_to(Path(find_spec("piper").origin).parent)
    (home := tmp_path / "home").mkdir()
    script = """if True:
        import sys
        from popword.text.pronouncing import pronounce
        for text, language in ("hello", "en-us"), ("خَمْسَة", "ar"), ("خمسة", "ar"):
            print(len(pronounce(text, language).sounds), "onnxruntime" in sys.modules)"""
    environment = {name: os.environ[name] for name in {"PATH", "LANG"} & set(os.environ)}
    environment |= {"HOME": str(home), "PYTHONPATH": str(packages)}
    printed = run(sys.executable, "-c", script, env=environment).stdout
    assert printed.splitlines() == ["4 False", "5 False", "5 True"]
    assert not list(home.iterdir())
