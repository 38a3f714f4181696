"""What differs between Linux, macOS and Windows. cibuildwheel and `.ci/wine` run only this."""

import io
import json
import shutil
import subprocess
import sys
import wave

import numpy as np
import pytest
from popword._native import lib

from popword import Recognizer, Rom, matching, toolchain, write_wav
from popword.hil.ports import over_standard_streams
from support import REPOSITORY, ROM, run, spoken

COMMAND = sys.executable, "-c", "from popword.cli import main; main()"


def popword(*arguments, **options):
    return run(*COMMAND, *arguments, **options).stdout


def test_the_first_example_in_a_folder_and_a_script_beyond_ascii(tmp_path):
    (folder := tmp_path / "Zoë 漢字").mkdir()
    typed = "--wake", "brighter", "--say", "停=stop", "--say", "dimmer"
    popword("build", *typed, "-o", "lamp.rom", cwd=folder)
    write_wav(folder / "é.wav", spoken("brighter", "stop"))
    heard = popword("recognize", "lamp.rom", "é.wav", cwd=folder).splitlines()
    assert [line.split("  ")[:3:2] for line in heard] == [["é.wav", "brighter"], ["é.wav", "停"]]
    for format_, name in ("uf2", "lamp.uf2"), ("web", "lamp.html"), ("esphome", "home"):
        popword("export", "lamp.rom", "--format", format_, "-o", name, cwd=folder)
    assert (folder / "lamp.uf2").read_bytes().startswith(b"UF2\n")
    assert "停" in (folder / "home/components/popword/words.json").read_text("utf-8")


def test_a_piped_wav():
    with wave.open(file := io.BytesIO(), "wb") as wav:
        wav.setparams((1, 2, 16000, 0, "NONE", ""))
        wav.writeframes(spoken("stop", "dimmer").tobytes())
    lines = popword("recognize", ROM, "-", "--json", input=file.getvalue()).splitlines()
    assert [json.loads(line)["word"] for line in lines] == ["stop", "dimmer"]


def test_a_reader_that_has_left_costs_no_file(tmp_path):
    arguments = "build", REPOSITORY / "examples/corpus/train", "--classic", "-o", tmp_path / "a.rom"
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert (process.returncode, len(Rom.load(tmp_path / "a.rom").words)) == (0, 5)


def test_the_vector_kernels_are_there_and_agree_with_the_plain_ones(rom):
    assert lib.popword_best_kernel() != lib.POPWORD_KERNEL_PORTABLE
    bits = np.random.default_rng(0).integers(1 << 14, size=(120, 30))
    fast, plain = (matching.distances(bits, bits, rom.settings, portable=p) for p in (False, True))
    assert (fast == plain).all()
    heard = Recognizer("computer").recognize_file(REPOSITORY / "examples" / "sentence.flac")
    assert [(each.word, each.distance) for each in heard] == [("computer", 119), ("stop", 130)]


def test_a_program_stands_in_for_a_serial_port(tmp_path):
    echo = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read(256))"
    with over_standard_streams([sys.executable, "-c", echo], tmp_path) as port:
        port.timeout = 60
        port.write(bytes(range(256)))
        assert port.read(256) == bytes(range(256))
        with pytest.raises(OSError, match="has ended"):
            port.read()


@pytest.mark.parametrize(
    ("system", "advice"),
    [
        ("linux", "on Debian, install nodejs npm"),
        ("darwin", "run `brew install node`"),
        ("win32", "run `winget install OpenJS.NodeJS.LTS`"),
    ],
)
def test_advice_fits_the_system(monkeypatch, system, advice):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    monkeypatch.setattr(sys, "platform", system)
    message = toolchain.missing("It", ["node", "npm"], "nodejs npm")
    assert message == f"It needs node and npm on the PATH: {advice}"
