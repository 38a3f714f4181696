"""What live streams of the large encoder cost `popword serve`, which runs on one core."""

import asyncio
import re
import subprocess
import time

import psutil
from wyoming.audio import AudioChunk
from wyoming.client import AsyncTcpClient
from wyoming.info import Describe

from popword.rom.format import SAMPLE_RATE
from tools.benchmarks.typed_costs import unbroken_speech
from tools.measuring import POPWORD, print_table

STREAMS, SECONDS, CHUNK_SAMPLES = 100, 10, 1024


async def stream(port: int, audio: bytes, start: float) -> float:
    """In real time. Returns how long after its end the server has caught up."""
    async with AsyncTcpClient("127.0.0.1", port) as client:
        for at in range(0, len(audio), 2 * CHUNK_SAMPLES):
            await asyncio.sleep((due := start + at / 2 / SAMPLE_RATE) - time.monotonic())
            chunk = AudioChunk(SAMPLE_RATE, 2, 1, audio[at : at + 2 * CHUNK_SAMPLES])
            await client.write_event(chunk.event())
        await client.write_event(Describe().event())
        while (event := await client.read_event()) and event.type != "info":
            pass
        assert event
        return time.monotonic() - due


async def all_streams(port: int, audio: bytes) -> list[float]:
    starts = (time.monotonic() + at / STREAMS for at in range(STREAMS))
    return await asyncio.gather(*(stream(port, audio, start) for start in starts))


def main() -> None:
    audio, command = unbroken_speech(SECONDS).tobytes(), ("serve", "computer", "--uri", "tcp://:0")
    with subprocess.Popen([POPWORD, *command], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            port = int(re.findall(r"port (\d+)", server.stderr.readline())[0])
            before = sum((process := psutil.Process(server.pid)).cpu_times()[:2])
            late = asyncio.run(all_streams(port, audio))
            load = (sum(process.cpu_times()[:2]) - before) / SECONDS
            row = [STREAMS, 100 * load, process.memory_info().rss >> 20, round(1000 * max(late))]
        finally:
            server.terminate()
    print_table("Live streams", ["Streams", "Of one core, %", "MB", "Worst lag, ms"], [row])


if __name__ == "__main__":
    main()
