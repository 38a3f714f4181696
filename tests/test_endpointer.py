import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from popword import Recognizer
from support import noise, pcm, say, spoken

STOP = np.trim_zeros(say("stop"))


def words(recognizer, *parts):
    return [each.word for each in recognizer.recognize(pcm(*parts))]


def over_noise(level, seconds_before):
    return np.r_[np.zeros(round(seconds_before * 16000)), STOP, np.zeros(8000)] + noise(
        round(seconds_before * 16000) / 16000 + (len(STOP) + 8000) / 16000, level, seed=1
    )


@given(st.floats(0.1, 3), st.floats(0.1, 2), st.floats(0, 100), st.floats(200, 4000))
def test_a_burst_is_found_where_it_is(rom, before, length, level, hz):
    time = np.arange(round((before + length + 1) * 16000)) / 16000
    burst = 6000 * np.sin(2 * np.pi * hz * time) * ((time >= before) & (time < before + length))
    (found,) = Recognizer(rom).recognize(pcm(burst + noise(len(time) / 16000, level)))
    margin, slack = rom.settings.margin_frames / 100, 0.03 + length / 25
    assert found.start == pytest.approx(before - margin, abs=slack)
    assert found.end == pytest.approx(before + length + margin, abs=slack + 0.03)


def test_a_stream_may_start_and_end_in_mid_word(recognizer):
    assert words(recognizer, STOP[300:-600]) == ["stop"]
    assert words(recognizer, STOP[300:], np.zeros(8000), STOP[:-600]) == ["stop", "stop"]


@pytest.mark.parametrize(
    "sound", [np.zeros(50000), np.full(50000, 20000), noise(5, 1), noise(5, 5000), np.zeros(0)]
)
def test_silence_and_steady_noise_hold_nothing(recognizer, sound):
    assert words(recognizer, sound) == []


@pytest.mark.parametrize("level", [0, 10])
def test_clicks_are_not_words(recognizer, level):
    clicks = noise(6, level)
    clicks[9000::11111] = 30000
    assert words(recognizer, clicks) == []
    assert words(recognizer, clicks, over_noise(level, 0.3)) == ["stop"]


def test_words_are_found_again_3_s_after_the_noise_steps_up_by_20_db(recognizer):
    assert words(recognizer, noise(2, 5), over_noise(50, 3)) == ["stop"]


def test_a_faint_word_is_found_a_second_after_the_noise_steps_down(recognizer):
    assert words(recognizer, noise(3, 2000), over_noise(10, 1)) == ["stop"]


def test_noise_that_a_gate_hid_does_not_come_back_as_a_word(recognizer):
    assert words(recognizer, *[noise(1.2, 30), say("stop")] * 3, noise(1, 30)) == ["stop"] * 3


def test_sound_that_never_stops_is_no_word_and_does_not_block_the_next(recognizer):
    time = np.arange(16000 * 20) / 16000
    babble = noise(20, 3000) * (1.05 + np.sin(2 * np.pi * 5 * time))
    assert words(recognizer, noise(1), babble, over_noise(10, 1.5)) == ["stop"]


def test_results_do_not_drift_and_times_survive_the_counter_wrapping(recognizer):
    cycle = pcm(spoken("dimmer"), noise(1, 3))[:32000]
    recognizer.feed(cycle)
    recognizer._state.endpointer.frame = 2**32 - 20080
    found = [each for _ in range(300) for each in recognizer.feed(cycle)]
    assert {each.word for each in found} == {"dimmer"}
    assert np.diff([each.start for each in found]) == pytest.approx(2)
    assert found[-1].distance == found[5].distance
