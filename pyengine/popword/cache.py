"""The one folder in which popword keeps anything between runs."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("POPWORD_CACHE") or platformdirs.user_cache_dir("popword"))
