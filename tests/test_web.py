import base64
import shutil
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from popword import Clip, Recognizer, Rom, build, enroll, export, load_corpus, read_audio, write_wav
from support import (
    ROM,
    WAKE_ROM,
    WORDS,
    coffee_rom,
    need,
    order,
    popword,
    say,
    spoken,
    typed_rom,
    with_more_after,
)
from tools.benchmarks.own_phrases import phrase_takes

MARKUP = "</script><img src=x onerror=\"document.title='run'\">{{ 1 }}"
FAKE = "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"
ROWS = "[...heard.rows].map(row => [...row.cells].map(cell => cell.textContent))"
DROP = """async ([name, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), c => c.charCodeAt(0))], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


@contextmanager
def opened(path, *flags):
    """Fails on any error of the page, and on any request but that for the page."""
    need("chromium", "chromium")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page, faults = browser.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(path.as_uri())
        page.on("request", lambda sent: sent.url.startswith("data:") or faults.append(sent.url))
        expect(page.locator("#listen")).to_be_enabled()
        yield page
        assert faults == []


def rows_of(utterances):
    return [
        [
            f"{u.start:.2f} to {u.end:.2f}",
            u.word or f"rejected; nearest: {u.nearest}",
            str(u.distance),
        ]
        for u in utterances
    ]


def drop(page, path):
    page.evaluate(DROP, [path.name, base64.b64encode(path.read_bytes()).decode()])


@pytest.mark.parametrize("name", ["english", "computer", "typed"])
def test_real_speech_gives_the_hosts_answers_at_each_sensitivity(corpora, tmp_path, name):
    if name == "typed":
        build(wake="computer", say=Rom.load("english").words).rom.save(name := tmp_path / "a.rom")
    clips = load_corpus(corpora / "commands/test.csv")[::20]
    clips[::5] = [c for c in load_corpus(corpora / "wake/test.csv") if c.word == "computer"][:11]
    write_wav(
        tmp_path / "a.wav", audio := np.concatenate([read_audio(c.path).samples for c in clips])
    )
    popword("export", name, "--format", "web", "-o", tmp_path / "a.html")
    answers = [rows_of(Recognizer(name, each).recognize(audio)) for each in (50, 35)]
    assert len(answers[0]) > 15 and answers[0] != answers[1]
    with opened(tmp_path / "a.html") as page:
        page.set_input_files("#file", tmp_path / "a.wav")
        expect(page.locator("#status")).to_contain_text("accepted")
        assert page.evaluate(ROWS) == answers[0]
        page.fill("#sensitivity", "35")
        assert page.evaluate(ROWS) == answers[1]


def test_names_stay_text_and_a_bad_file_is_told(rom, tmp_path):
    named = replace(rom, words=(*WORDS[:3], "نعم", MARKUP), credit=MARKUP)
    export(named, "web", tmp_path / "a.html", sensitivity=45)
    write_wav(tmp_path / "a.wav", audio := np.r_[spoken(*WORDS), say("stop")[::-1]])
    (tmp_path / "<b>.wav").write_text("not audio")
    with opened(tmp_path / "a.html") as page:
        drop(page, tmp_path / "a.wav")
        expect(page.locator("#status")).to_contain_text("5 accepted, 1 rejected")
        assert page.evaluate(ROWS) == rows_of(Recognizer(named, 45).recognize(audio))
        assert page.inner_text("body").count(MARKUP) >= 3
        assert (page.title(), page.locator("img").count()) == ("Try these words", 0)
        drop(page, tmp_path / "<b>.wav")
        expect(page.locator("#status")).to_contain_text("<b>.wav cannot be read")
        assert page.evaluate(ROWS) == []


@pytest.mark.parametrize("source", [ROM, WAKE_ROM], ids=["pauses", "wake"])
def test_the_microphone_is_heard_and_metered(tmp_path, source):
    export(source, "web", tmp_path / "a.html")
    write_wav(tmp_path / "a.wav", spoken("brighter", "stop", pause=0.8))
    with opened(
        tmp_path / "a.html", *FAKE, f"--use-file-for-fake-audio-capture={tmp_path}/a.wav"
    ) as page:
        page.click("#listen")
        page.wait_for_function("() => level.value > -30")
        for word in "brighter", "stop":
            expect(page.locator(".accepted", has_text=word).first).to_be_visible(timeout=30000)
        assert page.locator("#commands.open").count() == Rom.load(source).spots
        page.click("#listen")
        expect(page.locator("#status")).to_have_text("The microphone is off.")


def test_a_silent_microphone_is_not_called_listening(tmp_path):
    export(ROM, "web", tmp_path / "a.html")
    write_wav(tmp_path / "a.wav", np.zeros(16000, np.int16))
    audio = f"--use-file-for-fake-audio-capture={tmp_path}/a.wav"
    with opened(tmp_path / "a.html", *FAKE, audio) as page:
        page.click("#listen")
        expect(page.locator("#status")).to_contain_text("No sound comes", timeout=30000)


def test_a_sentence_shows_its_slots_and_its_words(corpora, tmp_path):
    export(rom := coffee_rom(corpora), "web", tmp_path / "a.html")
    write_wav(tmp_path / "a.wav", audio := order(corpora, 1)[0])
    with opened(tmp_path / "a.html") as page:
        drop(page, tmp_path / "a.wav")
        expect(page.locator("#status")).to_contain_text("1 accepted")
        for part in "coffeeDrink = mocha", Recognizer(rom).recognize(audio)[0].text:
            assert part in page.inner_text("#heard")
        write_wav(tmp_path / "b.wav", with_more_after(corpora, 1))
        drop(page, tmp_path / "b.wav")
        expect(page.locator("#status")).to_contain_text("b.wav: 0 accepted")
        assert "rejected; nearest: orderDrink" in (shown := page.inner_text("#heard"))
        assert "failed at or beside" in shown


def test_three_takes_enrol_a_wake_phrase(corpora, tmp_path):
    export("large", "web", tmp_path / "a.html")
    write_wav(tmp_path / "a.wav", np.concatenate((takes := phrase_takes("train")[0])[:3]))
    write_wav(tmp_path / "b.wav", takes[3])
    with opened(tmp_path / "a.html") as page:
        page.click("summary")
        page.fill("#name", "<b>لي")
        page.click("#enrol")
        drop(page, tmp_path / "a.wav")
        expect(page.locator("#teaching")).to_have_text("“<b>لي” is enrolled.")
        drop(page, tmp_path / "b.wav")
        expect(page.locator("#status")).to_contain_text("b.wav: 1 accepted")
        assert page.evaluate(ROWS)[0][1] == "<b>لي"
        assert page.locator("#wakes li:visible").all_inner_texts() == ["<b>لي"]
        saved = []
        for link in page.locator("#takes a").all():
            with page.expect_download() as download:
                link.click()
            download.value.save_as(path := tmp_path / f"{len(saved)}.wav")
            saved.append(Clip(path, "mine"))
        page.click("#enrol")
        assert page.locator("#wakes li, #takes a").count() == 0
        for clip in saved:
            drop(page, clip.path)
            expect(page.locator("#status")).to_contain_text(f"{clip.path.name}: 0 accepted")
        expect(page.locator("#wakes li")).to_have_count(1)
    rom = enroll("large", saved, wake=True).rom
    assert [each.word for each in Recognizer(rom).recognize(takes[3])] == ["mine"]


def test_a_command_with_no_wake_phrase_before_it_gets_a_hint(tmp_path):
    export(typed_rom(), "web", tmp_path / "a.html")
    write_wav(tmp_path / "alone.wav", spoken("stop"))
    write_wav(tmp_path / "woken.wav", spoken("brighter", "stop"))
    audio = f"--use-file-for-fake-audio-capture={tmp_path}/alone.wav"
    with opened(tmp_path / "a.html", *FAKE, audio) as page:
        drop(page, tmp_path / "alone.wav")
        expect(page.locator("#hint")).to_contain_text("after a wake phrase")
        drop(page, tmp_path / "woken.wav")
        expect(page.locator("#status")).to_contain_text("2 accepted")
        expect(page.locator("#hint")).to_be_empty()
        page.click("#listen")
        expect(page.locator("#hint")).to_contain_text("after a wake phrase", timeout=30000)


def test_it_fits_a_phone_and_the_slider_leaves_its_value_clear(tmp_path):
    export(replace(typed_rom(), credit="x" * 80), "web", tmp_path / "a.html", sensitivity=100)
    with opened(tmp_path / "a.html") as page:
        page.click("summary")
        for width in 320, 375, 1000:
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            slider, value = (
                page.locator(each).bounding_box() for each in ("#sensitivity", "#shown")
            )
            assert slider["x"] + slider["width"] <= value["x"]


def test_a_refused_microphone_is_told(tmp_path):
    export(ROM, "web", tmp_path / "a.html")
    with opened(tmp_path / "a.html", "--deny-permission-prompts") as page:
        page.click("#listen")
        expect(page.locator("#status")).to_contain_text("The microphone did not open")
