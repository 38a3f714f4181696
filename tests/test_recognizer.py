import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from popword import AudioError, PopwordError, Recognizer, Rom, RomError
from support import ROM, WORDS, path_of, run, say, spoken

STOP = say("stop")


@pytest.mark.parametrize(
    "audio",
    [
        STOP / 32768,
        (STOP / 32768).astype(np.float32),
        (STOP / 32768).tolist(),
        STOP.astype(">i2"),
        np.repeat(STOP, 2)[::2],
        STOP[::-1].copy()[::-1],
        STOP[:, None],
        np.frombuffer(b"\0" + STOP.tobytes(), np.int16, offset=1),
    ],
)
def test_other_forms_of_an_array_convert_rightly(recognizer, audio):
    assert recognizer.recognize(audio) == recognizer.recognize(STOP)
    assert [each.word for each in recognizer.recognize(audio)] == ["stop"]


@pytest.mark.parametrize(
    "audio",
    [
        STOP.astype(float),
        STOP.astype(np.int32),
        STOP.astype(np.uint16),
        np.c_[STOP, STOP],
        [0.1, np.nan],
        STOP.tobytes(),
        "a.wav",
        None,
        [[0.1], []],
    ],
)
def test_what_could_be_misread_is_refused(recognizer, audio):
    with pytest.raises(AudioError):
        recognizer.feed(audio)


def test_the_rom_outlives_its_buffer():
    buffer = bytearray(ROM.read_bytes())
    recognizer = Recognizer(Rom.from_bytes(buffer))
    buffer[:] = bytes(len(buffer))
    del buffer
    gc.collect()
    assert recognizer.recognize(STOP)[0].word == "stop"


def test_two_threads_may_share_a_recognizer(recognizer):
    with ThreadPoolExecutor(2) as pool:
        assert [
            found[0].word for found in pool.map(recognizer.recognize, map(say, WORDS * 20))
        ] == [*WORDS * 20]
        fed = pool.map(recognizer.feed, [spoken("stop")] * 40)
        assert [each.word for found in fed for each in found] == ["stop"] * 40


def test_sensitivity_and_the_mask_change_at_run_time(recognizer):
    recognizer.sensitivity = 0
    (strict,) = recognizer.recognize(STOP)
    assert (strict.word, strict.nearest) == (None, "stop")
    recognizer.set_active(["dimmer"])
    assert recognizer.recognize(STOP)[0].nearest == "dimmer"
    recognizer.set_active([])
    assert recognizer.recognize(STOP)[0].nearest is None
    with pytest.raises(PopwordError, match="no word"):
        recognizer.set_active(["nope"])
    with pytest.raises(PopwordError, match="0 to 100"):
        recognizer.sensitivity = 0.5


def test_recognizing_imports_no_heavy_library():
    script = """if True:
        import atexit, sys, popword.cli
        atexit.register(lambda: print(*sys.modules))
        popword.cli.main()"""
    printed = run(sys.executable, "-c", script, "recognize", ROM, path_of("stop")).stdout.split()
    assert {"stop", "av"} <= set(printed)
    assert {"numba", "scipy", "matplotlib"}.isdisjoint(printed)


def test_a_rom_may_be_given_by_its_name_or_path():
    assert Recognizer("english").rom == Rom.load("english")
    assert Recognizer(ROM).recognize(STOP)[0].word == "stop"
    with pytest.raises(RomError, match="not bytes"):
        Recognizer(ROM.read_bytes())
