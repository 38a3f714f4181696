"""Prints what Home Assistant would install at its start. It runs under Home Assistant's Python."""

import json
from pathlib import Path

from homeassistant import bootstrap, components

folder = Path(components.__path__[0])
names = [*bootstrap.DEFAULT_INTEGRATIONS, *bootstrap.BASE_PLATFORMS, "demo", "esphome", "wyoming"]
for name in names:
    manifest = json.loads((folder / name / "manifest.json").read_text())
    others = [*manifest.get("dependencies", ()), *manifest.get("after_dependencies", ())]
    names += [each for each in others if each not in names]
    for each in manifest.get("requirements", ()):
        print(each.partition("==")[0] if name == "frontend" else each)  # no page is opened
