"""Recordings of words: which there are, and how to collect more."""
