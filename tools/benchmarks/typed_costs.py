"""What ROMs from typed words cost: to build, on a device, and on the host beside the peers."""

import os
import tempfile
from functools import partial
from unittest.mock import patch

from threadpoolctl import threadpool_limits

from popword import Recognizer
from popword.building.streaming.encoders import SIZES, Size
from popword.hil import BOARDS, Board, connect
from popword.rom.format import SAMPLE_RATE
from tools.benchmarks.conditions import negatives, quiet_room, unbroken_speech
from tools.benchmarks.scenes import ENGLISH
from tools.benchmarks.typed import typed_rom
from tools.benchmarks.wake_peers import PEERS
from tools.measuring import POPWORD, best_seconds, print_columns, print_table, run

_NAMES = dict(zip(BOARDS[1:], ("Cortex-M0", "Cortex-M4", "RV32IMAC"), strict=True))


def device_costs(size: Size) -> dict[str, object]:
    boards = BOARDS[1:]
    figures: dict[str, object] = {"ROM with four phrases, bytes": len(typed_rom(size).image)}
    for board, name in ((each, _NAMES[each]) for each in boards):
        with connect(typed_rom(size), board=board, semihosting=True) as rig:
            runs = [rig.compare(each) for each in (unbroken_speech(10), quiet_room(10))]
            if differences := [str(each.difference) for each in runs if each.difference]:
                raise SystemExit(f"{board}: {differences[0]}")
            speech, quiet = (rig.summarise([each]) for each in runs)
        figures[f"{name}: instructions a second of speech"] = speech["listening_a_second"]
        if board == boards[0]:
            figures["... in a quiet room"] = quiet["listening_a_second"]
            figures["... in the worst call"] = speech["longest_listen"]
            figures["... RAM with the stack, bytes"] = speech["state_bytes"] + speech["stack_bytes"]
            figures["... code, bytes"] = Board.named(board).footprint(spotting=True)[0]
            figures["... code for phrases alone, bytes"] = Board.named(board).footprint(True, True)[
                0
            ]
    return {name: f"{value:,}" for name, value in figures.items()}


def print_host() -> None:
    samples = negatives("English")[: 120 * SAMPLE_RATE].copy()
    listeners = {size: Recognizer(typed_rom(size)).recognize for size in SIZES}
    with threadpool_limits(1):
        seconds = {
            name: best_seconds(partial(listen, samples), 3) for name, (listen, _) in PEERS.items()
        }
        seconds |= {
            size: best_seconds(partial(listen, samples)) for size, listen in listeners.items()
        }
    rows = (
        [name, f"{120 / own:,.0f}", *(seconds[peer] / own for peer in PEERS)]
        for name, own in seconds.items()
    )
    print_table("One core", ["", "Seconds of speech a second", *PEERS], rows)


def print_builds() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, POPWORD_CACHE=folder):
        for name, words in (
            ("The first time", ENGLISH),
            ("Later", ENGLISH),
            ("With 200 commands", [f"scene {n}" for n in range(200)]),
        ):
            options = (part for word in words for part in ("--say", word))
            cost = run(POPWORD, "build", "--wake", "hey lamp", *options, "-o", f"{folder}/a.rom")
            rows.append([name, cost.seconds, round(cost.megabytes)])
    print_table("A build of one phrase and ten commands", ["", "Seconds", "MB"], rows)


def main() -> None:
    print_builds()
    print_host()
    columns = list(map(device_costs, SIZES))
    print_columns("On a device", SIZES, columns)


if __name__ == "__main__":
    main()
