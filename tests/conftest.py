import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from popword import Recognizer, Rom
from support import RELEASED, REPOSITORY

# One cache for this process and the commands that it runs, apart from the user's own.
os.environ["POPWORD_CACHE"] = str(REPOSITORY / "out" / "cache")
os.environ["NUMBA_CACHE_DIR"] = str(REPOSITORY / "out" / "cache" / "numba")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("POPWORD_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skips are not allowed: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def corpora():
    if "POPWORD_CORPORA" not in os.environ:
        pytest.skip("set POPWORD_CORPORA to the real corpora; see docs/benchmarks.md")
    return Path(os.environ["POPWORD_CORPORA"])


@pytest.fixture(scope="session")
def rom():
    """Of the example corpus's five words."""
    return Rom.load(RELEASED / "format-1.rom")


@pytest.fixture
def recognizer(rom):
    return Recognizer(rom)
