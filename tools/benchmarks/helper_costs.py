"""One helper of popword_mic.h alone, on rp2040js's Cortex-M0+."""

import json
import tempfile
from pathlib import Path

from popword import toolchain
from popword.exporting.listening import ENGINE
from popword.hil.pico import node_environment

_INPUTS_A_BLOCK = {"popword_from_32khz": 320, "popword_from_48khz": 480, "popword_from_pdm": 1280}
_BLOCKS_A_SECOND = 100
_CALL = """
const [file, entry, count] = process.argv.slice(1);
const chip = new (require("rp2040js").RP2040)(), { core } = chip;
chip.flash.set(require("fs").readFileSync(file));
const [STATE, OUT, IN, STACK, RETURN] = [0, 1, 2, 8, 9].map((page) => 0x20000000 + 4096 * page);
core.registers.set([STATE, OUT, IN, +count]);
[core.SP, core.LR, core.PC] = [STACK, RETURN | 1, +entry];
let [instructions, cycles] = [0, 0];
for (; core.PC !== RETURN; instructions++) cycles += core.executeInstruction();
console.log(JSON.stringify([instructions, cycles]));
"""


def helper_costs(name: str) -> tuple[int, int, int]:
    """Instructions and cycles a second in blocks of 10 ms, and bytes of code and tables."""
    with tempfile.TemporaryDirectory() as folder:
        linked, code = Path(folder, "helper.elf"), Path(folder, "helper.bin")
        toolchain.run(
            *("arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-mthumb", "-Os", "-nostdlib"),
            *("-ffunction-sections", f"-Wl,--gc-sections,--entry={name},-Ttext=0x10000000"),
            *(
                f"-I{ENGINE / 'include'}",
                *map(str, ENGINE.glob("src/*/mic_*.c")),
                "-o",
                str(linked),
            ),
        )
        toolchain.run("arm-none-eabi-objcopy", "-O", "binary", linked, code)
        symbols = map(str.split, toolchain.run("arm-none-eabi-nm", linked).splitlines())
        entry = next(f"0x{each[0]}" for each in symbols if each[-1] == name)
        arguments = str(code), entry, str(_INPUTS_A_BLOCK[name])
        printed = toolchain.run("node", "-e", _CALL, *arguments, env=node_environment())
        instructions, cycles = (_BLOCKS_A_SECOND * each for each in json.loads(printed))
        return instructions, cycles, code.stat().st_size
