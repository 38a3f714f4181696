"""`popword eval`"""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

import popword
from popword.cli import options
from popword.cli.output import progress_bars, say, say_json, warn, warn_of_some
from popword.files import check_output

if TYPE_CHECKING:
    from popword.scoring.clips import Evaluation
    from popword.scoring.rates import Hourly, Rate
    from popword.scoring.streams import Streams


_CONFUSIONS_SHOWN, _WORST_SHOWN = 10, 5


def _say_headlines(figures: "Mapping[str, Rate | Hourly]") -> None:
    for name, figure in figures.items():
        say(f"{name.replace('_', ' ').capitalize():17}{figure}")


def _say_streams(streams: "Streams", sensitivity: int) -> None:
    labelled = streams.hits().total
    say(f"{len(streams.recordings)} long recordings, with {labelled} labels of the ROM's words")
    _say_headlines(streams.headlines)
    say(f"\n  {'Word':20} {'Hits':>7}  False accepts")
    for word in streams.words:
        hits = f"{streams.hits(word).value:.1%}" if streams.hits(word).total else ""
        say(f"  {word:20} {hits:>7}  {streams.false_accepts(word)}")
    say("\nSensitivity  {:>7}  {} an hour".format(*streams.curve_names))
    for at, share, hourly in sorted(
        sorted(streams.curve, key=lambda p: abs(p[0] - sensitivity))[:9]
    ):
        say(f"  {at:9}  {f'{share:.1%}' if streams.curve_labels else '':>7}  {hourly:10.2f}")


def _say_sweep(setting: str, evaluation: "Evaluation") -> None:
    from popword.scoring.rates import Hourly

    long = evaluation.streams.headlines if evaluation.streams else {}
    figures = [
        f"{name} an hour {f.value:.2f}" if isinstance(f, Hourly) else f"{name} {f.value:6.1%}"
        for name, f in (*evaluation.headlines.items(), *long.items())
    ]
    say(f"{setting:20}  {'  '.join(figures).replace('_', ' ')}")


def _say_evaluation(evaluation: "Evaluation") -> None:
    if evaluation.spoken or evaluation.rejects:
        _say_clips(evaluation)
        if evaluation.streams:
            say("")
    if evaluation.streams:
        _say_streams(evaluation.streams, evaluation.sensitivity)


def _say_worst(title: str, rates: "dict[str, Rate]", highest: bool) -> None:
    if any(rates):
        say(
            f"\n{title}"
            + f", the worst {_WORST_SHOWN} of {len(rates)}" * (len(rates) > _WORST_SHOWN)
        )
        ranked = sorted(rates.items(), key=lambda each: each[1].value, reverse=highest)
        for name, rate in ranked[:_WORST_SHOWN]:
            say(f"  {name or '(not named)':20} {rate.value:6.1%}  {rate.count} of {rate.total}")


def _say_clips(evaluation: "Evaluation") -> None:
    _say_headlines(evaluation.headlines)
    say(f"{'Unusable':17}{len(evaluation.unusable)} recordings")
    mistaken = {slot: rate for slot, rate in evaluation.slot_errors.items() if rate.count}
    _say_worst("Wrong slots", mistaken, highest=True)
    if evaluation.orders and len(evaluation.orders) == len(evaluation.spoken):
        return
    if confusions := evaluation.confusions.most_common(_CONFUSIONS_SHOWN):
        say("\nCommonest confusions")
        for (word, other), count in confusions:
            say(f"  {count:4}  {word} -> {other or '(no speech)'}")
    for key in "word", "speaker":
        if evaluation.rom.spots:
            _say_worst(f"Correct accepts by {key}", evaluation.correct_accepts_by(key), False)
        else:
            _say_worst(f"Accuracy by {key}", evaluation.accuracy_by(key), highest=False)
    _say_worst("False accepts by kind", evaluation.false_accepts_by_word, highest=True)
    if (crossing := evaluation.correct_accepts_at(0.1)) is not None:
        say("\nSensitivity  Correct accepts  False accepts of unknown words")
        for sensitivity, right, wrong in evaluation.curve[30:71:5]:
            say(f"  {sensitivity:9}  {right:15.1%}  {wrong:13.1%}")
        say(f"Correct accepts at 10% false accepts: {crossing:.1%}")


def eval_(
    rom: options.RomPath,
    corpus: Annotated[
        list[str],
        Argument(
            metavar="RECORDINGS...",
            help="A corpus of clips; or long recordings, each with any Audacity labels in a .txt "
            "of the same name.",
        ),
    ],
    unknown: options.Unknown = None,
    json: options.Json = False,
    report: Annotated[str | None, Option(metavar="FILE.html", help="Also write a page.")] = None,
    sensitivity: options.Sensitivity = None,
    active: options.Active = None,
    split: options.Split = "test",
    channel: options.Channel = None,
    simulate: options.Simulate = None,
    sweep: options.Sweep = None,
) -> None:
    """Score a ROM on recordings."""
    if report and sweep:
        raise BadParameter("a report shows one run, so it cannot go with --sweep")
    if report:
        from popword.corpus.listing import files_of

        check_output(report, chain(files_of(*corpus, unknown), options.noises(simulate)))
    loaded, overall = options.tuned(rom, sensitivity)
    for setting, simulation in options.simulations(simulate, sweep).items():
        with progress_bars() as progress:
            evaluation = popword.evaluate(
                loaded,
                corpus,
                unknown,
                sensitivity=overall,
                active=active,
                channel=simulation,
                audio_channel=channel,
                split=split,
                progress=progress,
            )
        warn(evaluation.inferred, "inferred")
        warn_of_some(evaluation.unusable, "unusable")
        warn(evaluation.warnings)
        if json:
            say_json(({"sweep": setting} if sweep else {}) | evaluation.to_json())
        elif sweep:
            _say_sweep(setting, evaluation)
        else:
            _say_evaluation(evaluation)
    if report:
        from popword.scoring.report import write_report

        write_report(evaluation, report, f"{Path(rom).name} on {Path(corpus[0]).resolve().name}")
