import re

from popword import load_corpus
from support import tool


def name_in_download(corpus, clip):
    if corpus == "commands":
        return f"{clip.word}/{clip.path.stem}.wav"
    if corpus == "digits":
        return f"recordings/{clip.path.name}"
    speaker, unknown, take = re.fullmatch(r"s(\d+)_([a-z]*)(\d+)", clip.path.stem).groups()
    word = unknown.replace("zoom", "zoom ") or clip.word
    return f"dataset/{word}/{int(speaker):08}_NO_{take}.wav"


def test_a_sample_laid_out_as_downloaded_is_cut_into_the_same_lists(corpora, tmp_path):
    def link(name, target):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).symlink_to(target)

    def rows(clips):
        return {(clip.path.name, clip.word, clip.speaker) for clip in clips}

    paths = [
        path for name in ("commands", "arabic", "digits") for path in corpora.glob(f"{name}/*.csv")
    ]
    lists = {path.relative_to(corpora): load_corpus(path)[::7] for path in paths}
    for name, clips in lists.items():
        for clip in clips:
            link(f"{name.parent}/{name_in_download(name.parent.name, clip)}", clip.path)
    for path in corpora.glob("noise/*.flac"):
        link(f"arabic/background_noise/{path.stem}.wav", path)
    for left_out in "arabic/dataset/yes/00000003_NO_01.wav", "digits/recordings/1_theo_15.wav":
        link(left_out, path)
    tool("shipped.corpora", "commands", "arabic", "digits", "cut", cwd=tmp_path)
    assert len(lists) == 10
    for name, clips in lists.items():
        assert rows(load_corpus(tmp_path / "cut" / name)) == rows(clips)
