"""Pictures and pages about a ROM's answers."""
