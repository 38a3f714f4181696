"""Compiles the Pico's firmware and the page's WebAssembly with Zig, and no ROM.

Building a wheel runs this file as a script, with the sources' and the output's folders. It can
therefore import nothing of popword.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROGRAMS = "pico-adc.bin", "pico-pdm.bin", "web.wasm"
_COMMON = "-std=c99", "-g0", "-ffreestanding", "-nostdlib", "-ffunction-sections", "-fdata-sections"
_PICO: tuple[str, ...] = (
    "-target",
    "thumb-freestanding-eabi",
    "-mcpu=cortex_m0plus",
    "-Os",
    "-fno-unwind-tables",
)
_PICO += ("-fno-jump-tables",)  # rp2040js carries out their `add r0, pc` wrongly
_WEB = "-target", "wasm32-freestanding", "-O3", "-mbulk-memory", "-msimd128", "-s", "-Wl,--no-entry"


def compile_program(name: str, engine: Path, firmware: Path) -> bytes:
    """One of PROGRAMS. Raises CalledProcessError, with the compiler's message as its `stderr`."""
    pico, sources = firmware / "pico", sorted((engine / "src").rglob("*.c"))
    options: list[str | Path] = [*_WEB]
    if name.startswith("pico"):
        other = "microphone_pdm.c" if "adc" in name else "microphone_adc.c"
        sources += sorted(each for each in pico.glob("*.[cS]") if each.name != other)
        options = [*_PICO, "-fomit-frame-pointer", "-Wl,--entry=start", "-T", pico / "link.ld"]
    else:
        sources += firmware / "web" / "web.c", engine / "host" / "spot_wasm.c"
    folders = engine / "include", firmware / "listener", firmware / "boards" / "shared"
    with tempfile.TemporaryDirectory() as folder:
        linked, flat = Path(folder, "linked"), Path(folder, name)
        caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), folder)

        def zig(*arguments: str | Path) -> None:
            command = [sys.executable, "-m", "ziglang", *arguments]
            subprocess.run(command, check=True, capture_output=True, env=os.environ | caches)

        includes = (f"-I{each}" for each in folders)
        zig("cc", *options, *_COMMON, *includes, *sources, "-Wl,--gc-sections", "-o", linked)
        if name.endswith(".bin"):
            zig("objcopy", "-O", "binary", linked, flat)
        return (flat if flat.exists() else linked).read_bytes()


def main(root: Path, output: Path) -> None:
    def write(name: str) -> None:
        (output / name).write_bytes(compile_program(name, root / "engine", root / "firmware_sim"))

    output.mkdir(parents=True, exist_ok=True)
    try:
        list(ThreadPoolExecutor().map(write, PROGRAMS))
    except subprocess.CalledProcessError as error:
        sys.exit(error.stderr.decode(errors="replace"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
