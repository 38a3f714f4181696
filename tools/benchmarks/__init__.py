"""The figures of docs/benchmarks.md and docs/papers/adaptation.md."""
