"""From recordings or text to a ROM."""
