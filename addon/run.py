"""Starts `serve` with the add-on's options, and tells the Supervisor where it listens."""

import json
import os
import socket
import sys
import time
from pathlib import Path
from urllib.request import Request, urlopen

import popword

PORT, RETRY_SECONDS = 10400, 15


def tell(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
    if line.startswith("Serving"):
        found = {"service": "wyoming", "config": {"uri": f"tcp://{socket.gethostname()}:{PORT}"}}
        token = os.environ["SUPERVISOR_TOKEN"]
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        urlopen(Request("http://supervisor/discovery", json.dumps(found).encode(), headers)).close()


def main(options_file: Path = Path("/data/options.json")) -> None:
    options = json.loads(options_file.read_bytes())
    os.environ["HASS_TOKEN"] = os.environ["SUPERVISOR_TOKEN"]
    while True:  # Home Assistant may still be starting
        try:
            return popword.serve(
                uri=f"tcp://0.0.0.0:{PORT}",
                home_assistant="ws://supervisor/core/websocket",
                wake=options["wake_phrases"],
                all_sentences=options["all_sentences"],
                fallback=options.get("fallback") or None,
                sensitivity=options["sensitivity"],
                announce=False,
                tell=tell,
            )
        except popword.PopwordError as error:
            tell(f"error: {error}")
            time.sleep(RETRY_SECONDS)


if __name__ == "__main__":
    main()
