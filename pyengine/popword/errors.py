"""What popword raises on bad input. Every message names the cause and is fit to show a user."""


class PopwordError(Exception):
    """The base of the others."""


class AudioError(PopwordError):
    """A file or an array cannot be read as audio."""


class CorpusError(PopwordError):
    """A folder or a CSV cannot be used as a corpus."""


class RomError(PopwordError):
    """An image is damaged or too new, or its content does not fit the format."""


class DeviceError(PopwordError):
    """A board cannot be built, started or reached."""
