"""`listen`, `record` and `split`. The microphone is an ALSA device that plays a file."""

import json
import os
import pty
import subprocess
import sys
from unittest.mock import MagicMock

import numpy as np
import pytest
import soxr

from popword import evaluate, load_corpus, write_wav
from popword.audio.microphone import open_microphone
from popword.corpus.recording import record
from support import POPWORD, ROM, noise, pcm, popword, say, spoken


def alsa(folder, configuration):
    try:
        import sounddevice  # noqa: F401
    except OSError:
        pytest.skip("needs PortAudio: install libportaudio2")
    (folder / "alsa.conf").write_text(configuration)
    return os.environ | {"ALSA_CONFIG_PATH": str(folder / "alsa.conf")}


def microphone(folder, samples):
    """PortAudio finds 44.1 kHz to be this device's rate. It repeats stale samples at the end."""
    soxr.resample(pcm(samples, noise(5, 3)), 16000, 44100).tofile(folder / "microphone.raw")
    device = (
        f'type file slave.pcm {{ type null }} file "/dev/null" infile "{folder}/microphone.raw"'
    )
    return alsa(folder, f"pcm.default {{ {device} }}")


def test_listen_hears_a_microphone(tmp_path):
    environment = microphone(tmp_path, spoken("lights on", "stop"))
    done = popword("listen", ROM, "--seconds", 5, "--json", env=environment)
    assert [json.loads(line)["word"] for line in done.stdout.splitlines()] == ["lights on", "stop"]


def test_no_microphone_gets_a_clear_message(tmp_path):
    assert (
        "no microphone found"
        in popword("listen", env=alsa(tmp_path, "pcm.default { type hw card 31 }"), status=1).stderr
    )


def test_listen_reads_a_pipe_with_the_english_rom_and_shows_the_level():
    ours, theirs = pty.openpty()
    command = [POPWORD, "listen", "--raw", "s16le"]
    done = subprocess.run(
        command, input=say("stop").tobytes(), stdout=subprocess.PIPE, stderr=theirs, check=True
    )
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert b"stop" in done.stdout
    assert "Listening for: down, go" in shown
    assert "[####" in shown


def test_record_asks_again_after_a_bad_take_and_overwrites_nothing(rom, tmp_path):
    audio = pcm(
        spoken("stop"), say("stop") * 40.0, spoken("stop", "lights on", "stop", *["dimmer"] * 3)
    )
    corpus = tmp_path / "takes"
    for delay in 0, 50:
        environment = microphone(tmp_path, pcm(np.zeros(delay), audio))
        done = popword(
            "record", corpus, "stop", "dimmer", "--takes", 3, "--speaker", "ann", env=environment
        )
    assert "That was clipped" in done.stderr
    assert "That was unlike the other takes" in done.stderr
    assert [clip.path.name for clip in load_corpus(corpus)] == [
        f"ann_0{take}.wav" for take in range(1, 7)
    ] * 2
    assert evaluate(rom, corpus).accuracy.value == 1


def test_record_keeps_its_takes_when_the_audio_ends_or_stays_silent(tmp_path):
    for rest, cause in (0, "ended after 1 takes"), (25, "muted"):
        audio = pcm(spoken("stop") + rest, np.zeros(rest * 16000))
        assert (
            cause
            in popword(
                "record", tmp_path, "stop", "--raw", "s16le", input=audio.tobytes(), status=1
            ).stderr
        )
    assert len(load_corpus(tmp_path)) == 2
    assert (
        "cannot name"
        in popword("record", tmp_path, "../up", "--raw", "s16le", input=b"00", status=1).stderr
    )


def test_record_from_a_file_saves_one_word_a_take_up_to_the_last(rom, tmp_path):
    write_wav(tmp_path / "a.wav", spoken(*["stop"] * 3, *["dimmer"] * 3, pause=0.1)[:-4000])
    for _ in range(2):
        options = "--takes", 3, "--input", tmp_path / "a.wav"
        popword("record", tmp_path / "takes", "stop", "dimmer", *options)
    heard = [[u.word for u in each.utterances] for each in evaluate(rom, tmp_path / "takes").spoken]
    assert heard == [["dimmer"]] * 3 + [["stop"]] * 3


def test_record_asks_again_where_the_microphone_overflowed(tmp_path, monkeypatch):
    audio = spoken("stop", "stop")
    reads = ((audio[at : at + 800, None], at == 14400) for at in range(0, len(audio), 800))
    library = MagicMock(PortAudioError=OSError)
    library.query_devices.return_value = {"default_samplerate": 16000}
    library.InputStream.return_value.read.side_effect = reads
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    prompts = []
    with open_microphone() as source:
        assert len(record(source, tmp_path, ["stop"], 1, prompt=prompts.append)) == 1
    assert "broken up" in prompts[1]


def test_split_cuts_a_long_recording_into_takes(rom, tmp_path):
    write_wav(tmp_path / "lights on.wav", spoken(*["lights on"] * 6, pause=0.1))
    for speaker in "ann", "bo":
        options = "-o", tmp_path / "takes", "--speaker", speaker
        done = popword("split", tmp_path / "lights on.wav", *options)
    assert "6 were in the corpus already" in done.stderr
    scored = evaluate(rom, tmp_path / "takes")
    assert [[each.word for each in outcome.utterances] for outcome in scored.spoken] == [
        ["lights on"]
    ] * 6
