import json
import struct
import sys

import av
import numpy as np
import pytest
import soundfile
import soxr

from popword import AudioError, RawFormat, read_audio
from popword.audio.reading import encode_wav
from support import ROM, WORDS, path_of, popword, say

WAV = encode_wav(say("stop"))


def write_m4a(path, samples, rate):
    with av.open(str(path), "w", "mp4") as container:
        stream = container.add_stream("aac", rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
        frame.rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])


def form(suffix=".wav", rate=16000, change=lambda samples: samples, **options):
    def write(stem, samples):
        path = stem.with_suffix(suffix)
        converted = change(soxr.resample(samples / 32768, 16000, rate))
        if suffix.lower() == ".m4a":
            write_m4a(path, converted, rate)
        else:
            soundfile.write(path, converted, rate, **options)
        return path

    return write


FORMS = {
    **{f"{rate} Hz": form(rate=rate) for rate in (11025, 22050, 44100, 48000, 192000)},
    **{name: form(subtype=name) for name in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")},
    **{
        suffix: form(suffix, 44100)
        for suffix in (".flac", ".ogg", ".mp3", ".aiff", ".m4a", ".WAV", ".M4A")
    },
    "extensible": form(format="WAVEX", subtype="PCM_24"),
    "dead left": form(change=lambda x: np.c_[np.random.default_rng(0).normal(0, 3e-5, len(x)), x]),
    "inverted": form(rate=48000, change=lambda x: np.c_[x, -x]),
    "offset": form(rate=44100, change=lambda x: x / 2 + 0.45),
    "30 dB down": form(change=lambda x: x / 31.6),
}
LOSSY_FORMS = {"8 kHz": form(rate=8000), "8 bits": form(subtype="PCM_U8")}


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
    ("name", "warning"), [("8 kHz", "lacks the ROM's bands"), ("8 bits", "8 bits")]
)
def test_a_form_that_loses_signal_gets_a_warning(tmp_path, name, warning):
    assert (
        warning in popword("recognize", ROM, LOSSY_FORMS[name](tmp_path / "a", say("stop"))).stderr
    )


def with_lengths(riff, data):
    return WAV[:4] + struct.pack("<I", riff) + WAV[8:40] + struct.pack("<I", data) + WAV[44:]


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
    ],
    ids=range(9),
)
def test_a_wrong_length_or_an_extra_chunk_changes_no_sample(tmp_path, content):
    (tmp_path / "a.wav").write_bytes(content)
    assert read_audio(tmp_path / "a.wav").samples.tolist() == say("stop").tolist()


def test_a_flac_of_unknown_length_is_read_to_its_end(tmp_path):
    content = bytearray(path_of("stop").read_bytes())
    content[22:26] = bytes(4)  # the count of samples, as an encoder writing to a pipe leaves it
    (tmp_path / "a.flac").write_bytes(content)
    assert read_audio(tmp_path / "a.flac").samples.tolist() == say("stop").tolist()


def test_a_piped_wav_gives_its_word_or_blames_its_header():
    assert "stop" in popword("recognize", ROM, "-", input=with_lengths(2**32 - 1, 2**32 - 1)).stdout
    assert "header" in popword("recognize", ROM, "-", input=with_lengths(36, 0), status=1).stderr
    assert (
        "header" in popword("recognize", ROM, "-", input=with_lengths(2036, 2000), status=1).stderr
    )


@pytest.mark.parametrize(
    ("raw", "content"),
    [
        (RawFormat(), say("stop")),
        (RawFormat("s16be"), say("stop").astype(">i2")),
        (RawFormat("s32le", channels=2), np.repeat(say("stop"), 2).astype("<i4") << 16),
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
        ("a.mp3", b"no audio" * 50, "cannot be read"),
        ("a.m4a", b"no audio" * 50, "cannot be read"),
        ("a.raw", WAV[44:], "--raw"),
        ("a.wav", WAV[:24] + struct.pack("<I", 1) + WAV[28:], "rate"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AudioError, match=f"{name}.*{cause}"):
        read_audio(tmp_path / name)


def test_without_the_extra_m4a_names_the_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(AudioError, match="pip install av"):
        read_audio(tmp_path / "a.m4a")
