"""The Wyoming service on loopback, through that package's own client."""

import asyncio
import re
import signal
import subprocess

import numpy as np
import pytest
import soxr
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import async_read_event, async_write_event
from wyoming.info import Describe, Info
from wyoming.wake import Detect

from popword import Recognizer, build
from popword.serving.fallback import Fallback
from popword.serving.server import start
from popword.serving.session import Service, Session
from support import POPWORD, REPOSITORY, ROM, WAKE_ROM, noise, pcm, popword, spoken, tight


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    rom = build(grammar=REPOSITORY / "examples/lamp.yaml", wake="lights on").rom
    rom.save(lamp := tmp_path_factory.mktemp("serving") / "lamp.rom")
    command = POPWORD, "serve", WAKE_ROM, lamp, "--uri", "tcp://:0"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.match(r"Serving on 127.0.0.1, port (\d+)", server.stderr.readline())[1])
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=20)[1]


async def exchange(port, request, audio, rate=16000, channels=1):
    """As Home Assistant does it. The answer to `describe` marks the end of the others."""
    audio = np.repeat(soxr.resample(audio, 16000, rate), channels)
    async with AsyncTcpClient("127.0.0.1", port) as client:
        size, answers = rate // 50 * channels, []
        chunks = (
            AudioChunk(rate, 2, channels, audio[at : at + size].tobytes(), 20 * at // size)
            for at in range(0, len(audio), size)
        )
        for each in request, AudioStart(rate, 2, channels), *chunks, AudioStop(), Describe():
            await client.write_event(each.event())
            await asyncio.sleep(0)
        while (event := await client.read_event()).type != "info":
            answers.append(event)
        return answers, Info.from_event(event)


def test_it_describes_its_phrases_and_its_grammars_language(port):
    answers, info = asyncio.run(exchange(port, Detect(), spoken("stop")))
    assert [each.type for each in answers] == ["not-detected"]
    assert [each.phrase for each in info.wake[0].models] == ["brighter", "lights on"]
    assert [(each.name, each.languages) for each in info.asr[0].models] == [("lamp", ["en"])]


def test_clients_at_once_get_their_own_names_at_their_own_rates(port):
    audio = spoken("brighter", "stop", "lights on")

    async def all_three():
        return await asyncio.gather(
            exchange(port, Detect(), audio),
            exchange(port, Detect(["lights on"]), audio, 48000, 2),
            exchange(port, Detect(["brighter"]), audio, 22050),
        )

    found = [answers for answers, _ in asyncio.run(all_three())]
    names = [[each.data.get("name") for each in own] for own in found]
    assert names == [["brighter", "lights on"], ["lights on"], ["brighter"]]
    said = Recognizer(WAKE_ROM).recognize(audio)[0]
    assert 0 < found[0][0].data["timestamp"] / 1000 - said.end < 0.4


@pytest.mark.parametrize("rate", [16000, 48000])
@pytest.mark.parametrize("other", ["inverted", "static"])
def test_channels_are_mixed_as_a_files_are(rate, other):
    left = soxr.resample(spoken("brighter", pause=3), 16000, rate)
    static = np.random.default_rng(0).integers(-10000, 10000, len(left), np.int16)
    both, size = np.c_[left, -left if other == "inverted" else static], rate // 50
    parts = [both[:0], *np.split(both, range(size, len(both), size))]
    session = Session(Service({"a": Recognizer(WAKE_ROM)}))
    events = (AudioChunk(rate, 2, 2, part.tobytes()).event() for part in parts)
    assert [each.name for event in events for each in asyncio.run(session.answer(event))] == [
        "brighter"
    ]


@pytest.mark.parametrize(("said", "text"), [("lights off", "lights off"), ("brighter", "")])
def test_a_sentence_is_transcribed_with_no_wake_phrase(port, said, text):
    (answer,), _ = asyncio.run(exchange(port, Transcribe(language="en-GB"), spoken(said)))
    assert (answer.type, answer.data["text"]) == ("transcript", text)


def test_two_sentences_give_no_transcript_of_just_one(port):
    audio = spoken("lights off", "lights on", pause=1.5)
    (answer,), _ = asyncio.run(exchange(port, Transcribe(language="en-GB"), audio))
    assert answer.data["text"] == ""


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b'{"type": "audio-chunk", "payload_length": 9}\n1', "stalled"),
        (b'{"type": "audio-chunk", "payload_length": 9999999999}\n', "at most 1 MB"),
        (b'{"type": "audio-chunk", "data": {"rate": 1, "width": 2, "channels": 1}}\n', "192 kHz"),
        (b"[]\n", "AttributeError"),
    ],
)
def test_a_bad_client_is_dropped_and_the_next_is_served(sent, cause):
    async def both():
        async with await start(
            Service({"a": Recognizer(WAKE_ROM)}, told.append), "tcp://:0", 2
        ) as server:
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            writer.write(sent)
            answers, _ = await exchange(server.sockets[0].getsockname()[1], Detect(), audio)
            assert await reader.read() == b""
            writer.close()
            return [each.type for each in answers]

    told, audio = [], spoken("brighter")
    assert asyncio.run(both()) == ["detection"]
    assert any(cause in each for each in told)


def test_what_cannot_be_served_is_refused():
    assert "nothing to serve" in popword("serve", ROM, status=1).stderr
    assert "is not like tcp" in popword("serve", WAKE_ROM, "--uri", "10400", status=1).stderr
    assert "give a ROM" in popword("serve", status=1).stderr
    assert "for --home-assistant" in popword("serve", WAKE_ROM, "--wake", "a", status=1).stderr
    assert (
        "another service"
        in popword("serve", WAKE_ROM, "--fallback", "tcp://:10400", status=1).stderr
    )


@pytest.fixture(scope="module")
def lamp():
    return {"a": Recognizer(build(grammar=REPOSITORY / "examples/lamp.yaml", wake="lights on").rom)}


async def until_answered(session, request, audio):
    """The first answer, and the audio that was not sent by then."""
    await session.answer(request.event())
    for at in range(0, len(audio), 160):
        if answers := await session.answer(
            AudioChunk(16000, 2, 1, audio[at : at + 160].tobytes()).event()
        ):
            return answers[0], audio[at + 160 :]
    return (await session.answer(AudioStop().event()))[0], audio[:0]


@pytest.mark.parametrize(("peers", "text"), [("aa", "lights off"), ("ab", ""), ("aaa", "")])
def test_a_command_straight_after_a_wake_keeps_its_start_if_it_is_plain_whose(lamp, peers, text):
    parts = (
        np.zeros(16000),
        tight("lights on"),
        np.zeros(1600),
        tight("lights off"),
        np.zeros(16000),
    )
    audio, service = pcm(*parts), Service(lamp)
    audio = pcm(audio + noise(len(audio) / 16000, 3))
    for peer in peers[:-1]:
        woken, rest = asyncio.run(
            until_answered(session := Session(service, peer), Detect(), audio)
        )
        late, rest = rest[:3200], rest[3200:]  # these were on their way
        asyncio.run(session.answer(AudioChunk(16000, 2, 1, late.tobytes()).event()))
        assert woken.name == "lights on"
    asking = until_answered(Session(service, peers[-1]), Transcribe(), rest)
    assert asyncio.run(asking)[0].text == text


@pytest.mark.parametrize(
    ("said", "manner", "text", "outcome"),
    [
        ("lights off", "well", "lights off", "heard"),
        ("stop", "well", "add milk", "the fallback answered"),
        ("stop", "slowly", "", "no answer in 0.5 s"),
        ("stop", "rubbish", "", "the fallback is down"),
        ("stop", "not", "", "the fallback is down"),
    ],
)
def test_only_refused_speech_goes_to_the_fallback(lamp, said, manner, text, outcome):
    async def whisper(reader, writer):
        while (event := await async_read_event(reader)).type != "audio-stop":
            got.append(event)
        if manner == "well":
            await async_write_event(Transcript("add milk").event(), writer)
        writer.write(b"[]\n" * (manner == "rubbish"))
        await reader.read()

    async def both():
        async with await asyncio.start_server(whisper, "127.0.0.1", 0) as other:
            service = Service(lamp, told.append, Fallback(*other.sockets[0].getsockname(), 0.5))
            if manner == "not":
                other.close()
            return (await until_answered(Session(service), Transcribe(language="en"), audio))[0]

    got, told, audio = [], [], spoken(said)
    assert asyncio.run(both()).text == text
    assert outcome in told[0] and "milk" not in told[0]
    passed = b"".join(each.payload or b"" for each in got)
    assert passed == (b"" if said == "lights off" or manner == "not" else audio.tobytes())
