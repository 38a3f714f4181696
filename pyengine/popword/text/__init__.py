"""Typed text to speech sounds."""
