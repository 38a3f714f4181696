"""Sound on its way to the engine: files, pipes, microphones, and simulated rooms."""
