#!/bin/sh
# Prints every table of docs/benchmarks.md. Needs the `dev` extra, and POPWORD_CORPORA.
set -e
cd "$(dirname "$0")"
for part in accuracy peers devices speed; do
    python "benchmark_$part.py"
done
