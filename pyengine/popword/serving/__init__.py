"""A Wyoming service, which is how Home Assistant asks for wake words and for speech to text."""
