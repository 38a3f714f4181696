"""From recordings to a ROM."""
