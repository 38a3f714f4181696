"""The templates of every export."""

import math
import unicodedata
from pathlib import Path

import jinja2
import yaml

from popword import __version__


def _comment(text: str) -> str:
    """Only what can neither end a comment nor hide code."""
    return "".join(
        each if unicodedata.category(each)[0] in "LMN" or each in " ,.:;()'-" else "_"
        for each in text
    )


def _yaml(text: str) -> str:
    """Without the tag, ESPHome would expand a $ in it."""
    quoted = yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf)
    return "!literal " * ("$" in text or "<%" in text) + quoted.strip()


def render(template: str, **values: object) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"comment": _comment, "yaml": _yaml}
    return (
        environment.get_template(f"{template}.jinja").render(values, version=__version__).encode()
    )
