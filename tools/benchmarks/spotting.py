"""Wake phrases on the scenes and on the test speech, and what they cost on a device."""

import numpy as np

from popword import Recognizer, Rom, evaluate, read_audio
from popword.audio.reading import Samples
from popword.corpus.labels import read_labels
from popword.hil import BOARDS, Board, connect
from popword.rom.format import SAMPLE_RATE
from popword.runtime.recognizer import FRAME_RATE, in_frames
from popword.scoring.streams import Streams
from popword.work import map_threads
from tools.benchmarks.accuracy import an_hour_of, test_noises
from tools.benchmarks.scenes import SCENES, scene, wake_rom
from tools.corpora import corpora
from tools.measuring import Run, print_table

KINDS = {"large": "Default", "small": "`--max-bytes 12000`", "commands": "With the ten commands"}
_ROOM_RMS = 23  # as in the scenes


def scored(rom: Rom, recordings: object) -> Streams:
    streams = evaluate(rom, str(recordings)).streams
    assert streams
    return streams


def wake_figures(rom: Rom, cost: Run) -> dict[str, object]:
    def false_wakes(streams: Streams) -> list[int]:
        return [streams.false_accepts(phrase).count for phrase in rom.wake_phrases]

    scenes = map_threads(lambda name: scored(rom, scene(name)), SCENES)
    speech, sounds = (scored(rom, corpora() / kind / "test") for kind in ("speech", "sounds"))
    rates = np.array(false_wakes(speech)) / speech.hours
    return {
        **{f"Hits, %: {n}": 100 * s.hits().value for n, s in zip(SCENES, scenes, strict=True)},
        "False wakes an hour a phrase in speech": f"{rates.mean():.2f}",
        "... of the worst phrase": f"{rates.max():.2f}",
        "False wakes in all the sounds": sum(false_wakes(sounds)),
        "ROM, bytes": len(rom.image),
        "Build, s": round(cost.seconds),
        "Build, MB": round(cost.megabytes),
    }


def other_figures(rom: Rom) -> dict[str, object]:
    arabic = sum(
        each.word in rom.wake_phrases for each in Recognizer(rom).stream(an_hour_of("arabic"))
    )
    labels, recognizer = read_labels(scene("quiet").with_suffix(".txt")), Recognizer(rom)
    delays = [
        frames / FRAME_RATE - min(labels, key=lambda label: abs(label.end - each.end)).end
        for frames, block in enumerate(in_frames(read_audio(scene("quiet")).samples), 1)
        for each in recognizer.feed(block)
        if each.word in rom.wake_phrases
    ]
    return {
        "False wakes in an hour of Arabic words": arabic,
        "Delay after the phrase, ms: median": round(1000 * np.median(delays)),
        "Answers within 300 ms, %": 100 * float(np.mean(np.array(delays) <= 0.3)),
    }


def print_commands(rom: Rom) -> None:
    rows: list[list[object]] = [["The right command, %"], ["Other commands for every 100 wakes"]]
    for streams in map_threads(lambda name: scored(rom, scene(name, True)), SCENES):
        commands = rom.words[len(rom.wake_phrases) :]
        said = sum(streams.hits(word).total for word in commands)
        rows[0].append(100 * sum(streams.hits(word).count for word in commands) / said)
        false = sum(streams.false_accepts(word).count for word in commands)
        rows[1].append(100 * (false + len(streams.confusions)) / said)
    print_table("A command after the wake phrase", ["", *SCENES], rows)


def unbroken_speech(seconds: int) -> Samples:
    """Two readers at once, so that the gate hardly ever shuts."""
    paths = sorted(corpora().glob("speech/test/ls*"))[:2]
    first, second = (read_audio(path).samples[: seconds * SAMPLE_RATE] for path in paths)
    return first // 2 + second // 2


def quiet_room(seconds: int) -> list[Samples]:
    noises = (each[: seconds * SAMPLE_RATE].astype(float) for each in test_noises())
    return [
        np.rint((each - each.mean()) * _ROOM_RMS / each.std()).astype(np.int16) for each in noises
    ]


def device_costs(board: str) -> dict[str, int]:
    costs, speech = {}, [unbroken_speech(20)]
    cases = {
        "Instructions a second: unbroken speech": ("large", speech),
        "... with the small zones": ("small", speech),
        "... with the ten commands open": ("commands", [speech[0][: 4 * SAMPLE_RATE]]),
        "... in a quiet room": ("large", quiet_room(25)),
    }
    for label, (kind, clips) in cases.items():
        with connect(wake_rom(kind)[0], board=board, semihosting=True) as rig:
            runs = [rig.compare(clip, open_commands=kind == "commands") for clip in clips]
            if differences := [str(run.difference) for run in runs if run.difference]:
                raise SystemExit(f"{board}: {differences[0]}")
            summary = rig.summarise(runs)
        costs[label] = summary["listening_a_second"]
        if clips is speech and kind == "large":
            default = summary
    return costs | {
        "The worst call, of 10 ms of audio": default["longest_listen"],
        "State and memory, bytes": default["state_bytes"],
        "Peak stack, bytes": default["stack_bytes"],
        "Code and constants, bytes": Board.named(board).footprint(spotting=True)[0],
    }


def main() -> None:
    builds = [wake_rom(kind) for kind in KINDS]
    columns = [wake_figures(rom, cost) | other_figures(rom) for rom, cost in builds]
    rows = ([name, *(each[name] for each in columns)] for name in columns[0])
    print_table("Four wake phrases", ["", *KINDS.values()], rows)
    print_commands(wake_rom("commands")[0])
    costs = map_threads(device_costs, BOARDS[1:])
    rows = ([name, *(f"{each[name]:,}" for each in costs)] for name in costs[0])
    print_table("Four wake phrases on a device", ["", *BOARDS[1:]], rows)


if __name__ == "__main__":
    main()
