"""Nothing is lost."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from functools import partial

import pytest

from popword import Rom
from popword.files import write_atomically
from support import (
    POPWORD,
    ROM,
    TEST,
    TRAIN,
    WAKE_ROM,
    WORDS,
    copy_takes,
    noise,
    path_of,
    pcm,
    popword,
    run,
    say,
)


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


def test_a_full_disk_leaves_an_older_export_whole(tmp_path):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    popword("export", ROM, "-o", tmp_path)
    before = contents()
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (8000, 8000))  # the header fits
    done = popword("export", "english", "-o", tmp_path, status=1, preexec_fn=limit)
    assert "cannot write" in done.stderr
    assert contents() == before


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := shutil.copy(WAKE_ROM, tmp_path / "a.rom")).chmod(0o444)
    assert "read-only" in popword("tune", path, "stop=55", "-o", path, status=1).stderr
    assert path.read_bytes() == WAKE_ROM.read_bytes()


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


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_no_command_replaces_its_input(tmp_path, link):
    shutil.copy(ROM, tmp_path / "in.rom")
    shutil.copy(path_of("stop"), tmp_path / "take.flac")
    (tmp_path / "list.tsv").write_text("path\tword\ntake.flac\tstop\n")
    (tmp_path / "dump.png").write_bytes(bytes(4000))
    (copy_takes(tmp_path / "takes") / "testing_list.txt").touch()
    raw = "dump.png", "--raw", "s16le"
    for victim, *command in (
        ("in.rom", "export", "in.rom", "--format", "ihex", "-o"),
        ("in.rom", "eval", "in.rom", "takes", "--report"),
        ("list.tsv", "build", "list.tsv", "-o"),
        ("list.tsv", "build", "takes", "--unknown", "list.tsv", "-o"),
        ("list.tsv", "adapt", "in.rom", "list.tsv", "-o"),
        ("takes/testing_list.txt", "enroll", "in.rom", "takes", "-o"),
        ("dump.png", "why", "in.rom", *raw, "-o"),
        ("dump.png", "hil", "in.rom", *raw, "--board", "host", "--junit"),
    ):
        before, output = (tmp_path / victim).read_bytes(), victim
        if link:
            (tmp_path / (output := "link.png")).unlink(missing_ok=True)
            link(tmp_path / victim, tmp_path / output)
        assert "not be overwritten" in popword(*command, output, status=1, cwd=tmp_path).stderr
        assert (tmp_path / victim).read_bytes() == before


def test_a_rom_may_be_updated_in_place(tmp_path):
    path = shutil.copy(ROM, tmp_path / "in.rom")
    popword("enroll", path, path_of("stop"), "--word", "Stop", "-o", path)
    assert (Rom.load(path).words, len(Rom.load(path).templates)) == (WORDS, 26)


@pytest.mark.parametrize("output", ["missing/a.rom", "."])
def test_a_wrong_output_path_fails_before_any_work(tmp_path, output):
    done = popword("build", TRAIN, "-o", tmp_path / output, status=1)
    assert done.stderr.startswith("error: ")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_build_that_is_stopped_ends_with_its_workers_and_writes_nothing(tmp_path, sent):
    rows = [f"{path},{path.parent.name}" for path in TRAIN.glob("*/*.flac")] * 4
    (tmp_path / "takes.csv").write_text("\n".join(["path,word", *rows]))
    command = [POPWORD, "build", tmp_path / "takes.csv", "-o", tmp_path / "a.rom"]
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    process = subprocess.Popen(command, stderr=subprocess.PIPE, bufsize=0, preexec_fn=listening)
    assert any(b"Augmenting" in line for line in process.stderr)
    process.send_signal(sent)
    _, rest = process.communicate(timeout=120)  # the workers hold the pipe open too
    assert b"Traceback" not in rest
    assert not (tmp_path / "a.rom").exists()


def run_unread(*arguments, **options):
    """With both outputs in a pipe whose reader has left."""
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        command = list(map(str, [POPWORD, *arguments]))
        return subprocess.run(command, stdout=pipe, stderr=pipe, timeout=120, **options).returncode


@pytest.mark.parametrize(
    "command",
    [
        ["eval", ROM, TEST, "--report"],
        ["hil", ROM, path_of("stop"), path_of("dimmer"), "--board", "host", "--junit"],
        ["build", TEST, "--classic", "-o"],
    ],
    ids=["eval", "hil", "build"],
)
def test_a_file_is_written_though_nobody_reads_the_output(tmp_path, command):
    assert run_unread(*command, tmp_path / "out") == 0
    assert (tmp_path / "out").stat().st_size > 100


def test_listening_ends_when_nobody_reads_the_words():
    reading, writing = os.pipe()
    with os.fdopen(reading) as source, os.fdopen(writing, "wb", 0) as endless:
        endless.write(pcm(say("stop"), noise(0.5, 3)).tobytes())  # less than a pipe holds
        assert run_unread("listen", ROM, "--raw", "s16le", stdin=source) == 1


@pytest.mark.parametrize("place", ["compiled()", "ctypes.CFUNCTYPE(None)(called_back)()"])
def test_ctrl_c_inside_numba_or_its_compiler_ends_quietly(tmp_path, place):
    script = f"""if True:
        import ctypes, signal, time, numba, numpy, popword, popword.cli
        signal.signal(signal.SIGINT, signal.default_int_handler)
        press = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(("raise", ctypes.CDLL(None)))

        @numba.njit
        def compiled():
            press(2)
            return numpy.zeros(1), numpy.zeros(1)

        def called_back():
            signal.raise_signal(signal.SIGINT)

        def build(*arguments, **options):
            {place}
            for _ in range(500):
                time.sleep(0.01)
            print("went on")

        popword.build = build
        popword.cli.main()"""
    done = run(sys.executable, "-c", script, "build", TRAIN, "-o", tmp_path / "a.rom", status=130)
    assert (done.stdout, done.stderr.strip()) == ("", "")
