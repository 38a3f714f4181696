"""The makers of the shipped files, and of the corpora."""
