"""Reading a house, and building and serving it. tests/home_assistant/ has the real thing."""

import asyncio
import json
import random
import re
import signal
import socket
import subprocess
from dataclasses import replace
from unittest.mock import ANY

import home_assistant_intents
import pytest
import yaml
from hassil import Intents, recognize_all
from wyoming.asr import Transcribe
from wyoming.client import AsyncTcpClient
from wyoming.ping import Ping

from grammar_paths import Tables
from houses import TOKEN, FakeHouse
from popword import PopwordError, Recognizer, Rom, build, export
from popword.home_assistant.client import HomeAssistant
from popword.home_assistant.house import House, Name
from popword.home_assistant.sentences import sentences_of
from support import POPWORD, REPOSITORY, popword, spoken
from test_serving import exchange


@pytest.fixture
def house(monkeypatch):
    monkeypatch.setenv("HASS_TOKEN", TOKEN)
    own = FakeHouse()
    own.add("Desk lamp", aliases=[None, "reading light"])
    own.add("Shelly 4711", "switch", aliases=["kettle"])
    own.add("Vault", "lock", to=None, area="dungeon")
    own.add("Safe", "lock", to="cloud.alexa", area="dungeon")
    with own.running() as own.url:
        yield own


def test_only_what_is_exposed_to_assist_is_read(house):
    house.triggers = ["let us celebrate"]
    names = ("Desk lamp", "light"), ("kettle", "switch"), ("reading light", "light")
    expected = "en", tuple(Name(*each, "") for each in names), ("Study", "den"), ("upstairs",)
    for url in house.url, f"{house.url}/lovelace/0", house.url.removeprefix("http://"):
        assert HomeAssistant.at(url).house() == House(*expected, ("let us celebrate",))
    house.entries["light.e0"]["aliases"].remove(None)  # as earlier versions have them
    assert len(HomeAssistant.at(house.url).house().names) == 4


def test_a_house_builds_a_rom_that_hears_and_has_no_token(house, tmp_path, monkeypatch):
    house.add("Desk lump")
    house.triggers = ["dimmer", "remind me to {name}"]
    monkeypatch.delenv("HASS_TOKEN")
    (file := tmp_path / "token").write_text(f"{TOKEN}\r\n", "utf-16")
    options = "--home-assistant", house.url, "--token-file", file, "--wake", "brighter"
    done = popword("build", *options, "-o", tmp_path / "a.rom")
    assert '"Desk lamp" and "Desk lump" sound alike' in done.stderr
    assert "wildcard" in done.stderr and '"remind me to {name}" is left out' in done.stderr
    rom = Rom.load(tmp_path / "a.rom")
    texts = {text for text, _ in rom.grammar.words}
    assert "kettle" in texts and not texts & {"Vault", "Safe", "Dungeon", "downstairs", "remind"}
    heard = Recognizer(rom).recognize(
        spoken("brighter", "lights off", "brighter", "dimmer", pause=1.5)
    )
    assert [(each.word, each.slots) for each in heard[1::2]] == [
        ("HassTurnOff", {"domain": "light", "with_area": ANY}),
        ("SentenceTrigger", {"trigger": "dimmer"}),
    ]
    export(rom, "esphome", tmp_path / "out")
    assert "conversation.process" in (tmp_path / "out" / "popword.yaml").read_text()
    written = [each.read_bytes() for each in tmp_path.rglob("*.*") if each.is_file()]
    assert not any(
        TOKEN.encode() in each for each in [*written, (done.stdout + done.stderr).encode()]
    )


def test_each_fault_has_its_message_and_none_has_the_token(house, monkeypatch):
    def refusal(url, **options):
        with pytest.raises(PopwordError) as caught:
            build(home_assistant=url, **options)
        assert TOKEN not in repr(caught.value)
        return str(caught.value)

    monkeypatch.setattr("popword.home_assistant.client.PATIENCE_SECONDS", 0.5)
    ws = house.url.replace("http", "ws")
    assert "leads on to another" in refusal(f"{ws}/moved") and not house.requests
    assert all("there is no Home Assistant" in refusal(f"{ws}/{e}") for e in ("page", "mute"))
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        assert "does not answer" in refusal(url := f"127.0.0.1:{deaf.getsockname()[1]}")
    assert "does not answer" in refusal(url)
    assert "not in the address" in refusal(house.url.replace("//", f"//me:{TOKEN}@"))
    assert "is like http" in refusal("ftp://127.0.0.1") + refusal("")
    assert "cannot be read" in refusal(house.url, token_file=TOKEN)
    house.state = "STARTING"
    assert "is starting" in refusal(house.url)
    house.state, house.language = "RUNNING", "tlh"
    assert "no sentences in the house's language" in refusal(house.url)
    for at in range(1000):
        house.add(f"lamp {at}")
    assert "too large: it has 1,006 names" in refusal(house.url)
    monkeypatch.setenv("HASS_TOKEN", "wrong")
    assert "refused the token" in refusal(house.url)
    monkeypatch.delenv("HASS_TOKEN")
    assert "needs a long-lived access token" in refusal(house.url)


def tables_of(house, tmp_path):
    (file := tmp_path / "a.json").write_text(json.dumps(sentences_of(house).content))
    return Tables(file)


@pytest.mark.parametrize("language", ["en-GB", "de", "nl"])
def test_a_sentence_for_here_has_a_pattern_that_means_the_same_of_a_named_room(language, tmp_path):
    tables, rng = tables_of(House(language, areas=("Atelier",)), tmp_path), random.Random(0)
    stock = home_assistant_intents.get_intents(language[:2])
    stock["lists"] |= {"area": {"values": ["Atelier"]}} | {
        k: {"values": []} for k in ("name", "floor")
    }
    intents, checked = Intents.from_dict(stock), set()
    for said in (tables.walk(rng)[0] for _ in range(600)):
        slots = dict(said.slots, area="Atelier")
        pattern = slots.pop("with_area", "{sentence}")
        if "{sentence}" not in pattern and pattern not in checked:
            found = recognize_all(pattern.format(**slots), intents)
            meant = [(e.intent.name, {k: v.value for k, v in e.entities.items()}) for e in found]
            assert (said.intent, slots) in meant, said
            checked.add(pattern)
    assert len(checked) >= 5


def test_odd_names_and_triggers_are_heard_or_told_of_and_stop_nothing(house):
    names = "Lamp (left)", "Tom's [old] lamp", "Kettle 💡", "💡 Toaster", "Fan/Light"
    for each in *names, "a|b {x}", "a\0b", "\ud800", "", "日本", "word " * 300:
        house.add(each)
    odd = "to {1..100000:n}", "pay {0.5..2.5:n}", "x {@y}", "set {10..1:n}", "(bad", "", "<a>"
    house.triggers = [*odd, "word " * 300, "lights off", "night mode", "knight mode", "go {1..3:n}"]
    built = build(home_assistant=house.url, size="small")
    assert {json.loads(each) for each in built.rom.grammar.values} >= {*names, "go {1..3:n}"}
    assert {"Kettle 💡", "💡 Toaster", "Fan/Light"} <= dict(built.rom.grammar.words).keys()
    assert (
        sum("is left out" in each and "trigger" in each for each in built.warnings) == len(odd) + 1
    )
    assert any('"knight mode"' in each and "sound alike" in each for each in built.warnings)
    (heard,) = Recognizer(built.rom).recognize(spoken("lights off"))
    assert (heard.word, heard.slots) == ("SentenceTrigger", {"trigger": "lights off"})


def test_all_sentences_lose_only_the_ways_with_a_wildcard(tmp_path):
    content, warnings = sentences_of(House("en", (Name("lamp", "light", ""),)), whole=True)
    assert "{shopping_list_item}" in warnings[0]
    content["intents"] = {
        name: content["intents"][name] for name in ("HassCancelTimer", "HassBroadcast")
    }
    (file := tmp_path / "a.json").write_text(json.dumps(content))
    tables = Tables(file)
    assert tables.intents_of("cancel the timer") == {"HassCancelTimer"}
    assert "no sentence of HassBroadcast can be said" in tables.warnings


def test_the_example_of_custom_sentences_has_only_home_assistants_intents():
    file = REPOSITORY / "examples/custom_sentences/en/more.yaml"
    known = home_assistant_intents.get_intents("en")["intents"]
    assert yaml.safe_load(file.read_text())["intents"].keys() <= known.keys()
    house = replace(House("en"), names=(Name("lamp", "light", ""),))
    assert "egg" in dict(build(home_assistant=house, grammar=file, size="small").rom.grammar.words)


def test_serve_builds_again_when_the_house_changes_and_keeps_its_clients(house):
    command = POPWORD, "serve", "--home-assistant", house.url, "--uri", "tcp://:0"

    async def around_a_change(port):
        async with AsyncTcpClient("127.0.0.1", port) as client:
            before, _ = await exchange(port, Transcribe(), spoken("dimmer"))
            house.triggers = ["dimmer"]
            house.announce()
            while "Built for" not in log[-1]:
                log.append(server.stderr.readline() or pytest.fail("".join(log)))
            after, _ = await exchange(port, Transcribe(), spoken("dimmer"))
            await client.write_event(Ping().event())
            return before[0].data["text"], after[0].data["text"], (await client.read_event()).type

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            log = [""]
            while not (found := re.search(r"port (\d+)", log[-1])):
                log.append(server.stderr.readline() or pytest.fail("".join(log)))
            assert asyncio.run(around_a_change(int(found[1]))) == ("", "dimmer", "pong")
        finally:
            server.send_signal(signal.SIGINT)
        log = "".join([*log, server.communicate(timeout=20)[1]])
    assert 'heard "dimmer"' in log and "refused: " in log
    assert not any(each in log for each in (TOKEN, "Traceback", "zeroconf"))


def test_the_add_on_hands_its_options_to_serve(tmp_path, monkeypatch):
    import inspect

    import popword as package
    from addon import run

    config, calls = yaml.safe_load((REPOSITORY / "addon/config.yaml").read_text()), []
    assert config["version"] == package.__version__
    bind = inspect.signature(package.serve).bind
    monkeypatch.setattr(
        package, "serve", lambda **given: calls.append(bind(**given)), raising=False
    )
    monkeypatch.setenv("SUPERVISOR_TOKEN", TOKEN)
    monkeypatch.setenv("HASS_TOKEN", "")
    (file := tmp_path / "options.json").write_text(json.dumps(config["options"]))
    run.main(file)
    assert (calls[0].kwargs["wake"], calls[0].kwargs["fallback"]) == ([], None)
