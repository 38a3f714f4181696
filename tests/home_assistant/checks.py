"""A real Home Assistant's demo house, and synthetic speech. .ci/home-assistant runs this."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import aiohttp
import numpy as np
import pytest
import yaml

from popword import Rom, export
from popword.home_assistant.client import HomeAssistant
from support import POPWORD, REPOSITORY, noise, pcm, popword
from test_esphome import STAND_INS, esphome
from tools.benchmarks.voices import VOICES, synthetic

SPEECH = (
    *("hey lantern", "good morning kitchen", "let us celebrate", "turn the lights on"),
    *("turn on the bed light", "don't turn on the bed light", "turn off the bed light"),
    "turn off the reading lamp",
)
URL = "http://127.0.0.1:8123"
CONFIGURATION = """
homeassistant: {language: en}
demo:
assist_pipeline:
zeroconf:
input_boolean: {vault: {name: Secret vault}, party: {name: Party}}
automation:
  - triggers: [{trigger: conversation, command: ["let us celebrate", "remind me to {what}"]}]
    actions: [{action: input_boolean.turn_on, entity_id: input_boolean.party}]
"""


def until(check, seconds=60):
    for _ in range(5 * seconds):
        try:
            if found := check():
                return found
        except OSError:
            pass
        time.sleep(0.2)
    raise TimeoutError


class Hass:
    def __init__(self):
        self.token, own = "", {"client_id": URL + "/"}
        user = {"name": "a", "username": "a", "password": "a", "language": "en"} | own
        code = until(lambda: self.rest("/api/onboarding/users", user), 200)["auth_code"]
        form = urlencode({"grant_type": "authorization_code", "code": code} | own).encode()
        self.token = json.load(urlopen(URL + "/auth/token", form))["access_token"]
        until(lambda: self.rest("/api/config")["state"] == "RUNNING", 200)
        self.token = self.ask("auth/long_lived_access_token", client_name="a", lifespan=1)

    def rest(self, path, data=None):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        body = None if data is None else json.dumps(data).encode()
        return json.load(urlopen(Request(URL + path, body, headers)))

    async def _ask(self, message, audio):
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(URL + "/api/websocket") as ws,
        ):
            await ws.receive_json()
            await ws.send_json({"type": "auth", "access_token": self.token})
            await ws.receive_json()
            await ws.send_json({"id": 1} | message)
            reply = await ws.receive_json()
            assert reply["success"], reply
            if audio is None:
                return reply["result"]
            stream = (await ws.receive_json())["event"]["data"]["runner_data"][
                "stt_binary_handler_id"
            ]
            for at in range(0, len(audio) + 320, 320):  # in real time, and then an empty end
                await ws.send_bytes(bytes([stream]) + audio[at : at + 320].tobytes())
                await asyncio.sleep(0.02)
            events = {}
            while not events.keys() & {"run-end", "error"}:
                event = (await ws.receive_json(timeout=30))["event"]
                events[event["type"]] = event["data"]
            return events

    def ask(self, type, audio=None, **more):
        return asyncio.run(self._ask({"type": type, **more}, audio))

    def state(self, entity):
        return self.rest(f"/api/states/{entity}")["state"]

    def flow(self, kind, answers, **start):
        step = self.rest(f"/api/config/config_entries/{kind}", start)
        return self.rest(f"/api/config/config_entries/{kind}/{step['flow_id']}", answers)

    def entity(self, pattern):
        ids = (each["entity_id"] for each in self.rest("/api/states"))
        return next((each for each in ids if re.match(pattern, each)), None)


@contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def hass(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("house")).joinpath("configuration.yaml").write_text(
        CONFIGURATION
    )
    shutil.copytree(REPOSITORY / "examples/custom_sentences", folder / "custom_sentences")
    with running(os.environ["POPWORD_HASS"], "-c", folder, "--skip-pip", stderr=subprocess.DEVNULL):
        own = Hass()
        os.environ["HASS_TOKEN"] = own.token
        floor = own.ask("config/floor_registry/create", name="Upstairs")["floor_id"]
        study = own.ask("config/area_registry/create", name="Study", floor_id=floor)["area_id"]
        own.ask("config/area_registry/create", name="Dungeon")
        lamp = own.ask("config/entity_registry/get", entity_id="light.bed_light")["device_id"]
        own.ask("config/device_registry/update", device_id=lamp, area_id=study)
        own.rest("/api/services/light/turn_off", {"entity_id": "all"})
        yield own


def said(*texts, pause=0.5):
    clips = (synthetic(each, VOICES[0])[15_000:-15_000] for each in texts)
    parts = [part for each in clips for part in (each, np.zeros(round(16000 * pause)))]
    audio = np.concatenate([np.zeros(16000), *parts, np.zeros(40000)])
    return pcm(audio + noise(len(audio) / 16000, 6))


def test_the_house_has_what_is_exposed_by_names_that_it_knows(hass):
    house = HomeAssistant.at(URL).house()
    assert ("Study" in house.areas, "Dungeon" in house.areas, house.floors) == (
        True,
        False,
        ("Upstairs",),
    )
    assert len(house.names) > 20 and "Secret vault" not in repr(house)
    lights = [
        f"turn on {each.text}" for each in house.names if each.domain in ("light", "switch", "fan")
    ]
    found = hass.ask("conversation/agent/homeassistant/debug", sentences=lights)["results"]
    assert all(each["match"] and each["targets"] for each in found)
    os.environ["HASS_TOKEN"] = "wrong"
    assert "refused the token" in popword("serve", "--home-assistant", URL, status=1).stderr
    os.environ["HASS_TOKEN"] = hass.token


def test_the_example_sentences_leave_its_own_timers_alone(hass):
    texts = ["boil an egg", "set a timer for five minutes", "light up the bed light"]
    found = hass.ask("conversation/agent/homeassistant/debug", sentences=texts)["results"]
    assert [each["intent"]["name"] for each in found] == ["HassStartTimer"] * 2 + ["HassTurnOn"]


def test_speech_switches_a_light_through_serve_which_follows_the_house(hass, tmp_path):
    command = (
        "serve",
        "--home-assistant",
        URL,
        "--wake",
        "hey lantern",
        "--uri",
        "tcp://0.0.0.0:10400",
    )
    with (log := tmp_path / "log").open("w") as file, running(POPWORD, *command, stderr=file):
        flows = lambda: hass.ask("config_entries/flow/progress")  # noqa: E731
        found = until(lambda: [each for each in flows() if each["handler"] == "wyoming"])
        hass.rest(f"/api/config/config_entries/flow/{found[0]['flow_id']}", {})
        none = dict.fromkeys(["tts_engine", "tts_language", "tts_voice"])
        pipeline = hass.ask(
            "assist_pipeline/pipeline/create",
            **dict.fromkeys(["language", "conversation_language", "stt_language"], "en") | none,
            name="popword",
            conversation_engine="conversation.home_assistant",
            stt_engine=until(lambda: hass.entity("stt.popword")),
            wake_word_entity=until(lambda: hass.entity("wake_word.popword")),
            wake_word_id="hey lantern",
        )["id"]

        def speak(text, pause=0.5):
            time.sleep(2)  # Home Assistant ignores a wake that follows another sooner
            stages = {"start_stage": "wake_word", "end_stage": "intent", "pipeline": pipeline}
            audio = said("hey lantern", text, pause=pause)
            return hass.ask("assist_pipeline/run", audio, input={"sample_rate": 16000}, **stages)

        assert speak("don't turn on the bed light")["error"]["code"] == "stt-no-text-recognized"
        assert hass.state("light.bed_light") == "off"
        speak("turn on the bed light")
        assert hass.state("light.bed_light") == "on"
        hass.ask(
            "config/entity_registry/update",
            entity_id="light.bed_light",
            aliases=[None, "reading lamp"],
        )
        until(lambda: log.read_text().count("Built for") == 2)
        speak("turn off the reading lamp", pause=0)
        assert hass.state("light.bed_light") == "off"
        speak("let us celebrate")
        assert hass.state("input_boolean.party") == "on"
    assert 'woken by "hey lantern"' in log.read_text() and hass.token not in log.read_text()


def test_speech_switches_the_rooms_light_through_the_esphome_example(hass, tmp_path):
    popword("build", "--home-assistant", URL, "--wake", "hey lantern", "-o", tmp_path / "a.rom")
    export(Rom.load(tmp_path / "a.rom"), "esphome", tmp_path)
    assert not any(
        hass.token.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file()
    )
    shutil.copytree(STAND_INS, tmp_path / "components", dirs_exist_ok=True)
    board = {"esphome": {"name": "popword"}, "host": None, "logger": None, "api": None}
    board |= {"external_components": [{"source": "components"}]}
    board |= {"microphone": [{"platform": "recording", "id": "mic"}]}
    own = (tmp_path / "popword.yaml").read_text().partition("\npopword:")[2]
    (tmp_path / "host.yaml").write_text(
        f"{yaml.safe_dump(board)}popword:{own.replace('factor: 4', 'factor: 1')}"
    )
    esphome("compile", "host.yaml", folder=tmp_path)
    (program,) = (each for each in tmp_path.glob(".esphome/**/program") if each.is_file())
    settings = os.environ | {"ESPHOME_PREFDIR": str(tmp_path)}
    with running(program, stdin=subprocess.PIPE, env=settings) as satellite:

        def speak(audio):
            satellite.stdin.write(np.repeat(audio.astype("<i4") << 16, 2).tobytes())
            satellite.stdin.flush()

        time.sleep(2)
        entry = hass.flow("flow", {"host": "127.0.0.1", "port": 6053}, handler="esphome")["result"]
        status = until(lambda: hass.entity("sensor.popword_enrolment"))
        hass.flow("options/flow", {"allow_service_calls": True}, handler=entry["entry_id"])
        device = hass.ask("config/entity_registry/get", entity_id=status)["device_id"]
        hass.ask(
            "config/device_registry/update", device_id=device, area_id="study", name_by_user="Ear"
        )
        time.sleep(3)
        until(lambda: hass.state(status) == "No phrase is enrolled.")
        speak(said("hey lantern", "turn the lights on"))
        until(lambda: hass.state("light.bed_light") == "on", 5)
        assert hass.state("light.kitchen_lights") == "off"
        hass.rest("/api/services/button/press", {"entity_id": hass.entity("button.popword_enrol")})
        speak(said(*["good morning kitchen"] * 3, pause=1.2))
        until(lambda: hass.state(status) == "Your phrase is enrolled.", 5)
        speak(said("good morning kitchen", "turn off the bed light"))
        until(lambda: hass.state("light.bed_light") == "off", 5)
