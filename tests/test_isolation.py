"""No command uses the network, or leaves anything outside its output and popword's cache."""

import os
import re
from pathlib import Path

import pytest

from support import POPWORD, ROM, TEST, need, path_of, run

CHANGING = "creat,mkdir,mkdirat,rename,renameat,renameat2,link,linkat,symlink,symlinkat,truncate"
CALLS = ",".join(f"?{name}" for name in f"socket,open,openat,{CHANGING}".split(","))


def trespasses(folder, *command):
    """By its system calls, so that what compiled libraries do is seen too."""
    need("strace", "strace")
    allowed = [folder / "out", folder / "cache"]
    for each in *allowed, folder / "home":
        each.mkdir()
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder / "home"),
        "POPWORD_CACHE": str(folder / "cache"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    options = "-f", "-qq", "--seccomp-bpf", "-s", 4096, "-e", f"trace={CALLS}", "-o", folder / "log"
    run("strace", *options, *command, cwd=folder / "out", env=environment)
    found = []
    for line in (folder / "log").read_text().splitlines():
        if not (call := re.match(r"\d+ +(\w+)\(", line)):
            continue
        if call[1] in CHANGING.split(",") or re.search("O_WRONLY|O_RDWR|O_CREAT", line):
            paths = [folder / "out" / name for name in re.findall(r'"([^"]*)"', line)]
            # /dev has the null device and semaphores, of which nothing stays.
            inside = (any(map(path.is_relative_to, [*allowed, Path("/dev")])) for path in paths)
            found += [line] * (not all(inside))
        elif call[1] == "socket":
            found.append(line)
    return found


def test_a_socket_and_a_stray_file_are_noticed(tmp_path):
    script = "import pathlib, socket; socket.socket(); (pathlib.Path.home() / 'a').touch()"
    assert len(trespasses(tmp_path, POPWORD.with_name("python"), "-c", script)) == 2


@pytest.mark.parametrize(
    "command",
    [
        ["build", "--wake", "hey lamp", "--say", "lights on", "-o", "a.rom"],
        ["build", "--wake", "مصباح", "--language", "ar", "-o", "a.rom"],
        ["build", TEST, "--classic", "-o", "a.rom"],
        ["recognize", "computer", path_of("stop")],
        ["eval", ROM, TEST, "--report", "a.html"],
        ["why", ROM, path_of("stop"), "-o", "a.png"],
    ],
    ids=["typed", "arabic", "recorded", "recognize", "eval", "why"],
)
def test_a_command_keeps_to_its_output_and_the_cache(tmp_path, command):
    assert trespasses(tmp_path, POPWORD, *command) == []
