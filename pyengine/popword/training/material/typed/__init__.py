"""Takes of words that were typed, and never recorded."""
