"""The ESPHome export, under ESPHome itself. `make esphome` installs that."""

import json
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from popword import Recognizer, build, export
from support import (
    REPOSITORY,
    ROM,
    need,
    noise,
    order,
    pcm,
    popword,
    run,
    spoken,
    typed_rom,
)
from tools.benchmarks.own_phrases import phrase_takes

STAND_INS = REPOSITORY / "tests" / "esphome"
SECRETS = f"wifi_ssid: home\nwifi_password: password\nota_password: other\napi_key: {'A' * 42}E=\n"
ON_THE_HOST = """
esphome: {name: test}
host:
logger: {level: INFO}
external_components: [source: components]
microphone: [{platform: recording, id: mic}]
switch:
  - platform: template
    name: Listening
    id: popword_status  # a name that the engine has too
    optimistic: true
    restore_mode: RESTORE_DEFAULT_ON
    turn_on_action: [popword.start: ]
    turn_off_action: [popword.stop: ]
popword:
  microphone: mic
  sensitivity: {name: Sensitivity, id: knob, initial_value: 60}
"""


def esphome(*arguments, folder, **options):
    need("esphome", "it with `make esphome`")
    (folder / "secrets.yaml").write_text(SECRETS)
    done = run("esphome", *arguments, cwd=folder, **options)
    return done.stdout + done.stderr


def on_the_host(folder, rom, automations):
    """A function from samples to what the automations printed. Settings last between its runs."""
    export(rom, "esphome", folder)
    shutil.copytree(STAND_INS, folder / "components", dirs_exist_ok=True)
    (folder / "host.yaml").write_text(ON_THE_HOST + automations)
    esphome("compile", "host.yaml", folder=folder)
    (program,) = (each for each in folder.glob(".esphome/**/program") if each.is_file())

    def lines(samples):
        slots = np.c_[samples.astype("<i4") << 16, np.full(len(samples), 12345 << 16, "<i4")]
        settings = os.environ | {"ESPHOME_PREFDIR": str(folder)}
        printed = run(program, input=slots.tobytes(), env=settings).stdout
        assert "Audio was lost" not in printed
        return re.findall("(?m)=> (.*)", printed)

    return lines


@pytest.mark.slow
def test_wakes_commands_and_orders_run_their_automations(tmp_path, corpora):
    grammar = corpora / "orders" / "coffee.yaml"
    rom = build(wake="brighter", say=["stop", "dimmer"], grammar=grammar).rom
    lines = on_the_host(
        tmp_path,
        rom,
        r"""
  on_wake:
    - lambda: printf("=> %s at %.0f\n", wake_word.c_str(), id(knob).state);
  on_command:
    - then:
        - lambda: printf("=> %s\n", command.c_str());
    - command: stop
      then:
        - number.set: {id: knob, value: 55}
        - popword.open_commands:
    - command: dimmer
      then:
        - switch.turn_off: popword_status
        - lambda: puts("=> stopped");
  on_intent:
    - lambda: printf("=> %s|%s|%s\n", intent.c_str(), slots.json().c_str(), sentence.c_str());
    - lambda: |-
        printf("=> %s|%d|%g\n", slots.text("coffeeDrink").c_str(), slots.has("none"),
               slots.number("coffeeDrink", 7));
""",
    )
    said, _ = order(corpora, 1)
    expected = Recognizer(rom, 55).recognize(pcm(spoken("brighter"), said))[-1]
    assert lines(spoken("brighter", "stop")) == ["brighter at 60", "stop"]
    stopping = spoken("brighter", "dimmer", "brighter")
    heard = lines(pcm(spoken("dimmer", "brighter", "stop"), said, said[:3000], stopping))
    intent, slots, sentence = heard.pop(2).split("|")
    assert (intent, json.loads(slots), sentence) == (expected.word, expected.slots, expected.text)
    assert heard == ["brighter at 55", "stop", "mocha|0|7", "brighter at 55", "dimmer", "stopped"]
    assert lines(spoken("brighter")) == []

    # With the settings forgotten, another ROM in the same folder.
    next(tmp_path.glob("*.prefs")).unlink()
    lines = on_the_host(
        tmp_path,
        ROM,
        r"""
  on_command:
    - then:
        - lambda: printf("=> %s\n", command.c_str());
        - popword.stop:
        - popword.start:
    - command: dimmer
      then:
        - number.set: {id: knob, value: 0}
""",
    )
    assert lines(pcm(spoken("stop", "dimmer", "stop"), noise(0.3, 3))) == ["stop", "dimmer"]


@pytest.mark.slow
def test_its_owner_enrols_a_wake_phrase_that_outlasts_a_restart(tmp_path, corpora):
    lines = on_the_host(
        tmp_path,
        typed_rom(),
        r"""
  enrolment:
    button: {name: Enrol, id: enrol}
    forget_button: {name: Forget, id: forget}
    status:
      name: Status
      on_value: [lambda: 'printf("=> %s\n", x.c_str());']
  on_wake: [lambda: 'printf("=> %s\n", wake_word.c_str());']
  on_command:
    - command: stop
      then: [button.press: enrol]
    - command: dimmer
      then: [button.press: forget]
""",
    )
    takes, none, enrolled = (
        phrase_takes("train")[0],
        "No phrase is enrolled.",
        "Your phrase is enrolled.",
    )
    apart = (part for each in takes[:3] for part in (noise(0.6, 3), each))
    heard = lines(pcm(spoken("brighter", "stop"), *apart, noise(0.6, 3)))
    assert (heard[:2], len(heard), heard[-1]) == ([none, "brighter"], 6, enrolled), heard
    assert lines(pcm(takes[3], spoken("dimmer"), takes[3])) == [enrolled, "own phrase", none]
    assert lines(takes[3]) == [none]


@pytest.mark.parametrize("kind", ["wake", "all"])
def test_the_example_is_valid_for_an_esp32_s3_and_its_words_stay_text(tmp_path, kind):
    word = 'a "${b}" $c <% d %>: #e\\'
    rom = (
        build(wake="brighter", size="small").rom
        if kind == "wake"
        else build(wake="brighter", say="stop", grammar=REPOSITORY / "examples/timer.yaml").rom
    )
    rom = replace(rom, words=tuple(word if each == "stop" else each for each in rom.words))
    export(rom, "esphome", tmp_path, sensitivity=65)
    esphome("compile", "--only-generate", "popword.yaml", folder=tmp_path)
    (main,) = tmp_path.glob(".esphome/build/popword/src/main.cpp")
    code = re.sub(r"(?m)^\s*//.*", "", main.read_text())
    assert ("voice_assistant::VoiceAssistant" in code) == (kind == "wake")
    assert re.search(r"popword::Sensitivity\(\w+, 65\)", code)
    tied = [(*rom.words, "own")[int(each)] for each in re.findall(r"add_trigger\((\d+),", code)]
    assert sorted(tied) == sorted([*rom.words, "own", *[word] * (kind == "all")])


def test_the_manuals_snippets_are_valid(tmp_path):
    words = {"wake": "hey lamp", "say": ["lights on", "lights off"]}
    export(build(**words, grammar=REPOSITORY / "examples/timer.yaml").rom, "esphome", tmp_path)
    board = (tmp_path / "popword.yaml").read_text().partition("\npopword:")[0]
    board += "\nlight: [{platform: status_led, id: lamp, pin: GPIO7}]\n"
    snippets = re.findall(r"(?s)```yaml\n(.*?)```", (REPOSITORY / "docs/esphome.md").read_text())
    assert len(snippets) == 2
    for snippet in snippets:
        (tmp_path / "popword.yaml").write_text(board + snippet)
        assert "Configuration is valid" in esphome("config", "popword.yaml", folder=tmp_path)


def test_the_example_follows_the_rom_until_it_is_edited(tmp_path):
    export(typed_rom(), "esphome", tmp_path)
    assert not popword("export", ROM, "--format", "esphome", "-o", tmp_path).stderr
    example = (tmp_path / "popword.yaml").read_text().replace('"brighter"', "brihgter")
    assert "on_wake" not in example
    (tmp_path / "popword.yaml").write_text(example)
    assert export(ROM, "esphome", tmp_path) == []
    (warning,) = export(typed_rom(wake="stop"), "esphome", tmp_path)
    assert "was edited, so it stays" in warning
    assert (tmp_path / "popword.yaml").read_text() == example
    refusal = esphome("config", "popword.yaml", folder=tmp_path, status=2)
    assert "Unknown value 'brihgter', did you mean 'brighter'" in refusal
    done = popword("export", "large", "--format", "esphome", "-o", tmp_path / "bare", status=1)
    assert "no words to listen for" in done.stderr


def test_the_folder_builds_for_xtensa_as_esp_idf_would_build_it(tmp_path):
    """Debian's compiler is the ESP8266's, and one function stands in for ESP-IDF."""
    need("xtensa-lx106-elf-gcc", "gcc-xtensa-lx106")
    export("computer", "esphome", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.21)
        set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
        project(test C)
        function(idf_component_register)
          cmake_parse_arguments(THE "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
          add_library(popword ${THE_SRCS})
        endfunction()
        add_subdirectory(components/popword)
    """)
    options = "-DCMAKE_SYSTEM_NAME=Generic", "-DCMAKE_C_COMPILER=xtensa-lx106-elf-gcc"
    flags = "-DCMAKE_C_FLAGS=-Os -mlongcalls -ffreestanding -Wall -Wextra -Werror"
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", *options, flags)
    run("cmake", "--build", tmp_path / "build")
    symbols = run("nm", tmp_path / "build/components/popword/libpopword.a").stdout
    assert "T popword_spot\n" in symbols
    assert "R popword_image\n" in symbols


def test_platformio_reads_the_folder_as_a_library_of_the_c_alone(tmp_path):
    """With its own parser and filter. Its builds would download a platform."""
    need("esphome", "it with `make esphome`")
    export(ROM, "esphome", tmp_path)
    script = """if True:
        from platformio.fs import match_src_files
        from platformio.package.manifest.parser import ManifestParserFactory
        build = ManifestParserFactory.new_from_dir(".").as_dict()["build"]
        print(*match_src_files(build["srcDir"], build["srcFilter"]))
    """
    python, folder = Path(shutil.which("esphome")).resolve(), tmp_path / "components" / "popword"
    chosen = run(python.with_name("python"), "-c", script, cwd=folder).stdout.split()
    assert sorted(chosen) == sorted(each.name for each in folder.glob("*.c")) != []
    sketch = b'#include "popword_image.h"\nint word = POPWORD_WORD_STOP;\n'
    run("c++", "-fsyntax-only", "-x", "c++", "-I.", "-", input=sketch, cwd=folder)
