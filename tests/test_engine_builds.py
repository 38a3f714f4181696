"""The C tests under sanitizers and on other processors, and a short run of each fuzzer."""

import re

import numpy as np
import pytest

from popword import Rom
from support import REPOSITORY, need, run, tool
from tools.shipped.vectors import VECTOR, expected

WARNINGS = "-Wall -Wextra -Wconversion -Wshadow -Werror -pedantic"


def cross(compiler, emulator):
    options = [f"-DCMAKE_C_COMPILER={compiler}", f"-DCMAKE_CROSSCOMPILING_EMULATOR={emulator}"]
    return [*options, "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_EXE_LINKER_FLAGS=-static"]


BUILDS = {
    "sanitizers": (
        [
            f"-DCMAKE_C_FLAGS={WARNINGS} -fsanitize=address,undefined -fno-sanitize-recover=all",
            "-DCMAKE_BUILD_TYPE=Debug",
        ],
        {},
    ),
    "neon": (
        cross("aarch64-linux-gnu-gcc", "qemu-aarch64"),
        {"aarch64-linux-gnu-gcc": "gcc-aarch64-linux-gnu", "qemu-aarch64": "qemu-user"},
    ),
    "big-endian": (
        cross("powerpc-linux-gnu-gcc", "qemu-ppc"),
        {"powerpc-linux-gnu-gcc": "gcc-powerpc-linux-gnu", "qemu-ppc": "qemu-user"},
    ),
}


def test_the_c_tests_vector_is_this_engines_and_reaches_every_stage():
    rom, text = Rom.load(VECTOR.with_suffix(".rom")), VECTOR.with_suffix(".txt").read_text()
    assert expected(rom, np.fromfile(VECTOR.with_suffix(".raw"), "<i2")) == text
    heard = [rom.words[int(line.split()[0])] for line in text.splitlines()[:-1]]
    assert heard == ["brighter", "stop", "TurnOn"] and rom.phrases[0].term


@pytest.mark.parametrize("name", BUILDS)
def test_the_c_tests_pass(tmp_path, name):
    options, programs = BUILDS[name]
    for program, package in programs.items():
        need(program, package)
    run("cmake", "-S", REPOSITORY, "-B", tmp_path, *options)
    run("cmake", "--build", tmp_path)
    assert "out of 8" in run("ctest", "--test-dir", tmp_path, "--output-on-failure").stdout


ARM = "qemu-arm", ".thumb\n.thumb_func\n_start: bl wrong_layers\nmovs r7, #1\nsvc 0"
RISCV = "qemu-riscv32", "_start: call wrong_layers\nli a7, 93\necall"


@pytest.mark.parametrize(
    ("compiler", "emulator", "start"),
    [
        ("arm-none-eabi-gcc -mcpu=cortex-m0 -Os", *ARM),
        ("clang --target=thumbv6m-none-eabi -fuse-ld=lld -O2", *ARM),
        ("arm-none-eabi-gcc -mcpu=cortex-m4 -Os", *ARM),
        ("riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -mno-relax -Os", *RISCV),
    ],
    ids=["m0", "m0-clang", "m4", "riscv"],
)
def test_each_processors_dense_layer_is_exact(tmp_path, compiler, emulator, start):
    need(compiler.split()[0], "clang, lld, gcc-arm-none-eabi and gcc-riscv64-unknown-elf")
    need(emulator, "qemu-user")
    (tmp_path / "start.s").write_text(f".global _start\n{start}\n")
    engine, program = REPOSITORY / "engine", tmp_path / "layers"
    sources = [engine / "tests/bare_layers.c", engine / "src/basics.c", tmp_path / "start.s"]
    sources += engine.glob("src/streaming/spot_layers*.c")
    flags = "-ffreestanding", "-nostdlib", "-I", engine / "include"
    run(*compiler.split(), *flags, *sources, "-o", program)
    assert run(emulator, program).returncode == 0


@pytest.mark.parametrize(
    "compiler",
    ["gcc", "clang", "arm-none-eabi-gcc -mcpu=cortex-m0", "arm-none-eabi-gcc -mcpu=cortex-m4"],
)
@pytest.mark.parametrize("level", ["-Os", "-O2", "-O3"])
def test_the_engine_calls_no_c_library_whatever_the_flags(tmp_path, compiler, level):
    need(compiler.split()[0], "clang and gcc-arm-none-eabi")
    engine = REPOSITORY / "engine"
    flags = level, "-fno-stack-protector", "-fno-pie", "-I", engine / "include", "-r", "-nostdlib"
    run(*compiler.split(), *flags, *engine.glob("src/**/*.c"), "-o", tmp_path / "engine.o")
    assert run("nm", "--undefined-only", tmp_path / "engine.o").stdout == ""


@pytest.mark.parametrize("target", ["x86_64-pc-windows-msvc", "arm64-apple-macos11"])
def test_the_hosts_sources_compile_for_windows_and_macos(tmp_path, target):
    """As far as they need no C library, of which this machine has only its own."""
    need("clang", "clang")
    engine = REPOSITORY / "engine"
    host = (each for each in engine.glob("host/*.c") if not re.search("<st[dr]", each.read_text()))
    flags = "-target", target, "-ffreestanding", "-Wall", "-Werror", "-I", engine / "include"
    run("clang", *flags, "-c", *engine.glob("src/**/*.c"), *host, cwd=tmp_path)
    assert (tmp_path / "spot_neon.o").exists()


@pytest.mark.parametrize("target", ["rom", "spotter", "enrolment", "protocol"])
def test_a_short_fuzz_finds_nothing(tmp_path, target):
    need("clang", "clang and libclang-rt-dev")
    done = tool("fuzz", target, "--runs", 2000, cwd=tmp_path)
    assert "Done 2000 runs" in done.stderr
