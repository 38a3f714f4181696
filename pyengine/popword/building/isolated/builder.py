"""From recordings to a ROM for words between pauses."""

from dataclasses import replace

from popword.building.account import Build, account_of
from popword.building.config import BuildConfig
from popword.building.isolated.assembly import make_recognizer
from popword.building.isolated.front_ends import classic_front_end, limited_to
from popword.building.recordings import Recordings, heard_by, vocabulary_of
from popword.scoring.evaluating import Channel


def build_isolated(
    recordings: Recordings, config: BuildConfig, classic: bool, channel: Channel | None
) -> Build:
    spoken, to_reject = recordings.sorted_out(recordings.listed())
    words, config = vocabulary_of(spoken, ()), replace(config, to_reject=to_reject)
    whole = replace(classic_front_end() if classic else config.start, words=(), templates=())
    heard = heard_by(whole, spoken, config, words)
    front = whole if config.keep_zones else limited_to(whole, [t.quality for t in heard.takes])
    if front != whole:
        heard = heard_by(front, spoken, config, words)
    made = make_recognizer(heard, classic, channel)
    muted = f"the ROM ignores its bands above {front.top_hz:.0f} Hz, as the corpus lacks them"
    return account_of(
        heard, replace(made, warnings=made.warnings + [muted] * (front != whole)), whole
    )
