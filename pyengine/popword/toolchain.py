"""The compilers and emulators that popword runs, and what to install where one is missing."""

import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from popword.errors import DeviceError

_NODE = {"darwin": "run `brew install node`", "win32": "run `winget install OpenJS.NodeJS.LTS`"}
_QEMU = {
    "darwin": "run `brew install qemu`",
    "win32": "run `winget install SoftwareFreedomConservancy.QEMU`",
}
_ADVICE = {
    "cc": {"darwin": "run `xcode-select --install`", "win32": "install MinGW-w64's gcc"},
    "arm-none-eabi-gcc": {
        "darwin": "run `brew install arm-none-eabi-gcc`",
        "win32": "run `winget install Arm.GnuArmEmbeddedToolchain`",
    },
    **dict.fromkeys(("node", "npm"), _NODE),
    **dict.fromkeys(("qemu-system-arm", "qemu-system-riscv32"), _QEMU),
}


def missing(purpose: str, programs: Iterable[str], packages: str) -> str | None:
    """What to install for this purpose, if anything. `packages` are Debian's."""
    if not (absent := [program for program in programs if not shutil.which(program)]):
        return None
    if sys.platform == "linux":
        advice = [f"on Debian, install {packages}" * bool(packages)]
    else:
        advice = [_ADVICE.get(program, {}).get(sys.platform, "") for program in absent]
    steps = ", and ".join(filter(None, dict.fromkeys(advice)))
    return f"{purpose} needs {' and '.join(absent)} on the PATH" + f": {steps}" * bool(steps)


def require(purpose: str, programs: Iterable[str], packages: str) -> None:
    if message := missing(purpose, programs, packages):
        raise DeviceError(message)


def run(*command: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Its standard output."""
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", cwd=cwd, env=env
    )
    if done.returncode:
        raise DeviceError(f"{command[0]} failed:\n{(done.stderr or done.stdout).strip()}")
    return done.stdout
