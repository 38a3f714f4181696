"""Arrays that take seconds to compute, kept between runs. The folder may be deleted at any time."""

import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popword.cache import cache_folder

Arrays = dict[str, NDArray[Any]]


def cached(name: str, compute: Callable[[], Arrays]) -> Arrays:
    """A file that is damaged, or a folder that cannot be written, only costs the time."""
    path = cache_folder() / f"{name}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as file:
        return dict(file)
    arrays = compute()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            np.savez(draft := Path(folder, path.name), allow_pickle=False, **arrays)
            draft.replace(path)
    return arrays
