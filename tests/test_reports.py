import html
import json
import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

from popword import Clip, evaluate, load_corpus
from popword.scoring.report import write_report
from popword.scoring.why import explain
from support import ROM, TEST, need, path_of, popword, run, say, typed_rom

MARKUP = "<img src=x onerror=\"document.title='run'\"><b id=injected>"
PROBE = """<script>addEventListener("load", () => { document.body.textContent = JSON.stringify({
    title: document.title, injected: document.querySelectorAll("#injected").length,
    text: document.body.innerText,
    curve: document.querySelector("#curve").getBoundingClientRect().width,
    pictures: [...document.images].map(each => each.naturalWidth),
    sounds: [...document.querySelectorAll("audio")].map(each => each.duration),
})})</script>"""


def test_the_report_works_in_a_browser_and_names_stay_text(rom, tmp_path):
    need("chromium", "chromium")
    named = replace(rom, words=(*rom.words[:4], MARKUP))
    odd = Clip(shutil.copy(path_of("dimmer"), tmp_path / f"{MARKUP}.flac"), MARKUP, MARKUP)
    write_report(evaluate(named, [odd, *load_corpus(TEST)]), tmp_path / "report.html", MARKUP)
    page = (tmp_path / "report.html").read_text()
    assert not re.search(r'(src|href)="(?!data:)', page)
    # Without the page's own policy, so that the probe runs and so would anything injected.
    (tmp_path / "probed.html").write_text(re.sub("<meta http-equiv.*>", "", page) + PROBE)
    flags = "--headless --disable-gpu --disable-quic --no-first-run"
    flags += " --disable-background-networking --disable-component-update --disable-sync"
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    dom = run(
        "chromium",
        *flags.split(),
        *sandbox,
        f"--user-data-dir={tmp_path}/profile",
        "--dump-dom",
        tmp_path / "probed.html",
    ).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert (seen["title"], seen["injected"]) == (MARKUP, 0)
    assert f"{MARKUP}.flac" in seen["text"]
    assert "sensitivity 50" in seen["text"]
    assert seen["curve"] > 300
    assert len(seen["pictures"]) > 25
    assert set(seen["pictures"]) == {30}
    assert len(seen["sounds"]) == 12
    assert all(0.5 < seconds < 2 for seconds in seen["sounds"])


def test_the_report_counts_a_typed_roms_templates(tmp_path):
    write_report(evaluate(typed_rom(), [Clip(path_of("stop"), "stop")]), tmp_path / "a.html")
    assert "5 words, 5 templates" in (tmp_path / "a.html").read_text()


def test_why_draws_the_differing_bits(tmp_path):
    assert (
        'Accepted as "stop"'
        in popword("why", ROM, path_of("stop"), "-o", tmp_path / "why.png").stdout
    )
    red = np.abs(imread(tmp_path / "why.png")[..., :3] * 255 - (0xCB, 0x18, 0x1D)).max(axis=2) < 1
    assert red.mean() > 0.01


@pytest.mark.parametrize(
    ("audio", "verdict"),
    [(np.zeros(8000), "No answer"), (say("stop")[::-1], "Rejected")],
    ids=range(2),
)
def test_why_also_explains_no_answer_and_a_rejection(rom, tmp_path, audio, verdict):
    assert explain(
        replace(rom, words=(r"$\oops$", "灯", "c", "d", "e")), audio, tmp_path / "why.svg"
    ).startswith(verdict)
    assert "<svg" in (tmp_path / "why.svg").read_text()
