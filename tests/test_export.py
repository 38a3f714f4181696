import re
from dataclasses import replace

import bincopy
import pytest

from popword import PopwordError, Rom, export
from popword.exporting.identifiers import identifiers
from support import REPOSITORY, ROM, WAKE_ROM, need, popword, run, say, spoken

NAMES = (
    "*/ #error x /*",
    'نعم "??/',
    "none",
    "st\\\nop\u202e",
    "St-óp",
    "st op",
    "ST OP 5",
    "1",
    "ST_OP",
    "灯",
)
STRICT = "-Wall", "-Wextra", "-Werror", "-pedantic", "-O1"


@pytest.fixture
def oddly_named(rom):
    return replace(rom, words=NAMES, credit="*/ oops \\")


def test_every_name_gets_its_own_identifier():
    names = identifiers(NAMES)
    assert len({*names, "POPWORD_WORD_NONE"}) == len(NAMES) + 1
    assert all(name.isidentifier() and name.isascii() for name in names)
    assert identifiers(["lights on"]) == ["POPWORD_WORD_LIGHTS_ON"]


def test_an_identifier_depends_on_its_word_alone():
    words = "灯", "نعم", "лево", "ma", "má", "mà", "c++", "c", "none", "4", "a" * 41, "a" * 42
    assert identifiers(words) == [identifiers([word])[0] for word in words]
    assert len(set(identifiers(words))) == len(words)
    assert identifiers(["má", "Lights_on"]) == [
        "POPWORD_WORD_MA_xFE489692",
        "POPWORD_WORD_LIGHTS_ON",
    ]


def test_two_roms_link_into_one_program(tmp_path):
    popword("export", ROM, "-o", tmp_path)
    popword("export", "english", "--name", "english", "-o", tmp_path)
    (tmp_path / "main.c").write_text("""
        #include "popword_english_image.h"
        #include "popword_image.h"
        int main(void) {
            popword_rom a, b;
            return popword_rom_open(&a, popword_image, sizeof popword_image) ||
                   popword_rom_open(&b, popword_english_image, sizeof popword_english_image)
                ? 0 : 10 * POPWORD_WORD_STOP + POPWORD_ENGLISH_WORD_STOP;
        }""")
    run("cc", *STRICT, *tmp_path.glob("*.c"), "-o", tmp_path / "both")
    run(tmp_path / "both", status=47)


def test_a_device_gets_no_training_marks(tmp_path):
    export("starting", "ihex", tmp_path / "a")
    image = bincopy.BinFile(str(tmp_path / "a")).as_binary()
    assert len(image) < 4000
    assert Rom.from_bytes(image) == replace(Rom.load("starting"), training_marks=b"")
    export("starting", "c", tmp_path)
    assert f"popword_image[{len(image)}]" in (tmp_path / "popword_image.h").read_text()


@pytest.mark.parametrize("compiler", [["cc", "-std=c99"], ["c++", "-x", "c++", "-std=c++11"]])
def test_the_c_export_compiles_strictly_and_recognizes(oddly_named, recognizer, tmp_path, compiler):
    need(compiler[0], "build-essential")
    export(oddly_named, "c", tmp_path)
    run(*compiler, *STRICT, *tmp_path.glob("**/*.c"), "-o", tmp_path / "example")
    distance = recognizer.recognize(say("dimmer"))[0].distance
    assert (
        run(tmp_path / "example", input=say("dimmer").tobytes()).stdout
        == f"{NAMES[1]} {distance}\n"
    )


@pytest.mark.parametrize("format", ["ihex", "srec"])
def test_flash_records_hold_the_image_at_its_address(rom, tmp_path, format):
    popword("export", ROM, "--format", format, "--address", "0x0801FF00", "-o", tmp_path / "a")
    records = bincopy.BinFile(str(tmp_path / "a"))
    assert (records.minimum_address, records.as_binary()) == (0x0801FF00, rom.flash_image)
    first, *_, last = (tmp_path / "a").read_text().splitlines()
    assert (first[:2], last[:2]) == {"ihex": (":0", ":0"), "srec": ("S0", "S7")}[format]
    with pytest.raises(PopwordError, match="32 bits"):
        export(rom, format, tmp_path / "a", 2**32 - 8)


def test_exporting_again_keeps_the_users_edits(rom, tmp_path):
    export(rom, "c", tmp_path)
    (tmp_path / "examples/example.c").write_text("mine")
    export(replace(rom, words=tuple("abcde")), "c", tmp_path)
    assert (tmp_path / "examples/example.c").read_text() == "mine"
    assert "POPWORD_WORD_E = 4" in (tmp_path / "popword_image.h").read_text()
    (tmp_path / "examples/example.c").unlink()
    export(rom, "c", tmp_path)
    assert not list(tmp_path.glob("**/example.c"))


def test_the_engine_builds_through_fetchcontent_and_links_nothing_unasked(tmp_path):
    export(ROM, "c", tmp_path / "voice")
    assert not list(tmp_path.glob("voice/*spot*"))
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(product C)
        include(FetchContent)
        FetchContent_Declare(popword SOURCE_DIR "{REPOSITORY}")
        FetchContent_MakeAvailable(popword)
        add_executable(product voice/examples/example.c voice/popword_image.c)
        target_link_libraries(product popword::popword)
    """)
    run("cmake", "-B", "build", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert run(tmp_path / "build/product", input=spoken("stop").tobytes()).stdout.startswith(
        "stop "
    )
    assert not re.search(
        "popword_(spot|from_pdm|from_..khz)", run("nm", tmp_path / "build/product").stdout
    )


def test_a_rom_with_wake_phrases_runs_as_c(tmp_path):
    need("c++", "build-essential")
    audio = spoken("dimmer", "brighter", "stop").tobytes()
    export(WAKE_ROM, "c", tmp_path / "c")
    for compiler in ["cc", "-std=c99"], ["c++", "-x", "c++"]:
        run(*compiler, *STRICT, *tmp_path.glob("c/**/*.c"), "-o", tmp_path / "example")
        assert run(tmp_path / "example", input=audio).stdout.split()[::2] == ["brighter", "stop"]


def test_the_example_follows_the_roms_kind_unless_it_was_edited(tmp_path):
    example = tmp_path / "examples/example.c"
    assert export(ROM, "c", tmp_path) == export(WAKE_ROM, "c", tmp_path) == []
    example.write_text(edited := example.read_text() + "/* mine */")
    assert "popword_spot_flush" in edited
    assert "popword_rom_open" in popword("export", ROM, "-o", tmp_path).stderr
    assert example.read_text() == edited
