"""Write the C tests' vector: a ROM of format 4, audio, and what the host's engine makes of it."""

import numpy as np

from popword import Recognizer, Rom, build, read_audio
from popword.audio.reading import Samples
from popword.rom.shipped import EXAMPLE_CORPUS
from popword.runtime.tracing import trace
from tools.corpora import REPOSITORY

VECTOR = REPOSITORY / "engine" / "tests" / "vector"


def expected(rom: Rom, samples: Samples) -> str:
    """Each word's number, end and distance, and then a checksum of every frame's matching."""
    heard = trace(Recognizer(rom), samples)
    words = (
        f"{rom.words.index(each.word or '')} {round(100 * each.end)} {each.distance}\n"
        for each in heard.utterances
    )
    return "".join(words) + f"{heard.spot_frames['distance_sum'].sum()}\n"


def main() -> None:
    """The ROM has a wake phrase, a command and sentences, and its phrases have terms."""
    takes = [EXAMPLE_CORPUS / "test" / w / "m4_1.flac" for w in ("brighter", "stop", "lights on")]
    clips = [read_audio(each).samples for each in takes]
    room = np.random.default_rng(0).integers(-4, 5, sum(map(len, clips)) + 1600, np.int16)
    samples = np.pad(np.concatenate(clips), (1600, 0)) + room
    words, grammar = ["brighter", "stop"], REPOSITORY / "examples" / "lamp.yaml"
    options = {"say": words, "words": words, "wake": "brighter", "grammar": grammar}
    rom = build(EXAMPLE_CORPUS / "train", size="small", templates=1, **options).rom  # type: ignore[arg-type]
    rom.save(VECTOR.with_suffix(".rom"))
    VECTOR.with_suffix(".raw").write_bytes(samples.astype("<i2").tobytes())
    VECTOR.with_suffix(".txt").write_text(expected(rom, samples))


if __name__ == "__main__":
    main()
