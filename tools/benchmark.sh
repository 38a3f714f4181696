#!/bin/sh
# Prints every table of docs/benchmarks.md. Needs the `bench` extra, and POPWORD_CORPORA.
set -e
cd "$(dirname "$0")"
for part in accuracy robustness peers devices speed; do
    python "benchmark_$part.py"
done
