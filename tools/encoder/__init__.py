"""The recipe for the shipped encoders and the threshold bank. docs/encoder.md explains it."""
