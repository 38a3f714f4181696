import unicodedata
from itertools import repeat

import pytest

from popword import AudioError, Clip, CorpusError, load_corpus, read_audio, write_wav
from popword.corpus import splitting
from popword.corpus.listing import inferences
from support import path_of, pcm, popword, say


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listed(source, *options):
    return [(clip.path.name, clip.word, clip.speaker) for clip in load_corpus(source, *options)]


def test_folders_with_litter_accents_and_other_scripts(tmp_path):
    decomposed = unicodedata.normalize("NFD", "été")
    touch(
        tmp_path,
        ".DS_Store",
        "README.md",
        "lights on/._x.wav",
        "lights on/x.WAV",
        "__MACOSX/a/b.wav",
    )
    touch(tmp_path, f"{decomposed}/ann_1.flac", "نعم/bo/1.mp3", "نعم/notes.txt")
    (tmp_path / "empty").mkdir()
    (tmp_path / "نعم" / "loop").symlink_to(tmp_path)
    assert listed(tmp_path) == [
        ("x.WAV", "lights on", ""),
        ("ann_1.flac", "été", "ann"),
        ("1.mp3", "نعم", "bo"),
    ]


def test_a_flat_folder(tmp_path):
    touch(tmp_path, "lights_on_ann_1.wav", "7_bo_12.wav")
    assert listed(tmp_path) == [
        ("7_bo_12.wav", "7", "bo"),
        ("lights_on_ann_1.wav", "lights_on", "ann"),
    ]
    touch(tmp_path, "hello.wav")
    with pytest.raises(CorpusError, match=r"hello\.wav: cannot tell its word"):
        load_corpus(tmp_path)


def test_speech_commands_as_it_is_downloaded(tmp_path):
    touch(
        tmp_path,
        *(f"yes/{name}_nohash_0.wav" for name in ("a1", "b2", "c3")),
        "no/a1_nohash_1.wav",
        "LICENSE",
    )
    touch(tmp_path, "_background_noise_/pink_noise.wav", "_background_noise_/README.md")
    (tmp_path / "testing_list.txt").write_text("yes/b2_nohash_0.wav\n")
    (tmp_path / "validation_list.txt").write_text("yes/c3_nohash_0.wav\n")
    assert listed(tmp_path, "test") == [("b2_nohash_0.wav", "yes", "b2")]
    train = load_corpus(tmp_path, "train", ["yes"])
    assert [(clip.word, clip.speaker, clip.to_reject) for clip in train] == [
        ("_background_noise_", "", True),
        ("_unknown_", "a1", True),
        ("yes", "a1", False),
    ]


CSV = "path,word,speaker\nété/a.wav,été,ann\nb.wav,lights on,\n"


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode("utf-8-sig"),
        ("My takes, May\n\n" + CSV).replace(",", ";").encode(),
        CSV.replace(",", "\t").encode("utf-16"),
        CSV.replace("\n", "\r\n").replace("/", "\\").encode(),
        CSV.replace("\n", "\r").encode(),
        ("sep=;\n" + CSV.replace(",", ";")).encode(),
        (CSV.replace("\n", ",,\n") + ",,,,\n\n").encode(),
        CSV.replace("path,word", '"Path", Word ').replace("lights on", '" lights\xa0on"').encode(),
        unicodedata.normalize("NFD", CSV).encode(),
    ],
    ids=range(9),
)
def test_a_csv_as_a_spreadsheet_saves_it(tmp_path, content):
    touch(tmp_path, "été/a.wav", "b.wav")
    (tmp_path / "list.csv").write_bytes(content)
    assert listed(tmp_path / "list.csv") == [("a.wav", "été", "ann"), ("b.wav", "lights on", "")]
    assert all(clip.path.exists() for clip in load_corpus(tmp_path / "list.csv"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CSV.encode("cp1252"), "CSV UTF-8"),
        (b"a.wav,yes\n", "names the columns"),
        (b"path,word\n", "no recordings"),
        (b"path,word\na.wav,\n", "line 2: the word is missing"),
        (b"path,word\na,b.wav,yes\n", "line 2: a stray"),
        (b'path,word\na.wav,"yes\nb.wav,no\n', "a stray"),
    ],
)
def test_an_ambiguous_csv_names_the_cause(tmp_path, content, cause):
    (tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(CorpusError, match=cause):
        load_corpus(tmp_path / "list.csv")


@pytest.mark.parametrize(
    "layout",
    [
        "{part}/{word}/ann_{take}.wav",
        "{word}/{part}/ann_{take}.wav",
        "{part}/{word}_ann_{take}.wav",
    ],
)
@pytest.mark.parametrize("parts", [("train", "test", "val"), ("Training", "testing", "validation")])
def test_parts_are_not_words(tmp_path, layout, parts):
    for take, part in enumerate(parts):
        touch(tmp_path, *(layout.format(part=part, word=word, take=take) for word in ("no", "yes")))
    for take, split in enumerate(["train", "test", "validation"]):
        found = [(name[-5], word, speaker) for name, word, speaker in listed(tmp_path, split)]
        assert found == [(str(take), "no", "ann"), (str(take), "yes", "ann")]


@pytest.mark.parametrize("speakers", [("Dev", "Val", "ann"), ("Dev", "Val"), ("ann", "test")])
@pytest.mark.parametrize("split", ["train", "test"])
def test_speakers_may_have_the_names_of_parts(tmp_path, speakers, split):
    touch(tmp_path, *(f"yes/{speaker}/1.wav" for speaker in speakers))
    assert tuple(clip.speaker for clip in load_corpus(tmp_path, split)) == speakers


def test_parts_beside_speakers_are_refused(tmp_path):
    touch(tmp_path, "yes/train/1.wav", "yes/test/1.wav", "yes/ann/1.wav")
    with pytest.raises(CorpusError, match="but ann does not"):
        load_corpus(tmp_path)


def test_train_and_test_can_still_be_words_and_a_doubtful_folder_is_refused(tmp_path):
    touch(tmp_path, "a/test/ann_1.wav", "a/train/ann_1.wav", "b/train/ann/1.wav", "b/bus/ann/1.wav")
    assert [clip.word for clip in load_corpus(tmp_path / "a", "train")] == ["test", "train"]
    assert [clip.word for clip in load_corpus(tmp_path / "b", "test")] == ["bus", "train"]
    touch(tmp_path, "b/test/yes/1.wav", "c/train/yes/1.wav")
    with pytest.raises(CorpusError, match="look like parts"):
        load_corpus(tmp_path / "b")
    with pytest.raises(CorpusError, match="no test part"):
        load_corpus(tmp_path / "c", "test")


@pytest.mark.parametrize(
    ("name", "word", "speaker"),
    [
        ("yes_s02_take_1", "yes", "s02"),
        ("lights_on_ann_day2_take_1", "lights_on", "ann"),
        ("yes_take_1", "yes", ""),
        ("yes/george_day1_3", "yes", "george"),
        ("yes/Yes_george_session_2_3", "yes", "george"),
        ("yes/take_3", "yes", ""),
        ("yes/day1/3", "yes", ""),
    ],
)
def test_an_occasion_is_neither_word_nor_speaker(tmp_path, name, word, speaker):
    touch(tmp_path, f"{name}.wav")
    assert listed(tmp_path)[0][1:] == (word, speaker)


def test_names_that_may_be_one_persons_count_as_one_and_are_shown(tmp_path):
    names = (
        "george_car",
        "George-2",
        "george3",
        "speaker_01",
        "speaker_02_car",
        "m1",
        "m2",
        "0a7c2a8d",
    )
    touch(tmp_path, *(f"yes/{name}_1.wav" for name in names))
    assert inferences(load_corpus(tmp_path)) == [
        "words (1): yes",
        "speakers (6): 0a7c2a8d, george, m1, m2, speaker_01, speaker_02",
    ]
    touch(tmp_path, "yes_s02_kitchen_1.wav")
    with pytest.raises(CorpusError, match="cannot tell its word"):
        load_corpus(tmp_path)


def test_the_spellings_of_a_word_are_one_word():
    spellings = (
        "Stop",
        "stop",
        "stop",
        "e\u0301te\u0301",
        "été",
        "lights_on",
        "Lights on",
        "Lights on",
    )
    clips = load_corpus([Clip("a.wav", word) for word in spellings])
    assert [clip.word for clip in clips] == ["stop"] * 3 + ["été"] * 2 + ["Lights on"] * 3


def test_a_list_may_hold_corpora_and_recordings(tmp_path):
    touch(tmp_path, "a/yes/ann_1.wav", "no_bo_1.wav")
    assert listed([tmp_path / "a", str(tmp_path / "no_bo_1.wav")]) == [
        ("ann_1.wav", "yes", "ann"),
        ("no_bo_1.wav", "no", "bo"),
    ]
    with pytest.raises(CorpusError, match="not int"):
        load_corpus([1])


def test_a_huge_corpus_is_refused_without_being_read_to_its_end(tmp_path):
    (tmp_path / "list.csv").write_bytes(b"path,word\n" + b"a.wav,yes\n" * 450_000 + b"\xff")
    for corpus in tmp_path / "list.csv", repeat(Clip("a.wav", "yes")):
        with pytest.raises(CorpusError, match="200000 takes"):
            load_corpus(corpus)


def test_split_follows_a_label_file(tmp_path):
    write_wav(
        tmp_path / "a.wav", pcm(say("stop")[:16000], say("dimmer")[:16000], say("stop")[:15000])
    )
    (tmp_path / "a.txt").write_text("0.2\t0.9\tstop\n1.2\t1.9\t\n2.2\t2.9\tStop\n")
    arguments = "split", "a.wav", "--labels", "a.txt", "--word", "dimmer", "-o", "takes"
    popword(*arguments, cwd=tmp_path)
    clips = load_corpus(tmp_path / "takes")
    assert [clip.word for clip in clips] == ["dimmer", "stop", "stop"]
    assert (
        read_audio(clips[0].path).samples == read_audio(tmp_path / "a.wav").samples[14400:35200]
    ).all()
    assert "3 were in the corpus" in popword(*arguments, cwd=tmp_path).stderr
    (tmp_path / "a.txt").write_text("0.2\t0.9\tnew\n9\t10\tstop\n")
    assert "outside the recording" in popword(*arguments, cwd=tmp_path, status=1).stderr
    assert load_corpus(tmp_path / "takes") == clips


def test_split_names_the_line_of_a_label_that_lacks_its_text(tmp_path):
    write_wav(tmp_path / "room.wav", pcm(say("stop"), say("stop")))
    (tmp_path / "room.txt").write_text("0.2\t0.8\tstop\n1.2\t1.8\t\n")
    command = "split", "room.wav", "--labels", "room.txt", "-o", "takes"
    assert "line 2" in popword(*command, cwd=tmp_path, status=1).stderr
    assert not (tmp_path / "takes").exists()
    popword(*command, "--word", "go", cwd=tmp_path)
    assert [clip.word for clip in load_corpus(tmp_path / "takes")] == ["go", "stop"]


def test_split_does_not_advise_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "MAX_SECONDS", 0.5)
    with pytest.raises(AudioError, match=r"cut it into shorter files$"):
        splitting.split(path_of("stop"), tmp_path, "stop")
