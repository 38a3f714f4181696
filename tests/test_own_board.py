import sys

import pytest

from popword import DeviceError, export
from popword.hil import Board, connect
from support import REPOSITORY, ROM, WAKE_ROM, available, path_of, popword, run, say

FLASHER = """
import os, subprocess, sys, tty
board, host = os.openpty()
tty.setraw(host)
os.symlink(os.ttyname(host), "port")
streams = {"stdin": board, "stdout": board, "stderr": subprocess.DEVNULL, "pass_fds": [host]}
subprocess.run(["cp", sys.argv[1], "flashed"], check=True)
subprocess.Popen(["timeout", "20", "./flashed"], **streams)
"""


@pytest.mark.parametrize("source", [ROM, WAKE_ROM], ids=["pauses", "wake"])
def test_the_exported_skeleton_passes_as_it_is(tmp_path, source):
    available("mps2-an386")
    popword("export", source, "--format", "firmware", "-o", tmp_path / "my board")
    options = "--board", "./my board", "--engine", "my board/popword_engine", "--semihosting"
    done = popword("hil", source, path_of("brighter"), *options, cwd=tmp_path)
    assert " s  brighter  " in done.stdout
    assert "my board: 0 retries" in done.stderr
    run("make", cwd=tmp_path / "my board")
    assert (tmp_path / "my board/firmware.elf").stat().st_size > 10000


def test_the_skeletons_own_uart_works_and_a_second_export_keeps_the_port(tmp_path):
    available("mps2-an386")
    export(ROM, "firmware", tmp_path)
    (port := tmp_path / "board.c").write_text(port.read_text().replace("my board", "lamp"))
    export(ROM, "firmware", tmp_path)
    with connect(ROM, board=tmp_path) as rig:
        assert (rig.device.name, rig.recognize(say("stop"))[0].word) == ("lamp", "stop")


def test_a_folder_that_is_too_small_for_a_new_rom_gets_the_steps_that_mend_it(tmp_path):
    available("mps2-an386")
    assert export(ROM, "firmware", tmp_path) == []
    first, second = export("computer", "firmware", tmp_path)
    assert "board.c is too small" in first and "board.toml has too little memory" in second
    for name in "board.c", "board.toml", "link.ld":
        (tmp_path / name).unlink()
    assert export("computer", "firmware", tmp_path) == []
    with connect("computer", board=tmp_path, semihosting=True) as rig:
        assert rig.recognize(say("stop")) == []


def test_a_board_that_is_flashed_is_reached_through_its_port(tmp_path):
    (tmp_path / "board.c").write_text((REPOSITORY / "firmware_sim/boards/host/board.c").read_text())
    (tmp_path / "flash.py").write_text(FLASHER)
    (tmp_path / "board.toml").write_text(
        f"""\ufeffcompiler = ["cc"]\r\nshared = ["rom_in_ram.c"]\r\nport = "{tmp_path}/port"
        flash = ["{sys.executable}", "flash.py", "{{firmware}}"]"""
    )
    assert " s  stop  " in popword("hil", ROM, path_of("stop"), "--board", tmp_path).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "board.toml: No such file"),
        ("compiler = [", "board.toml: "),
        ("", "names no compiler"),
        ('compiler = "cc -O2"', "compiler must be a list of strings"),
        ('compiler = ["cc"]\nbauds = 9600', "'bauds' is no key"),
        ('compiler = ["cc"]\nshared = ["../x.c"]', "is not shared"),
        ('compiler = ["cc"]\nflash = ["a"]\nemulator = ["b"]', "not both"),
    ],
)
def test_a_wrong_description_says_what_is_wrong(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "board.toml").write_text(content)
    with pytest.raises(DeviceError, match=cause):
        Board.named(tmp_path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            'compiler = ["xtensa-gcc"]\npackages = "gcc-xtensa"',
            "needs xtensa-gcc.*install gcc-xtensa",
        ),
        ('compiler = ["cc"]', "(?s)cc failed.*board_read"),
        ('compiler = ["cc"]\nflash = ["true"]', "needs a port"),
    ],
)
def test_a_board_that_cannot_start_says_why(tmp_path, content, cause):
    (tmp_path / "board.toml").write_text(content)
    with pytest.raises(DeviceError, match=cause), connect(ROM, board=tmp_path):
        pass
