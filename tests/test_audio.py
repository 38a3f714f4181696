import json
import os
import signal
import socket
import struct
import subprocess
import threading
from contextlib import suppress
from functools import partial

import av
import numpy as np
import pytest
import soundfile
import soxr

from popword import AudioError, RawFormat, read_audio
from popword.audio.decoding import decode
from popword.audio.reading import encode_wav
from support import POPWORD, ROM, WORDS, noise, path_of, pcm, popword, say, spoken

WAV = encode_wav(say("stop"))


def write_with_ffmpeg(path, samples, rate, format, codec, **options):
    with av.open(str(path), "w", format, container_options=options) as container:
        container.metadata["title"] = "a take"
        stream = container.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
        frame.rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


def beside_static(samples, level=0.3, lead=0):
    speech = np.r_[np.zeros(lead), samples, np.zeros(8000)]
    return np.c_[np.random.default_rng(0).uniform(-level, level, len(speech)), speech]


def form(suffix=".wav", rate=16000, change=lambda samples: samples, **options):
    def write(stem, samples):
        path = stem.with_suffix(suffix)
        converted = change(soxr.resample(samples / 32768, 16000, rate))
        if "codec" in options:
            write_with_ffmpeg(path, converted, rate, **options)
        else:
            soundfile.write(path, converted, rate, **options)
        return path

    return write


FORMS = {
    **{f"{rate} Hz": form(rate=rate) for rate in (11025, 22050, 44100, 48000, 192000)},
    **{name: form(subtype=name) for name in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")},
    **{suffix: form(suffix, 44100) for suffix in (".flac", ".ogg", ".mp3", ".aiff", ".WAV")},
    "m4a": form(".m4a", 44100, format="mp4", codec="aac"),
    "m4a named wav": form(".wav", 44100, format="mp4", codec="aac"),
    "3gp": form(".3gp", format="3gp", codec="aac"),
    "webm": form(".webm", 48000, format="webm", codec="libopus"),
    "aac with a tag": form(".aac", format="adts", codec="aac", write_id3v2="1"),
    "alac in caf": form(".caf", format="caf", codec="alac"),
    "flac in ogg": form(".oga", format="ogg", codec="flac"),
    "opus": form(".opus", format="ogg", codec="libopus"),
    "sphere named wav": form(format="NIST"),
    "wav named m4a": form(".m4a", format="WAV"),
    "static": form(change=beside_static),
    "faint static": form(change=lambda x: beside_static(x, 0.02)),
    "static, and speech after 9 s": form(change=lambda x: beside_static(x, lead=9 * 16000)),
    "extensible": form(format="WAVEX", subtype="PCM_24"),
    "dead left": form(change=lambda x: np.c_[np.random.default_rng(0).normal(0, 3e-5, len(x)), x]),
    "inverted": form(rate=48000, change=lambda x: np.c_[x, -x]),
    "offset": form(rate=44100, change=lambda x: x / 2 + 0.45),
    "30 dB down": form(change=lambda x: x / 31.6),
}
LOSSY_FORMS = {
    "8 kHz": form(rate=8000),
    "8 bits": form(subtype="PCM_U8"),
    "8 kHz opus": form(".opus", 8000, format="ogg", codec="libopus"),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_clean_files_word(recognizer, tmp_path, name):
    for word in WORDS:
        assert [
            each.word for each in recognizer.recognize_file(FORMS[name](tmp_path / "a", say(word)))
        ] == [word]


@pytest.mark.parametrize("name", FORMS | LOSSY_FORMS)
def test_each_form_of_real_speech_gives_the_same_word(corpora, tmp_path, name):
    from popword import Recognizer, Rom, best_of, load_corpus

    recognizer, same = Recognizer(Rom.load("arabic")), []
    for clip in load_corpus(corpora / "arabic" / "test.csv")[::7]:
        samples = read_audio(clip.path).samples
        changed = best_of(
            recognizer.recognize_file((FORMS | LOSSY_FORMS)[name](tmp_path / "a", samples))
        )
        same.append(
            changed is not None
            and changed.nearest == best_of(recognizer.recognize(samples)).nearest
        )
    assert np.mean(same) >= (0.95 if name in FORMS else 0.85)


@pytest.mark.parametrize(
    ("name", "warning"),
    [("8 kHz", "lacks the ROM's bands"), ("8 kHz opus", "at 8000 Hz"), ("8 bits", "8 bits")],
)
def test_a_form_that_loses_signal_gets_a_warning(tmp_path, name, warning):
    assert (
        warning in popword("recognize", ROM, LOSSY_FORMS[name](tmp_path / "a", say("stop"))).stderr
    )


def with_lengths(riff, data):
    return WAV[:4] + struct.pack("<I", riff) + WAV[8:40] + struct.pack("<I", data) + WAV[44:]


def through_a_pipe(folder, parts, read):
    def write():
        with (folder / "pipe").open("wb") as pipe, suppress(BrokenPipeError):
            pipe.writelines(parts)

    os.mkfifo(folder / "pipe")
    threading.Thread(target=write, daemon=True).start()
    return read(folder / "pipe")


EXTRA = b"LIST" + struct.pack("<I", 21) + b"INFOISFT\x09\0\0\0a studio\0\0"


@pytest.mark.parametrize(
    "content",
    [
        with_lengths(36, 0),
        with_lengths(0, 0),
        with_lengths(2036, 2000),
        with_lengths(12036, 12000),
        with_lengths(2**32 - 1, 2**32 - 1),
        with_lengths(2**31 - 1, 2**31 - 40),
        WAV[:36] + EXTRA + WAV[36:],
        WAV + EXTRA,
        WAV + b"ID3\3" + bytes(200),
        WAV[:36] + b"LIST\x12\0\0\0INFOINAM\6\0\0\0caf\xe9\0\0" + WAV[36:],
        with_lengths(0, 0) + b"\1",
    ],
    ids=range(11),
)
def test_a_wrong_length_or_an_extra_chunk_changes_no_sample(tmp_path, content):
    (tmp_path / "a.wav").write_bytes(content)
    assert read_audio(tmp_path / "a.wav").samples.tolist() == say("stop").tolist()
    assert through_a_pipe(tmp_path, [content], read_audio).samples.tolist() == say("stop").tolist()


def test_a_flac_of_unknown_length_is_read_to_its_end(tmp_path):
    content = bytearray(path_of("stop").read_bytes())
    content[22:26] = bytes(4)  # the count of samples, as an encoder writing to a pipe leaves it
    (tmp_path / "a.flac").write_bytes(content)
    assert read_audio(tmp_path / "a.flac").samples.tolist() == say("stop").tolist()


@pytest.mark.parametrize("name", ["PCM_24", "FLOAT", "ULAW", "extensible", ".aiff", ".ogg", "webm"])
def test_standard_input_carries_other_forms_too(tmp_path, name):
    content = FORMS[name](tmp_path / "a", say("stop")).read_bytes()
    assert "  stop  " in popword("recognize", ROM, "-", input=content).stdout


def test_a_piped_wav_goes_on_past_the_2_gb_that_sox_states(tmp_path):
    def count(pipe):
        with decode(pipe, None) as decoded:
            return sum(block.size for block in decoded.blocks)

    wide = struct.pack("<HHIIHH", 3, 64, 16000, 16000 * 512, 512, 64)
    header = WAV[:20] + wide + b"data" + struct.pack("<I", 0x7FFFF000)
    assert through_a_pipe(tmp_path, [header, *[bytes(1 << 20)] * 2050], count) == 2050 << 17


def test_a_channel_can_be_chosen(tmp_path):
    both = np.zeros((32000, 2), np.int16)
    for side, word in enumerate(["stop", "dimmer"]):
        both[: len(say(word)), side] = say(word)
    soundfile.write(tmp_path / "a.wav", both, 16000)
    assert "  dimmer  " in popword("recognize", ROM, tmp_path / "a.wav", "--channel", 2).stdout
    assert (read_audio(tmp_path / "a.wav", channel=1).samples == both[:, 0]).all()
    with pytest.raises(AudioError, match="no channel 3"):
        read_audio(tmp_path / "a.wav", channel=3)


def test_static_in_a_live_stream_is_left_out_from_its_first_sample(tmp_path):
    both = (beside_static(say("stop") / 32768, lead=32000) * 32768).astype("<i2")
    heard = through_a_pipe(tmp_path, [both], lambda pipe: read_audio(pipe, RawFormat(channels=2)))
    assert (heard.samples == both[:, 1]).all()


@pytest.mark.parametrize(
    ("raw", "content"),
    [
        (RawFormat(), say("stop")),
        (RawFormat("s16be"), say("stop").astype(">i2")),
        (RawFormat("s32le", channels=2), np.repeat(say("stop"), 2).astype("<i4") << 16),
        (RawFormat("s24_32le"), say("stop").astype("<i4") << 8),
        (RawFormat("s24_32le"), say("stop").astype("<i4") << 8 & 0xFFFFFF),
        (RawFormat("f32le"), (say("stop") / 32768).astype("<f4")),
        (RawFormat("u16le"), (say("stop").astype(int) + 32768).astype("<u2")),
    ],
)
def test_headerless_pcm(tmp_path, raw, content):
    content.tofile(tmp_path / "dump.bin")
    assert read_audio(tmp_path / "dump.bin", raw).samples.tolist() == say("stop").tolist()


def test_headerless_pcm_from_standard_input():
    dump = soxr.resample(say("stop"), 16000, 48000).tobytes()
    done = popword("recognize", ROM, "-", "--raw", "s16le", "--rate", 48000, "--json", input=dump)
    assert json.loads(done.stdout)["word"] == "stop"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "cannot be read"),
        ("a.wav", WAV[:44], "header"),
        ("a.mp3", b"no audio" * 50, "cannot be read.*--raw"),
        ("a.m4a", b"\0\0\0\x20ftypM4A " * 50, "cannot be read"),
        ("a.flac", path_of("stop").read_bytes()[:-3000], "damaged or cut off"),
        ("a.raw", WAV[44:], "--raw"),
        ("a.wav", WAV[:24] + struct.pack("<I", 1) + WAV[28:], "rate"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AudioError, match=f"{name}.*{cause}"):
        read_audio(tmp_path / name)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT", "ULAW"])
def test_a_big_endian_wav_is_refused_by_name(tmp_path, subtype):
    soundfile.write(path := tmp_path / "a.wav", say("stop"), 16000, subtype, "BIG")
    with pytest.raises(AudioError, match="big-endian WAV"):
        read_audio(path)
    piped = popword("recognize", ROM, "-", input=path.read_bytes(), status=1)
    assert "big-endian WAV" in piped.stderr


def words_in(recognizer, path):
    return [each.word for each in recognizer.recognize_file(path)]


def test_an_mp3_that_does_not_state_its_length_is_read_to_its_end(recognizer, tmp_path):
    """Its first frames are its largest, so a length that is guessed from them is too short."""
    samples = pcm(noise(1, 3000), noise(20, 0), spoken("stop")) / 32768
    soundfile.write(
        tmp_path / "a.mp3", samples, 16000, bitrate_mode="VARIABLE", compression_level=0
    )
    content = (tmp_path / "a.mp3").read_bytes()
    assert b"Xing" in content
    (tmp_path / "a.mp3").write_bytes(content.replace(b"Xing", bytes(4)))
    assert len(read_audio(tmp_path / "a.mp3").samples) >= len(samples)
    assert words_in(recognizer, tmp_path / "a.mp3")[-1] == "stop"


TAGGED_MP3 = form(".mp3", format="mp3", codec="libmp3lame")
STEREO_MP3 = form(".mp3", 44100, lambda x: np.c_[x, x])


@pytest.mark.parametrize(
    "forms",
    [
        *([FORMS[name]] * 2 for name in (".mp3", ".ogg", "opus", "aac with a tag")),
        [form(".ogg", compression_level=level) for level in (0.9, 0.1)],
        [TAGGED_MP3, TAGGED_MP3],
        [TAGGED_MP3, STEREO_MP3],
        [STEREO_MP3, TAGGED_MP3],
    ],
)
def test_joined_files_are_all_read(recognizer, tmp_path, forms):
    first, second = forms[0](tmp_path / "a", say("stop")), forms[1](tmp_path / "b", say("dimmer"))
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert words_in(recognizer, first) == ["stop", "dimmer"]


def test_joined_oggs_of_two_rates_are_refused_and_not_cut_short(tmp_path):
    parts = [form(".ogg", rate)(tmp_path / "a", say("stop")).read_bytes() for rate in (16000, 8000)]
    (tmp_path / "a.ogg").write_bytes(b"".join(parts))
    with pytest.raises(AudioError, match="rate or channels change"):
        read_audio(tmp_path / "a.ogg")


def test_amrs_silence_frames_keep_their_time(tmp_path):
    speech, silence = b"\x3c" + bytes(range(1, 32)), b"\x44" + bytes(5) + b"\x7c" * 9
    (tmp_path / "a.amr").write_bytes(b"#!AMR\n" + (silence * 2 + speech * 10) * 2 + silence * 4)
    samples = read_audio(tmp_path / "a.amr").samples
    assert len(samples) == 100 * 320
    loud = abs(samples.reshape(10, -1)[:, 400:-400].astype(int)).max(axis=1) > 50
    assert np.flatnonzero(loud).tolist() == [2, 5]


def test_a_tag_after_a_long_wav_is_no_audio(tmp_path):
    soundfile.write(tmp_path / "a.wav", say("stop") / 32768, 16000, "FLOAT", format="RF64")
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes() + EXTRA)
    assert read_audio(tmp_path / "a.wav").samples.tolist() == say("stop").tolist()


@pytest.mark.parametrize("name", ["list.wav", "list.m3u8", "list.ffconcat"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile take.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\ntake.mp3\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{url}/take.mp3\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "local", "remote"],
)
def test_a_playlist_opens_nothing(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    TAGGED_MP3(tmp_path / "take", say("stop"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        (tmp_path / name).write_text(text.format(url=f"http://127.0.0.1:{server.getsockname()[1]}"))
        with pytest.raises(AudioError, match="cannot be read as audio"):
            read_audio(name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_ctrl_c_ends_the_wait_for_a_pipe():
    with subprocess.Popen(
        [POPWORD, "recognize", ROM, "-", "--raw", "s16le"],
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(spoken("stop").tobytes())
        process.stdin.flush()
        assert b"stop" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stderr.read().strip()) == (130, b"")
