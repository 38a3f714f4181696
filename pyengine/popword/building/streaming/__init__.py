"""ROMs for the streaming recognizer, around an encoder that is never trained again."""
