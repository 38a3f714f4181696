"""Print every table of docs/benchmarks.md. Needs the `bench` extra, and POPWORD_CORPORA."""

import subprocess
import sys

for part in "accuracy", "robustness", "peers", "devices", "speed":
    subprocess.run([sys.executable, "-m", f"tools.benchmarks.{part}"], check=True)
