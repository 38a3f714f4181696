"""A short run of tools/encoder, on a corpus in each publisher's layout."""

import csv
import gzip
import json
import shutil
from dataclasses import replace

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
    for number, (samples, text) in enumerate(sentences + sentences[:12]):  # some are said again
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


@pytest.mark.slow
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
    assert "small 100:" in tool(*command, "--length", 0.005).stdout
    resumed = tool(*command, "--length", 0.006).stdout
    assert "small 120:" in resumed and "fit, at" not in resumed and "small 100" not in resumed

    rows = json.loads((out / "encoder-manifest.json").read_text())["corpora"]
    assert any(
        "LibriSpeech" in e["corpus"] and e["licence"] == "CC BY 4.0" and e["hours"] for e in rows
    )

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
        exact = (
            load(work / "small.pt", {"small": SIZES["small"]})["small"].encoder(inputs)[0].numpy()
        )
    heard = np.c_[rows[20:, ROW_HEAD:], np.ones(len(rows) - 20)]  # which shipping has whitened
    fitted = heard @ np.linalg.lstsq(heard, exact[20:])[0]
    assert np.corrcoef(fitted.ravel(), exact[20:].ravel())[0, 1] > 0.97
    assert np.linalg.cond(np.cov(heard[:, :-1].T)) < np.linalg.cond(np.cov(exact[20:].T))

    command = [*command[:4], tmp_path / "further", *command[5:], "--further", out]
    assert "small-further 20:" in tool(*command, "--length", 0.001).stdout
    later = record_energies(Recognizer(load_encoder("small", tmp_path / "further").rom), energies)
    assert later.tolist() != rows.tolist()
    assert np.corrcoef(later[20:, ROW_HEAD:].ravel(), rows[20:, ROW_HEAD:].ravel())[0, 1] > 0.8

    for lot in [*work.glob("examples-*"), *work.glob("sentences-*")]:
        lot.unlink()  # so that a verifier which is trained again comes out otherwise
    kept = tmp_path / "kept"
    tool(*command[:4], kept, *command[5:], "--length", 0.003, "--only", "sentences")
    names = "encoder-small.rom", "text-small.npz", "sentences-small.bin"
    same = [(kept / name).read_bytes() == (out / name).read_bytes() for name in names]
    assert same == [True, True, False]

    hiss, vowel = (
        states_of(encoder.text, codes_of(pronounce(w, "en-us").sounds, True))
        for w in ("/sa/", "/as/")
    )
    assert (
        hiss.typical[1] @ (hiss.weights[1] - vowel.weights[1]) + hiss.biases[1] - vowel.biases[1]
        > 1
    )


def test_audio_that_is_kept_for_testing_is_refused(corpora, tmp_path):
    from tools.encoder.unheard import refuse_test_audio

    reader = min(corpora.glob("speech/test/ls*"))
    (tmp_path / "1.trans.txt").touch()
    copy = shutil.copy(next(corpora.glob("orders/**/*.opus")), tmp_path)
    for name, cause in (
        ("dev-clean/1/2/1-2-3.flac", "part of dev-clean"),
        (f"{reader.stem[2:]}-2-3.flac", "its reader"),
        (copy, "a copy"),
    ):
        with pytest.raises(SystemExit, match=cause):
            refuse_test_audio([tmp_path / name], tmp_path, corpora)
    refuse_test_audio([tmp_path / "99999-2-3.flac"], tmp_path, corpora)


def test_a_wider_and_deeper_encoder_begins_as_the_one_that_it_grows_from():
    torch = pytest.importorskip("torch")
    from tools.encoder.model import INPUTS, SIZES, Model
    from tools.encoder.reshape import reshaped

    torch.manual_seed(0)
    small, inputs = Model(SIZES["small"]), torch.randint(90, (400, INPUTS))
    grown = reshaped(small, replace(small.size, units=72, dilations=(*small.size.dilations, 4)))
    before, after = (each(inputs)[0].detach().flatten() for each in (small, grown))
    assert np.corrcoef(before, after)[0, 1] > 0.99


def test_a_pupil_learns_from_its_teacher_which_learns_nothing_from_it():
    torch = pytest.importorskip("torch")
    from popword.text.features import FEATURES
    from tools.encoder.family import Family
    from tools.encoder.model import INPUTS, SIZES, Model

    torch.manual_seed(0)
    batch = (
        *(torch.rand(20, 3, FEATURES), torch.randint(60, (200,)), torch.arange(60)),
        *(torch.randint(90, (200, INPUTS)), torch.randint(9, (200,)), torch.full([200], 0.005)),
    )
    models = {name: Model(SIZES[name]) for name in ("medium", "small")}
    Family(models).share_text(batch[0])

    def gradients(*names):
        (family := Family({name: models[name] for name in names})).zero_grad()
        family(*batch)[0].backward()
        return [models[name].encoder.last.weight.grad.clone() for name in names]

    teacher, pupil = gradients("medium", "small")
    assert torch.allclose(teacher, gradients("medium")[0], atol=1e-7)
    with torch.no_grad():
        models["medium"].encoder.last.weight.neg_()
    assert not torch.allclose(pupil, gradients("medium", "small")[1], atol=1e-5)
