"""Home Assistant's sentence files to the graph that the decoder follows."""
