import json
import re
import shutil
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
import serial
from serial import rfc2217

from popword import DeviceError, Rom, TakeRefused, load_corpus, read_audio
from popword.hil import BOARDS, Board, Device, Rig, connect
from popword.hil.link import END
from popword.rom.image import IsolatedRom
from support import REPOSITORY, ROM, WORDS, available, path_of, popword, say, spoken

BUDGETS = {"microbit": (2_000_000, 1_200_000), "mps2-an386": (1_200_000, 700_000)}


@pytest.mark.parametrize("board", BOARDS)
def test_each_board_prints_what_recognize_prints(board):
    done = popword("hil", ROM, path_of("stop"), "--board", available(board), "--json")
    assert done.stdout == popword("recognize", ROM, path_of("stop"), "--json").stdout
    assert json.loads(done.stdout).keys() == {"file", "start", "end", "word", "nearest", "distance"}
    assert "0 retries" in done.stderr


@pytest.mark.parametrize("board", BOARDS)
def test_streams_masks_and_enrolment_agree_with_the_host(rom, board):
    backwards = say("dimmer")[::-1]
    with connect(rom, board=available(board), semihosting=True) as rig:
        assert tuple(each.word for each in rig.recognize(spoken(*WORDS)[:-1])) == WORDS
        rig.enrol("remmid", backwards)
        with pytest.raises(TakeRefused, match="too like"):
            rig.enrol("again", backwards)
        with pytest.raises(TakeRefused, match="longer than 2 s"):
            rig.enrol("endless", np.tile(say("dimmer")[4000:-4000], 12))
        assert rig.recognize(backwards)[0].word == "remmid"
        rig.remove("remmid")
        assert rig.recognize(backwards)[0].word is None
        rig.configure(100, ["dimmer", "brighter"])
        assert rig.recognize(say("stop"))[0].nearest in ("dimmer", "brighter")
        rig.recognize(np.random.default_rng(0).choice([-32768, 32767], 50000).astype(np.int16))


@pytest.mark.parametrize("board", BUDGETS)
def test_the_arabic_rom_keeps_within_the_budgets(corpora, board):
    listening, deciding = BUDGETS[board]
    with connect(Rom.load("arabic"), board=available(board), semihosting=True) as rig:
        runs = [
            rig.compare(read_audio(clip.path).samples)
            for clip in load_corpus(corpora / "arabic/test.csv")[::13]
        ]
        costs = rig.summarise(runs)
    assert [run.difference for run in runs if run.difference] == []
    assert listening / 2 < costs["listening_a_second"] <= listening
    assert deciding / 2 < costs["deciding_worst"] <= deciding
    assert 2000 < costs["state_bytes"] < costs["state_bytes"] + costs["stack_bytes"] <= 3000
    assert costs["longest_step"] <= 20_000


@pytest.mark.parametrize("board", BOARDS[1:])
def test_real_english_clips_are_identical(corpora, board):
    with connect(Rom.load("english"), board=available(board), semihosting=True) as rig:
        runs = [
            rig.compare(read_audio(clip.path).samples)
            for clip in load_corpus(corpora / "commands/test.csv")[::25]
        ]
        assert rig.summarise(runs)["deciding_worst"] <= 2_000_000
    assert [run.difference for run in runs] == [None] * 41


@pytest.mark.parametrize("board", BOARDS[1:])
def test_the_engine_needs_no_float_heap_stdio_or_global(board):
    size, symbols = Board.named(available(board)).footprint()
    assert "popword_enrol" in symbols
    foreign = [
        name
        for name in symbols
        if name.startswith("__")
        and not name.endswith(
            ("_start", "_end", "_start__", "_end__", "end__", "$", "BEGIN__", "END__")
        )
    ]
    assert foreign == []  # it linked with no C library, and took nothing from libgcc
    assert board not in BUDGETS or size <= 8000


@pytest.mark.parametrize(
    ("file", "right", "wrong", "stage"),
    [
        ("filterbank.c", "scaled >> 8,", "scaled >> 8 | 1,", "filterbank differs at frame 0"),
        ("floors.c", "LULL_STEPS = 24", "LULL_STEPS = 2", "endpointer differs at frame"),
        (
            "pattern.c",
            "- floor_log, 255)",
            "- floor_log, 255) ^ (frame == 7)",
            "pattern differs at frame 7",
        ),
        (
            "layers.c",
            "= (uint16_t)bits;",
            "= (uint16_t)bits ^ (frame == 12);",
            "zones differs at frame 12",
        ),
        ("dtw.c", "return handicap +", "return (handicap | 1) +", "matching differs"),
    ],
)
def test_a_planted_one_bit_fault_is_caught_and_placed(tmp_path, file, right, wrong, stage):
    (source,) = shutil.copytree(REPOSITORY / "engine", tmp_path / "engine").rglob(file)
    assert right in source.read_text()
    source.write_text(source.read_text().replace(right, wrong))
    options = "--board", "host", "--engine", tmp_path / "engine", "--junit", tmp_path / "hil.xml"
    assert stage in popword("hil", ROM, path_of("stop"), *options, status=1).stderr
    assert stage in ElementTree.parse(tmp_path / "hil.xml").find("testcase/failure").get("message")


class Line:
    """A serial port with a fault between the host and a real firmware."""

    baudrate = 10**7

    def __init__(self, ports, damage=lambda data: data):
        self.ports, self.damage, self.writes, self.resets_at = list(ports), damage, 0, ()
        for port in ports:
            port.timeout = 0.005

    in_waiting = property(lambda self: self.ports[0].in_waiting)

    def write(self, data):
        self.writes += 1
        if self.writes in self.resets_at:
            self.ports.pop(0)
        self.ports[0].write(self.damage(data))

    def read(self, count):
        return self.damage(self.ports[0].read(count))


@pytest.fixture
def firmware():
    with Board.named("host").running() as port:
        yield port


@pytest.mark.parametrize("fault", ["drop", "corrupt", "insert"])
def test_a_noisy_line_costs_retries_and_changes_no_result(rom, firmware, fault):
    rng = np.random.default_rng(0)

    def damage(data):
        if not data or rng.random() > 0.08:
            return data
        at = rng.integers(len(data))
        return (
            data[:at]
            + {"drop": b"", "corrupt": bytes([data[at] ^ 4]), "insert": END + data[at : at + 1]}[
                fault
            ]
            + data[at + 1 :]
        )

    rig = Rig(Device(Line([firmware], damage), rom, timeout=0.15))
    assert [each.word for each in rig.recognize(spoken("stop", "dimmer"))] == ["stop", "dimmer"]
    assert rig.device.link.retries > 2


def test_a_reset_in_mid_clip_is_survived_with_enrolments_and_settings(rom, firmware):
    with Board.named("host").running() as restarted:
        line = Line([firmware, restarted])
        rig = Rig(Device(line, rom))
        rig.enrol("remmid", say("dimmer")[::-1])
        rig.configure(active=["remmid", "stop"])
        line.resets_at = [line.writes + 12]
        assert rig.recognize(say("dimmer")[::-1])[0].word == "remmid"
        assert rig.device.restarts == 1


@pytest.mark.parametrize("noise", [b"", b"babble", b"\xc0ab"])
def test_a_dead_or_babbling_device_is_an_error(rom, firmware, noise):
    device = Device(line := Line([firmware]), rom, timeout=0.05)
    line.damage = lambda data: noise
    with pytest.raises(DeviceError, match="did not answer"):
        device.trace(say("stop"))


@contextmanager
def slow_uart(firmware):
    """A pyserial URL for the firmware, at about half of real time."""
    firmware.timeout = 0.001
    with socket.create_server(("127.0.0.1", 0)) as server:

        def relay():
            with server.accept()[0] as host:
                host.settimeout(0.001)
                while True:
                    with suppress(TimeoutError):
                        if not (data := host.recv(160)):
                            return
                        time.sleep(len(data) / 16000)
                        firmware.write(data)
                    host.sendall(firmware.read(4096))

        threading.Thread(target=relay, daemon=True).start()
        yield f"socket://127.0.0.1:{server.getsockname()[1]}"


def test_a_port_slower_than_real_time(firmware):
    with slow_uart(firmware) as url:
        assert "stop" in popword("hil", ROM, path_of("stop"), "--port", url).stdout


def test_a_port_behind_an_rfc2217_server(firmware):
    firmware.timeout = 0.001
    with socket.create_server(("127.0.0.1", 0)) as server:

        def relay():
            with server.accept()[0] as host, suppress(OSError):
                host.settimeout(0.001)
                settings = serial.serial_for_url("loop://")  # the firmware has no modem lines
                manager = rfc2217.PortManager(settings, SimpleNamespace(write=host.sendall))
                while True:
                    with suppress(TimeoutError):
                        if not (data := host.recv(4096)):
                            return
                        firmware.write(b"".join(manager.filter(data)))
                    host.sendall(b"".join(manager.escape(firmware.read(4096))))

        threading.Thread(target=relay, daemon=True).start()
        url = f"rfc2217://127.0.0.1:{server.getsockname()[1]}"
        assert "stop" in popword("hil", ROM, path_of("stop"), "--port", url).stdout


def test_the_microbit_selects_its_pins_before_it_enables_its_uart(rom, tmp_path):
    board = Board.named(available("microbit"))
    tracing = "-trace", f"nrf51_uart_write,file={tmp_path}/writes"
    with replace(board, emulator=[*board.emulator, *tracing]).running() as port:
        Device(port, IsolatedRom(rom.bands))
    written = re.findall(r"addr (0x\w+)", (tmp_path / "writes").read_text())
    assert written[:3] == ["0x50c", "0x514", "0x500"]


def test_a_port_that_is_missing_or_only_echoes_is_an_error(tmp_path):
    assert (
        "cannot open"
        in popword("hil", ROM, path_of("stop"), "--port", tmp_path / "tty", status=1).stderr
    )
    options = "--port", "loop://", "--timeout", 0.02, "--junit", tmp_path / "hil.xml"
    assert "did not answer" in popword("hil", ROM, path_of("stop"), *options, status=1).stderr
    assert ElementTree.parse(tmp_path / "hil.xml").getroot().get("errors") == "1"


def test_hil_sweeps_a_simulated_microphone():
    done = popword(
        "hil",
        ROM,
        path_of("stop"),
        "--board",
        "host",
        "--simulate",
        "i2s-mems",
        "--sweep",
        "bits=16,12",
        "--json",
    )
    assert [json.loads(line)["sweep"] for line in done.stdout.splitlines()] == [
        "bits=16",
        "bits=12",
    ]


def test_the_fixture_starts_a_board(popword_rig):
    assert popword_rig(ROM).recognize(say("stop"))[0].word == "stop"
