"""Nothing is lost."""

import os
import resource
import shutil
import signal
import subprocess

import pytest

from popword.files import write_atomically
from support import POPWORD, ROM, TRAIN, path_of, popword


def test_ctrl_c_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    (tmp_path / "a.rom").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "a.rom", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.rom": b"old"}


def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / "a.hex").write_bytes(b"old")
    done = popword(
        "export", ROM, "--format", "ihex", "-o", tmp_path / "a.hex", status=1, preexec_fn=limit
    )
    assert "cannot write" in done.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.hex": b"old"}


@pytest.mark.parametrize("name", ["take.flac", "no extension"])
def test_no_command_overwrites_a_recording(tmp_path, name):
    take = shutil.copy(path_of("stop"), tmp_path / name)
    for command in (
        ["build", TRAIN, "-o"],
        ["export", ROM, "--format", "srec", "-o"],
        ["eval", ROM, TRAIN, "--report"],
        ["enroll", ROM, TRAIN, "-o"],
        ["hil", ROM, take, "--board", "host", "--junit"],
    ):
        assert "will not be overwritten" in popword(*command, take, status=1).stderr
    assert take.read_bytes() == path_of("stop").read_bytes()


@pytest.mark.parametrize("output", ["missing/a.rom", "."])
def test_a_wrong_output_path_fails_before_any_work(tmp_path, output):
    done = popword("build", TRAIN, "-o", tmp_path / output, status=1)
    assert done.stderr.startswith("error: ")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_build_that_is_stopped_ends_with_its_workers_and_writes_nothing(tmp_path, sent):
    rows = [f"{path},{path.parent.name}" for path in TRAIN.glob("*/*.flac")] * 4
    (tmp_path / "takes.csv").write_text("\n".join(["path,word", *rows]))
    command = [POPWORD, "build", tmp_path / "takes.csv", "-o", tmp_path / "a.rom"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, bufsize=0)
    assert any(b"Augmenting" in line for line in process.stderr)
    process.send_signal(sent)
    _, rest = process.communicate(timeout=120)  # the workers hold the pipe open too
    assert b"Traceback" not in rest
    assert not (tmp_path / "a.rom").exists()
