import shutil
from dataclasses import replace

import numpy as np
import pytest

from popword import Rom, TakeRefused, read_audio
from popword.hil import BOARDS, Board, connect
from support import (
    REPOSITORY,
    TEST,
    WAKE_ROM,
    available,
    chatter,
    noise,
    pcm,
    popword,
    say,
    spoken,
    strict_wake_rom,
)


@pytest.mark.parametrize("board", BOARDS)
def test_every_stage_settings_and_enrolment_agree_with_the_host(board):
    def heard(audio, **options):
        return [each.word for each in rig.recognize(audio, **options)]

    new = read_audio(TEST / "_unknown_" / "m4_3.flac").samples
    with connect(strict_wake_rom(), board=available(board), semihosting=True) as rig:
        assert heard(pcm(chatter(1), spoken("brighter", "stop")[:-8001])) == ["brighter", "stop"]
        assert heard(say("dimmer")) == []
        assert heard(say("dimmer"), open_commands=True) == ["dimmer"]
        rig.set_sensitivity("dimmer", 0)
        assert heard(say("dimmer"), open_commands=True) == []
        rig.enrol("hello", new)
        assert heard(new, open_commands=True) == ["hello"]
        with pytest.raises(TakeRefused, match="wake phrase"):
            rig.enrol("brighter", say("brighter"))
        rig.recognize(np.random.default_rng(0).choice([-32768, 32767], 20000).astype(np.int16))


@pytest.mark.parametrize(
    ("file", "right", "wrong", "stage"),
    [
        ("spot_input.c", "LEAST_PEAK = 300", "LEAST_PEAK = 900", "inputs"),
        ("spot_features.c", ">> 4) * factor_q4", ">> 1) * factor_q4", "gate"),
        ("spot_layers.c", "+ 4 * taps[3]", "+ 5 * taps[3]", "zones"),
        (
            "spot_dtw.c",
            "stayed = reached + step_cost;",
            "stayed = reached + 0*step_cost;",
            "matching",
        ),
        (
            "spot_templates.c",
            "= decision->opening_frames;",
            "= decision->opening_frames - 1;",
            "commands",
        ),
        ("spot_decision.c", "result->end = 2 *", "result->end = 1 + 2 *", "words"),
    ],
)
def test_a_fault_in_a_stage_is_named(tmp_path, file, right, wrong, stage):
    (source,) = shutil.copytree(REPOSITORY / "engine", tmp_path / "engine").rglob(file)
    assert right in source.read_text()
    source.write_text(source.read_text().replace(right, wrong))
    with connect(WAKE_ROM, board="host", engine=tmp_path / "engine") as rig:
        assert rig.compare(spoken("brighter")).difference.stage == stage


def test_the_command_prints_what_recognize_prints():
    arguments = WAKE_ROM, TEST / "stop/m4_1.flac", "--open-commands", "--json"
    printed = popword("recognize", *arguments).stdout
    assert popword("hil", *arguments, "--board", "host").stdout == printed
    assert '"word": "stop"' in printed


@pytest.mark.parametrize(
    ("board", "rom", "budget"),
    [
        ("microbit", "computer-0.1", 8.5e6),
        ("microbit", WAKE_ROM, 4e6),
        ("mps2-an386", "computer-0.1", 4.2e6),
    ],
)
def test_four_phrases_keep_within_the_budgets(board, rom, budget):
    with connect(four_phrases(Rom.load(rom)), board=available(board), semihosting=True) as rig:
        talk, quiet = (
            rig.summarise([rig.compare(each)]) for each in (chatter(6), pcm(noise(12, 23)))
        )
    assert budget / 2 < talk["listening_a_second"] <= budget
    assert quiet["listening_a_second"] <= 2.2e6
    assert talk["state_bytes"] + talk["stack_bytes"] <= 6800
    assert Board.named(board).footprint(spotting=True)[0] <= 30_000


def four_phrases(rom):
    """Its first phrase four times, and nothing else."""
    first = [each for each in rom.templates if each.word == 0]
    templates = tuple(each._replace(word=word) for word in range(4) for each in first)
    spotting = replace(rom.spotting, wake_count=4)
    return replace(rom, words=tuple("abcd"), templates=templates, spotting=spotting)
