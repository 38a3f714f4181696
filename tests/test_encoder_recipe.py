"""A short run of tools/encoder, on a corpus in each publisher's layout."""

import csv
import gzip

import numpy as np
import pytest
import soundfile

from popword import Recognizer, read_audio, spotting
from popword.building.streaming import bank
from popword.building.streaming.encoders import load_encoder
from popword.building.streaming.typed import states_of
from popword.runtime.replaying import ROW_HEAD, record_energies
from popword.text.features import codes_of
from popword.text.pronouncing import pronounce
from support import need, tool

SPEAKERS = "ls1088", "ls118", "ls163"


def write(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, 16000)


def lay_out(corpora, folder):
    """Three readers' sentences, as the seed and as LibriSpeech, Common Voice and LJ Speech."""
    from tools.encoder.corpora import labelled_speech

    (seed := folder / "corpora/speech/train").mkdir(parents=True)
    for name in "sounds", "noise":
        (folder / "corpora" / name).symlink_to(corpora / name)
    with gzip.open(corpora / "speech/train-phones.csv.gz", "rt") as file:
        header, *rows = csv.reader(file)
    with gzip.open(seed.with_name("train-phones.csv.gz"), "wt") as file:
        csv.writer(file).writerows(
            [header, *(r for r in rows if r[0] in SPEAKERS and int(r[2]) < 12000)]
        )
    sentences = []
    for name in SPEAKERS:
        write(
            seed / f"{name}.flac",
            read_audio(corpora / f"speech/train/{name}.opus").samples[: 120 * 16000],
        )
    for each in labelled_speech(seed.parent):
        samples = read_audio(each.path).samples
        sentences += [
            (samples[160 * start : 160 * end], text) for start, end, text in each.sentences
        ]
    audio, lines = folder / "audio", {}
    for number, (samples, text) in enumerate(sentences):
        table, clip, line = [
            (
                "LibriSpeech/19/1/19-1.trans.txt",
                f"19-1-{number}.flac",
                f"19-1-{number} {text.upper()}",
            ),
            ("cv/en/validated.tsv", f"clips/{number}.flac", f"{number}.flac\t{text}"),
            ("en/lj/metadata.csv", f"wavs/{number}.wav", f"{number}|{text}"),
        ][number % 3]
        write((audio / table).parent / clip, samples)
        lines.setdefault(table, ["path\tsentence"] * table.endswith("tsv")).append(line)
    for table, own in lines.items():
        (audio / table).write_text("\n".join(own))
    for language in "en", "kab", "cs":  # with no text, with no pronunciation, and for testing
        write(audio / "cv" / language / "clips/other.flac", sentences[0][0])
        if language != "en":
            (audio / "cv" / language / "validated.tsv").write_text(
                "path\tsentence\nother.flac\tazul"
            )
    return sentences


def test_one_command_goes_from_corpora_to_shipped_files_and_resumes(corpora, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from tools.encoder.model import SIZES
    from tools.encoder.train import load

    need("fluidsynth", "fluidsynth and fluid-soundfont-gm")
    (samples, _), *_ = lay_out(corpora, tmp_path)
    monkeypatch.setenv("POPWORD_CORPORA", str(tmp_path / "corpora"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    work, out = tmp_path / "work", tmp_path / "out"
    command = (
        "encoder",
        tmp_path / "audio",
        work,
        "--output",
        out,
        "--size",
        "small",
        "--music-hours",
        0.02,
    )
    assert "small 160:" in tool(*command, "--length", 0.008).stdout
    resumed = tool(*command, "--length", 0.009).stdout
    assert "small 180:" in resumed and "fit, at" not in resumed and "small 160" not in resumed

    pieces = [
        bank.load_piece(out / bank.PATH.name, n) for n in bank.piece_names(out / bank.PATH.name)
    ]
    assert [each.kind for each in pieces] == list(bank.KINDS)
    assert pieces[1].hours * 3600 <= len(samples) / 16000  # the test language stayed out

    encoder = load_encoder("small", out)
    energies = spotting.energies(encoder.rom, samples, halves=2)
    rows = record_energies(Recognizer(encoder.rom), energies)
    with torch.no_grad():
        inputs = torch.from_numpy(spotting.normalise(energies, halves=2))
        exact = load(work / "small.pt", SIZES["small"]).encoder(inputs)[0].numpy()
    heard = np.c_[rows[20:, ROW_HEAD:], np.ones(len(rows) - 20)]  # which shipping has whitened
    fitted = heard @ np.linalg.lstsq(heard, exact[20:])[0]
    assert np.corrcoef(fitted.ravel(), exact[20:].ravel())[0, 1] > 0.97
    assert np.linalg.cond(np.cov(heard[:, :-1].T)) < np.linalg.cond(np.cov(exact[20:].T))

    command = [*command[:4], tmp_path / "further", *command[5:], "--further", out]
    assert "small-further 20:" in tool(*command, "--length", 0.001).stdout
    later = record_energies(Recognizer(load_encoder("small", tmp_path / "further").rom), energies)
    assert later.tolist() != rows.tolist()
    assert np.corrcoef(later[20:, ROW_HEAD:].ravel(), rows[20:, ROW_HEAD:].ravel())[0, 1] > 0.8

    hiss, vowel = (
        states_of(encoder.text, codes_of(pronounce(w, "en-us").sounds, True))
        for w in ("/sa/", "/as/")
    )
    assert (
        hiss.typical[1] @ (hiss.weights[1] - vowel.weights[1]) + hiss.biases[1] - vowel.biases[1]
        > 1
    )
