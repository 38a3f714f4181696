import os
import re
import shlex
import shutil
import sys
import zipfile

import pytest

from popword import write_wav
from support import REPOSITORY, need, noise, path_of, pcm, run, spoken


@pytest.mark.slow
def test_a_wheel_made_from_the_sdist_works_outside_the_checkout(tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, REPOSITORY)
    (wheel,) = tmp_path.glob("*-abi3-*.whl")
    assert "popword/py.typed" in zipfile.ZipFile(wheel).namelist()
    assert wheel.stat().st_size < 45e6
    run(sys.executable, "-m", "venv", tmp_path / "new")
    run(tmp_path / "new/bin/pip", "install", "--no-compile", wheel)
    (corpus,) = tmp_path.glob("new/lib/*/site-packages/popword/bundled/examples/corpus/train")

    def popword(*arguments):
        return run(tmp_path / "new/bin/popword", *arguments, cwd=tmp_path).stdout

    demo = popword("demo", "-o", "demo.rom")
    assert "(15 of 15" in demo
    assert " s  computer  distance" in demo
    typed = "build", "--say", "stop", "--say", "dimmer", "-o", "typed.rom"
    assert "as S T AA P" in run(tmp_path / "new/bin/popword", *typed, cwd=tmp_path).stderr
    assert "  stop  " in popword("recognize", "typed.rom", path_of("stop"), "--sensitivity", 100)
    assert "5 words" in popword("build", corpus, "--classic", "-o", "classic.rom")
    assert "stop" in popword("recognize", "english", path_of("stop")).removeprefix(
        str(path_of("stop"))
    )
    assert "Wrote" in popword("export", "demo.rom", "--format", "c", "-o", "c")
    assert "Wrote" in popword("why", "demo.rom", path_of("stop"))
    assert "Accuracy" in popword("eval", "demo.rom", corpus, "--report", "report.html")
    assert "  stop  " in popword("hil", "demo.rom", path_of("stop"), "--board", "host")

    # The README's first example, with no compiler of any kind on the PATH.
    need("node", "nodejs")
    (bare := tmp_path / "bin").mkdir()
    for name in "node", "npm":
        (bare / name).symlink_to(shutil.which(name))
    places = {"PATH": str(bare), "NODE_PATH": run("npm", "root", "--global").stdout.strip()}
    said = spoken("brighter", "lights on")  # with hiss, or 12 bits would leave its pauses at 0
    write_wav(tmp_path / "said.wav", pcm(said + noise(len(said) / 16000, seed=1)))
    for command in (
        "build --wake brighter --say 'lights on' --say 'lights off' -o lamp.rom",
        "export lamp.rom --format uf2 -o lamp.uf2",
        "hil lamp.rom said.wav --board pico",
    ):
        program = tmp_path / "new/bin/popword"
        done = run(program, *shlex.split(command), cwd=tmp_path, env=os.environ | places)
    assert re.findall(" s  (.*)  distance", done.stdout) == ["brighter", "lights on"]
