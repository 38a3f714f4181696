"""Arrays that take seconds to compute, kept between runs. The folder may be deleted at any time."""

import io
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popword.cache import cache_folder

Arrays = dict[str, NDArray[Any]]


def _read(path: Path, keys: Iterable[str]) -> Arrays:
    """Each array is read whole, or its checksum would go unchecked."""
    with zipfile.ZipFile(path) as archive:
        return {key: np.load(io.BytesIO(archive.read(f"{key}.npy"))) for key in keys}


def cached(name: str, keys: Iterable[str], compute: Callable[[], Arrays]) -> Arrays:
    """A file that is damaged, or a folder that cannot be written, only costs the time."""
    path = cache_folder() / f"{name}.npz"
    with suppress(Exception):  # damage can name any codec, and each has errors of its own
        return _read(path, keys)
    arrays = compute()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            np.savez(draft := Path(folder, path.name), allow_pickle=False, **arrays)
            draft.replace(path)
    return arrays
