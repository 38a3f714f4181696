"""Sentences with slots: coffee orders beside pocketsphinx, strings of digits, and their costs."""

import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from popword import Clip, Recognizer, Rom, build, load_corpus, read_audio
from popword.audio.reading import Samples
from popword.building.streaming.encoders import SIZES
from popword.exporting.listening import FIRMWARE
from popword.hil import connect
from popword.rom.format import SAMPLE_RATE
from popword.rom.grammar import NONE
from popword.runtime.recognizer import FRAME_RATE, in_frames
from popword.scoring.sentences import Order
from tools.benchmarks.conditions import measuring
from tools.corpora import corpora
from tools.measuring import POPWORD, best_seconds, print_table, run

SNRS_DB = range(6, 25, 3)
TUNED_ROWS = 100
SENTENCE_SIZES = SIZES[:3]
_DIGITS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905
_SENTENCE_SECONDS = 5


def coffee() -> Path:
    return corpora() / "orders" / "coffee.yaml"


def in_kitchen(orders: Sequence[Samples], snr_db: int) -> list[Samples]:
    """The ratio is between the loudest 2,048 samples of each, as the corpus's authors have it."""

    def loudest(signal: np.ndarray) -> float:
        return float(np.square(signal[: len(signal) // 2048 * 2048]).reshape(-1, 2048).sum(1).max())

    kitchen = read_audio(coffee().with_name("kitchen.flac")).samples.astype(float)
    rng, mixed = np.random.default_rng(snr_db), []
    for order in (each.astype(float) for each in orders):
        noise = kitchen[rng.integers(len(kitchen) - len(order)) :][: len(order)]
        both = order + noise * np.sqrt(loudest(order) / loudest(noise) / 10 ** (snr_db / 10))
        mixed.append((both * min(1, 32000 / abs(both).max())).astype(np.int16))
    return mixed


def under_talk(orders: Sequence[Samples], part: str = "test") -> list[Samples]:
    """A reader talks throughout, 15 dB below the order's root mean square while it is loud."""
    readers, mixed = sorted(corpora().glob(f"speech/{part}/ls*")), []
    talk = cycle(map(read_audio, readers))
    for order, reader in zip((each.astype(float) for each in orders), talk, strict=False):
        powers = np.square(order[: len(order) // 320 * 320]).reshape(-1, 320).mean(1)
        other = reader.samples[SAMPLE_RATE:][: len(order)].astype(float)
        gain = np.sqrt(powers[powers > powers.max() / 100].mean()) / other.std() / 10 ** (15 / 20)
        both = order + gain * other
        mixed.append((both * min(1, 32000 / abs(both).max())).astype(np.int16))
    return mixed


def verdicts(rom: Rom, clips: Sequence[Clip], audio: Sequence[Samples]) -> list[str]:
    heard = map(Recognizer(rom).recognize, audio)
    return [Order.of(clip, own, rom).verdict for clip, own in zip(clips, heard, strict=True)]


def _shares(found: Sequence[str]) -> str:
    kinds = "right", "refused", "wrong"
    return " / ".join(f"{100 * found.count(each) / len(found):.1f}" for each in kinds)


def _pocketsphinx(rom: Rom) -> Callable[[Samples], str]:
    """It gets the ROM's own graph, with each list written out where it is called."""
    from pocketsphinx import Decoder

    assert (grammar := rom.grammar)  # noqa: RUF018
    states = {(-1, 0): 0}
    moves, reached = list[tuple[Any, ...]](), [(-1, 0)]

    def move(start: int, to: tuple[int, int], *word: str) -> None:
        if states.setdefault(to, len(states)) == len(reached):
            reached.append(to)
        moves.append((start, states[to], 1.0, *word))

    for start, (call, node) in enumerate(reached):
        if node < 0:
            continue
        if grammar.nodes[node][1] != NONE:
            move(start, (-1, grammar.arcs[call][1] if call >= 0 else -1))
        for arc in grammar.arcs_from(node):
            label, to = grammar.arcs[arc]
            if label < len(grammar.words):
                move(start, (call, to), grammar.words[label][0].lower())
            else:
                move(start, (arc, grammar.calls[label - len(grammar.words)][0]))
    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    if not decoder.lookup_word("americano"):
        decoder.add_word("americano", "AH M EH R IH K AA N OW", False)
    decoder.add_fsg("coffee", decoder.create_fsg("coffee", 0, states[-1, -1], moves))
    decoder.activate_search("coffee")

    def hear(samples: Samples) -> str:
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().hypstr if decoder.hyp() else ""

    return hear


def _peers_verdicts(
    hear: Callable[[Samples], str], clips: Sequence[Clip], audio: Sequence[Samples]
) -> list[str]:
    from hassil import Intents, recognize

    intents, found = Intents.from_files([coffee()]), []
    for clip, samples in zip(clips, audio, strict=True):
        parsed = recognize(hear(samples), intents)
        slots = (
            {name.lower(): each.value for name, each in parsed.entities.items()} if parsed else {}
        )
        right = slots == {name: cell for name, cell in clip.columns.items() if cell}
        found.append("refused" if not parsed else "right" if right else "wrong")
    return found


def refused_speech(rom: Rom) -> float:
    """The files have no marks between their sentences, so 5 s count as one."""
    pieces = []
    for path in sorted(corpora().glob("speech/test/*")):
        samples = read_audio(path).samples
        pieces += np.array_split(samples, max(len(samples) // (_SENTENCE_SECONDS * SAMPLE_RATE), 1))
    return 100 * float(np.mean([not Recognizer(rom).recognize(each) for each in pieces[::3]]))


def digit_strings(size: str, part: str = "test") -> float:
    """AN4's, with a grammar of 3 to 10 digits. "Oh" is a zero."""
    slots = [f"{{digit:d{at}}}" for at in range(10)]
    sentence = " ".join(slots[:3]) + "".join(f" [{each}" for each in slots[3:]) + "]" * 7
    values = [{"in": name, "out": at} for at, name in [*enumerate(_DIGITS), (0, "oh")]]
    content = {
        "intents": {"Digits": {"data": [{"sentences": [sentence]}]}},
        "lists": {"digit": {"values": values}},
    }
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "digits.yaml")).write_text(yaml.safe_dump(content))
        recognizer = Recognizer(build(grammar=file, language="en-us", size=size).rom)  # type: ignore[arg-type]
    files, right = {each.stem: each for each in measuring("an4")}, []
    table = next(iter(files.values())).parents[3] / "etc" / f"an4_{part}.transcription"
    for text, name in re.findall(r"(?m)^(?:<s>)?([A-Z ]+)(?:</s> )?\((.*)\)", table.read_text()):
        said = text.lower().replace("oh", "zero").split()
        if len(said) >= 3 and set(said) <= set(_DIGITS):
            heard = recognizer.recognize(read_audio(files[name]).samples)
            right.append(
                [list(u.slots.values()) for u in heard] == [list(map(_DIGITS.index, said))]
            )
    return 100 * float(np.mean(right))


def _delays(rom: Rom, audio: Sequence[Samples]) -> str:
    late = []
    for samples in audio:
        recognizer = Recognizer(rom)
        for frames, block in enumerate(in_frames(np.pad(samples, (0, 3 * SAMPLE_RATE), "edge")), 1):
            late += [frames / FRAME_RATE - each.end for each in recognizer.feed(block)]
    return f"{np.median(late):.2f}"


def _larger_grammar(folder: Path) -> Path:
    """Ten intents like the coffee's, each of which is for a table of its own."""
    content = yaml.safe_load(coffee().read_text())
    (sentence,) = content["intents"].pop("orderDrink")["data"][0]["sentences"]
    for name in _DIGITS:
        content["intents"][name] = {
            "data": [{"sentences": [f"[table {name}] {sentence} [for {name}]"]}]
        }
    (file := folder / "larger.yaml").write_text(yaml.safe_dump(content))
    return file


def _roomy_m0(folder: Path) -> Path:
    """A micro:bit has too little RAM, so the Cortex-M0's code runs on the larger board."""
    board = shutil.copytree(FIRMWARE / "boards" / "mps2-an386", folder / "m0", dirs_exist_ok=True)
    settings = board / "board.toml"
    settings.write_text(settings.read_text().replace("cortex-m4", "cortex-m0"))
    return board


def print_costs(audio: Sequence[Samples], peer: Callable[[Samples], str]) -> None:
    peers, rows = best_seconds(lambda: list(map(peer, audio)), 2), []
    with tempfile.TemporaryDirectory() as folder:
        cases = [(size, coffee()) for size in SENTENCE_SIZES]
        cases.append(("large", _larger_grammar(Path(folder))))
        for size, file in cases:
            cost = run(POPWORD, "build", "--grammar", file, "--size", size, "-o", f"{folder}/a.rom")
            rom, bare, costs = Rom.load(f"{folder}/a.rom"), Rom.load(size), []
            for each in rom, bare:
                with connect(each, board=_roomy_m0(Path(folder)), semihosting=True) as rig:
                    costs.append(rig.summarise([rig.compare(samples) for samples in audio[:3]]))
            hear = partial(lambda r: [r.recognize(each) for each in audio], Recognizer(rom))
            assert rom.grammar
            rows.append(
                [
                    f"{size}, {len(rom.grammar.arcs):,} arcs",
                    cost.seconds,
                    f"{len(rom.image) - len(bare.image):,}",
                    f"{rom.memory_bytes - bare.memory_bytes:,}",
                    (costs[0]["listening_a_second"] - costs[1]["listening_a_second"]) / 1e6,
                    peers / best_seconds(hear, 3),
                ]
            )
    heading = (
        "",
        "Build, s",
        "ROM, bytes",
        "RAM, bytes",
        "Cortex-M0, M instructions a second",
        "Times pocketsphinx's speed",
    )
    print_table("What a grammar adds", heading, rows)


def main() -> None:
    clips = load_corpus(coffee().with_name("test.csv"))[TUNED_ROWS:]
    clean = [read_audio(each.path).samples for each in clips]
    noisy = [each for snr in SNRS_DB for each in in_kitchen(clean, snr)]
    talked = under_talk(clean)
    roms = {size: build(grammar=coffee(), size=size).rom for size in SENTENCE_SIZES}
    rows = [
        [
            size,
            _shares(verdicts(rom, clips, clean)),
            _shares(verdicts(rom, clips * len(SNRS_DB), noisy)),
            _shares(verdicts(rom, clips, talked)),
            refused_speech(rom),
            " / ".join(f"{digit_strings(size, part):.1f}" for part in ("test", "train")),
            _delays(rom, clean[:60]),
        ]
        for size, rom in roms.items()
    ]
    peer = _pocketsphinx(roms["large"])
    mixed = [noisy[at % len(SNRS_DB) * len(clips) + at] for at in range(len(clips))]
    rows.append(
        [
            "pocketsphinx",
            *(_shares(_peers_verdicts(peer, clips, each)) for each in (clean, mixed, talked)),
            "",
            "",
            "",
        ]
    )
    heading = "", "Clean", "Kitchen", "Talk", "Other speech refused", "Digits", "Delay, s"
    print_table("Orders that are right / refused / wrong, %", heading, rows)
    print_costs(clean[:20], peer)


if __name__ == "__main__":
    main()
