import json
import os

import pytest

from popword import __version__
from support import POPWORD, ROM, TEST, TRAIN, WAKE_ROM, WORDS, copy_takes, path_of, popword, run


def test_recognize_prints_a_json_line_for_each_utterance_rejected_ones_too():
    unknown = TEST / "_unknown_" / "m4_3.flac"
    accepted, rejected = map(
        json.loads,
        popword("recognize", ROM, path_of("stop"), unknown, "--json").stdout.splitlines(),
    )
    assert accepted == {
        "file": str(path_of("stop")),
        "start": 0.22,
        "end": 0.86,
        "word": "stop",
        "nearest": "stop",
        "distance": 136,
    }
    assert rejected["word"] is None
    assert rejected["nearest"] in WORDS


def test_one_bad_file_does_not_stop_the_others():
    done = popword("recognize", ROM, "missing.wav", path_of("stop"), status=1)
    assert "missing.wav: No such file" in done.stderr
    assert "stop" in done.stdout


def test_inspect_and_version():
    facts = json.loads(popword("inspect", ROM, "--json").stdout)
    assert (facts["words"], facts["bytes"]) == (list(WORDS), ROM.stat().st_size)
    assert "lights on" in popword("inspect", ROM).stdout
    assert popword("--version").stdout == f"popword {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["inspect", path_of("stop")], 1, "not a popword ROM"),
        (["inspect", TEST], 1, "Is a directory"),
        (["eval", ROM, "missing"], 1, "No such file"),
        (["build", path_of("stop"), "-o", "a.rom"], 1, "a corpus is a folder"),
        (["build", TRAIN, "-o", "a.rom", "--criterion", "FZ11"], 1, "no criterion"),
        (["build", TRAIN], 2, "Missing option"),
        (["build", TRAIN, "-o", "a.rom", "--method", "kmeans"], 2, "cex"),
        (["hil", ROM, path_of("stop")], 2, "--board or --port"),
        (["recognize", ROM, path_of("stop"), "--rate", 8000], 2, "need --raw"),
        (["export", ROM, "--format", "ihex", "--address", "here", "-o", "a"], 2, "--address"),
    ],
)
def test_bad_input_exits_1_and_wrong_usage_2(tmp_path, arguments, status, message):
    done = popword(*arguments, status=status, cwd=tmp_path, env=os.environ | {"COLUMNS": "200"})
    assert message in done.stderr
    assert (done.stdout, list(tmp_path.iterdir())) == ("", [])


def test_long_lists_are_cut_for_people_and_whole_in_json(tmp_path):
    corpus = copy_takes(tmp_path / "takes")
    for number in range(20):
        (corpus / "stop" / f"bad_{number}.wav").write_text("no audio")
    arguments = "build", corpus, "--classic", "-o", tmp_path / "a.rom"
    printed = popword(*arguments).stderr
    assert (printed.count("bad_"), "and 12 more" in printed) == (8, True)
    assert len(json.loads(popword(*arguments, "--json").stdout)["unusable"]) == 20
    assert "by speaker, the worst 5 of 8" in popword("eval", ROM, TRAIN).stdout


def test_eval_counts_inactive_words_as_ones_to_reject():
    scored = json.loads(
        popword("eval", ROM, TEST, "--active", "Stop", "--active", "dimmer", "--json").stdout
    )
    assert (list(scored["by_word"]), scored["accuracy"]) == (["dimmer", "stop"], 1)
    assert scored["false_accepts_by_word"]["brighter"]["total"] == 3


def test_tune_stores_a_bare_sensitivity_as_recognize_applies_it(tmp_path):
    popword("tune", WAKE_ROM, 53, "stop=40", "dimmer=99", "-o", tmp_path / "a.rom")
    stored = json.loads(popword("inspect", tmp_path / "a.rom", "--json").stdout)["sensitivities"]
    assert (stored["brighter"], stored["stop"], stored["dimmer"]) == (53, 43, 100)


def test_a_closed_standard_error_does_no_harm():
    assert "stop" in run("sh", "-c", '"$0" inspect english 2>&-', POPWORD).stdout
