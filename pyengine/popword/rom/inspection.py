"""What a ROM holds."""

from dataclasses import asdict
from typing import Any

from popword.rom.image import Rom, SpottingRom


def describe(rom: Rom) -> dict[str, Any]:
    """Ready for JSON."""
    thresholds: dict[str, list[int]] = {word: [] for word in rom.words}
    for template in rom.references:
        thresholds[rom.words[template.word]].append(template.threshold)
    return {
        "format_version": rom.format_version,
        "bytes": len(rom.image),
        "fingerprint": f"{rom.fingerprint:08x}",
        "zones": "learned" if rom.zones else "fixed",
        "zones_bytes": len(rom.zones),
        "bands_hz": [round(band.centre_hz) for band in rom.bands if band.gain],
        "words": list(rom.words),
        "templates": len(rom.references),
        "thresholds": thresholds,
        "settings": asdict(rom.settings),
        "wake_phrases": list(rom.wake_phrases),
        "sensitivities": dict(zip(rom.words, rom.sensitivities, strict=True)),
        "spotting": asdict(rom.spotting) if isinstance(rom, SpottingRom) else None,
        "intents": list(rom.intents),
        "grammar": rom.grammar
        and {
            "words": list(dict.fromkeys(text for text, _ in rom.grammar.words if text)),
            "slots": list(rom.grammar.slots),
            "arcs": len(rom.grammar.arcs),
        },
        "memory_bytes": rom.memory_bytes,
        "credit": rom.credit,
    }
