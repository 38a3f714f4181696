"""Runs the manual's `sh` and `python` examples, and compiles its C. `console` needs hardware."""

import inspect
import os
import re
import shutil
import sys
import textwrap
from dataclasses import replace

import pytest

import popword as package
from popword import Rom, build, export, read_audio, write_wav
from support import (
    POPWORD,
    REPOSITORY,
    ROM,
    TEST,
    TRAIN,
    WAKE_ROM,
    WORDS,
    copy_takes,
    run,
    say,
    spoken,
)

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]


def blocks(page, language):
    found = re.findall(
        rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE
    )
    return "\n".join(map(textwrap.dedent, found))


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pytest.fixture
def desk(tmp_path):
    """The files that the examples name."""
    replace(Rom.load(ROM), training_marks=b"").save(tmp_path / "lights.rom")
    shutil.copy(WAKE_ROM, tmp_path / "lamp.rom")
    write_wav(tmp_path / "room.wav", spoken("brighter", "stop"))
    (tmp_path / "room.txt").write_text("0.7\t1.2\tbrighter\n")
    copy_takes(tmp_path / "takes")
    copy_takes(tmp_path / "new-takes", pattern="f1_*")
    shutil.copytree(
        TEST / "_unknown_", tmp_path / "other-words", ignore=shutil.ignore_patterns("m4_3.*")
    )
    (tmp_path / "new-other-words").mkdir()
    for word in WORDS:
        write_wav(tmp_path / "new-other-words" / f"backwards {word}.wav", say(word)[::-1])
    write_wav(tmp_path / "hello.wav", read_audio(TEST / "_unknown_" / "m4_3.flac").samples)
    write_wav(tmp_path / "clip.wav", say("stop"))
    write_wav(tmp_path / "long.wav", spoken(*["stop"] * 3))
    say("stop").tofile(tmp_path / "dump.raw")
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    write_wav(tmp_path / "kitchen.wav", read_audio(tmp_path / "examples/sentence.flac").samples)
    (tmp_path / "kitchen.txt").write_text("2.1\t2.7\tcomputer\n2.9\t3.3\tstop\n")
    (own := tmp_path / "own" / "hey lamp").mkdir(parents=True)
    for number, take in enumerate(["m1_1", "m1_2", "m2_1"], 1):
        samples = read_audio(TRAIN / "lights on" / f"{take}.flac").samples
        write_wav(own / f"me_{number}.wav", samples)
    write_wav(tmp_path / "order.wav", say("lights on"))
    (tmp_path / "orders.csv").write_text("path,word,brightness,colour\norder.wav,TurnOn,,\n")
    return tmp_path


@pages_with("sh")
def test_shell_examples(page, desk):
    path = f"{POPWORD.parent}{os.pathsep}{os.environ['PATH']}"
    done = run("sh", "-ec", blocks(page, "sh"), cwd=desk, env=os.environ | {"PATH": path})
    assert done.stdout
    assert "were in training" not in done.stderr


@pages_with("python")
def test_python_examples(page, desk):
    (desk / "example.py").write_text(code := blocks(page, "python"))
    assert run(
        sys.executable, *["-m", "pytest"] * ("def test_" in code), "example.py", cwd=desk
    ).stdout


@pages_with("c")
def test_c_examples(page, tmp_path):
    rom = "computer" if page.name in ("wake-phrases.md", "enrolment.md") else ROM
    if page.name == "sentences.md":
        rom = build(grammar=REPOSITORY / "examples" / "lamp.yaml").rom
    export(rom, "c", tmp_path)
    (tmp_path / "page.c").write_text('#include "popword_image.h"\n' + blocks(page, "c"))
    assert not run("cc", "-std=c99", "-Wall", "-Wextra", "-c", "page.c", cwd=tmp_path).stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings
            ]


@pytest.mark.parametrize("name", [name for name in package.__all__ if name.islower()])
def test_a_public_functions_docstring_describes_each_parameter(name):
    function = getattr(package, name)
    described = re.findall(r"(?m)^    (\w+): \S", inspect.getdoc(function))
    assert described == list(inspect.signature(function).parameters)
