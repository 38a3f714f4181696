"""`popword inspect`"""

import popword
from popword.cli import options
from popword.cli.output import say, say_json


def inspect(rom: options.RomPath, json: options.Json = False) -> None:
    """Show what a ROM holds."""
    from popword.rom.inspection import describe

    facts = describe(popword.Rom.load(rom))
    if json:
        say_json(facts)
        return
    say(f"{rom}: format {facts['format_version']}, {facts['bytes']} bytes")
    network = "Encoder:" if facts["spotting"] else f"Zones: {facts['zones']},"
    say(f"{network} {facts['zones_bytes']} bytes, fingerprint {facts['fingerprint']}")
    say(f"Bands: {' '.join(map(str, facts['bands_hz']))} Hz")
    for number, (word, thresholds) in enumerate(facts["thresholds"].items()):
        threshold = max(thresholds, default=0)
        line = f"{number:4}  {word:20} {len(thresholds)} templates, threshold {threshold}"
        if word in facts["intents"]:
            line = f"{number:4}  {word:20} an intent, sensitivity {facts['sensitivities'][word]}"
        elif facts["spotting"]:
            kind = "wake phrase" if word in facts["wake_phrases"] else "command"
            line += f", sensitivity {facts['sensitivities'][word]}, {kind}"
        say(line)
    if grammar := facts["grammar"]:
        say(f"Grammar: {grammar['arcs']} arcs, over the words {', '.join(grammar['words'])}")
        say(f"Slots: {', '.join(grammar['slots']) or 'none'}")
    if facts["spotting"]:
        say(f"Memory: {facts['memory_bytes']} bytes beside the spotter's state")
    if facts["credit"]:
        say(facts["credit"])
