"""The figures of docs/benchmarks.md and docs/adaptation.md."""
