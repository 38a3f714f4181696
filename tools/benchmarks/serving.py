"""What live streams cost `popword serve`, which runs on one core."""

import asyncio
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk
from wyoming.client import AsyncTcpClient
from wyoming.event import Eventable
from wyoming.info import Describe
from wyoming.wake import Detect

from popword import build
from popword.building.streaming.encoders import SIZES
from popword.rom.format import SAMPLE_RATE
from tools.benchmarks.conditions import unbroken_speech
from tools.benchmarks.home import SAID, house
from tools.benchmarks.voices import VOICES, synthetic
from tools.measuring import POPWORD, print_table

STREAMS, SECONDS, CHUNK_SAMPLES = 100, 10, 1024


async def stream(port: int, request: Eventable, audio: bytes, start: float) -> float:
    """In real time. Returns how long after its end the server has caught up."""
    async with AsyncTcpClient("127.0.0.1", port) as client:
        await client.write_event(request.event())
        for at in range(0, len(audio), 2 * CHUNK_SAMPLES):
            await asyncio.sleep((due := start + at / 2 / SAMPLE_RATE) - time.monotonic())
            chunk = AudioChunk(SAMPLE_RATE, 2, 1, audio[at : at + 2 * CHUNK_SAMPLES])
            await client.write_event(chunk.event())
        await client.write_event(Describe().event())
        while (event := await client.read_event()) and event.type != "info":
            pass
        assert event
        return time.monotonic() - due


async def all_streams(port: int, request: Eventable, audio: bytes) -> list[float]:
    starts = (time.monotonic() + at / STREAMS for at in range(STREAMS))
    return await asyncio.gather(*(stream(port, request, audio, start) for start in starts))


def load_of(rom: object, request: Eventable, audio: bytes) -> list[object]:
    command = "serve", str(rom), "--uri", "tcp://:0"
    with subprocess.Popen([POPWORD, *command], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            port = int(re.findall(r"port (\d+)", server.stderr.readline())[0])
            before = sum((process := psutil.Process(server.pid)).cpu_times()[:2])
            late = asyncio.run(all_streams(port, request, audio))
            load = (sum(process.cpu_times()[:2]) - before) / SECONDS
            return [100 * load, process.memory_info().rss >> 20, round(1000 * max(late))]
        finally:
            server.terminate()


def main() -> None:
    talk, rows = unbroken_speech(SECONDS).tobytes(), []
    commands = np.concatenate([synthetic(each, VOICES[0])[8000:-8000] for each in SAID.split("; ")])
    with tempfile.TemporaryDirectory() as folder:
        for size in SIZES[:2]:
            rom = Path(folder, f"{size}.rom")
            build(home_assistant=house(), wake="hey house", size=size).rom.save(rom)
            rows += [
                [f"{size}, wake phrase", *load_of(rom, Detect(), talk)],
                [
                    f"{size}, sentences",
                    *load_of(rom, Transcribe(), commands.tobytes()[: len(talk)]),
                ],
            ]
    print_table(f"{STREAMS} live streams", ["", "Of one core, %", "MB", "Worst lag, ms"], rows)


if __name__ == "__main__":
    main()
