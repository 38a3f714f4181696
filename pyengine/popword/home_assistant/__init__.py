"""A house, as Home Assistant tells of it, and the sentences that can be said to it."""
