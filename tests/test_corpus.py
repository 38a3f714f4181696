import unicodedata

import pytest

from popword import CorpusError, load_corpus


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
