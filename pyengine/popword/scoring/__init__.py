"""How well a ROM does, in figures, pages and pictures."""
