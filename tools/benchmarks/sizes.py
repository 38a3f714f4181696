"""The encoders that a benchmark is run for."""

from argparse import ArgumentParser

from popword.building.streaming.encoders import SIZES, Size


def asked_sizes() -> tuple[Size, ...]:
    """The one on the command line, or else all."""
    parser = ArgumentParser()
    parser.add_argument("size", nargs="?", choices=SIZES, help="measure this encoder alone")
    return (size,) if (size := parser.parse_args().size) else SIZES
