"""`popword hil`"""

from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Exit, Option

import popword
from popword.cli import options
from popword.cli.output import note, say_utterance, warn
from popword.errors import AudioError, DeviceError
from popword.files import check_output, write_atomically

_LONGEST_CLIP_SECONDS = 600


def hil(
    rom: options.RomPath,
    audio: options.AudioFiles,
    board: Annotated[
        str | None,
        Option(
            metavar="NAME|FOLDER",
            help="Build and start host, microbit, mps2-an386, riscv32, pico, or a folder with a "
            "board.toml.",
        ),
    ] = None,
    port: Annotated[str | None, Option(metavar="URL", help="Or use this pyserial URL.")] = None,
    baud: Annotated[int | None, Option(min=1, help="115200 unless given.")] = None,
    microphone: options.PicoMicrophone = None,
    timeout: Annotated[
        float, Option(min=0.01, max=3600, help="Seconds before a request is sent again.")
    ] = 2,
    json: options.Json = False,
    junit: Annotated[str | None, Option(metavar="FILE.xml", help="Also write JUnit XML.")] = None,
    engine: Annotated[
        Path | None, Option(help="Build the board from this copy of engine/.")
    ] = None,
    semihosting: Annotated[
        bool, Option("--semihosting", help="Bypass the emulated UART, which is slow.")
    ] = False,
    sensitivity: options.Sensitivity = None,
    active: options.Active = None,
    open_commands: options.OpenCommands = False,
    simulate: options.Simulate = None,
    sweep: options.Sweep = None,
    raw: options.Raw = None,
    rate: options.Rate = None,
    channels: options.Channels = None,
    channel: options.Channel = None,
) -> None:
    """Run recordings on a device, and compare every stage with the host."""
    from popword.hil import Comparison, connect, junit_xml

    if not (board or port) or (board and port and not Path(board).is_dir()):
        raise BadParameter("give either --board or --port")
    if junit:
        sources = chain(*(Path(each).rglob("*") for each in (engine, board) if each))
        check_output(junit, chain(audio, options.noises(simulate, sweep), sources))
    loaded, overall = options.tuned(rom, sensitivity)
    pcm = options.raw_format(raw, rate, channels)
    simulations = options.simulations(simulate, sweep)
    comparisons: list[Comparison] = []
    errors = []
    try:
        with connect(
            loaded,
            board=board,
            port=port,
            baud=baud,
            timeout=timeout,
            engine=engine,
            semihosting=semihosting,
            microphone=microphone,
        ) as rig:
            rig.configure(overall, active)
            for file in audio:
                try:
                    samples = popword.read_audio(file, pcm, _LONGEST_CLIP_SECONDS, channel).samples
                except AudioError as error:
                    errors.append(str(error))
                    continue
                for setting, simulation in simulations.items():
                    heard = simulation(samples) if simulation else samples
                    run = rig.compare(heard, f"{file} {setting}".strip(), open_commands)
                    comparisons.append(run)
                    for utterance in run.utterances:
                        swept = {"sweep": setting} if sweep else {}
                        with suppress(BrokenPipeError):  # the verdict is still to come
                            say_utterance(file if json else run.name, utterance, json, **swept)
                    if run.difference:
                        note(f"DIFFERENT: {run.name}: {run.difference}")
            note(rig.describe_costs(comparisons))
    except DeviceError as error:
        errors.append(str(error))
    warn(errors, "error")
    if junit:
        write_atomically(junit, junit_xml(comparisons, errors))
    identical = sum(not run.difference for run in comparisons)
    if comparisons:
        note(f"{identical} of {len(comparisons)} runs identical on host and device")
    raise Exit(bool(errors) or identical < len(comparisons))
