"""Print every table of docs/benchmarks.md. Needs the `bench` extra, and POPWORD_CORPORA."""

import subprocess
import sys

PARTS = (
    "typed",
    "wake_peers",
    "typed_costs",
    "sentences",
    "near_misses",
    "home",
    "grammar_costs",
    "recorded",
    "own_phrases",
    "accuracy",
    "shipped",
    "robustness",
    "peers",
    "devices",
    "microphones",
    "serving",
    "speed",
)

for part in PARTS:
    subprocess.run([sys.executable, "-m", f"tools.benchmarks.{part}"], check=True)
