"""MFCC + DTW and pocketsphinx, on the same clips as popword."""

import time
from collections.abc import Callable

import kmedoids
import numpy as np
import pocketsphinx
import python_speech_features
from dtaidistance import dtw_ndim
from scipy.interpolate import interp1d
from threadpoolctl import threadpool_limits

from popword import Recognizer, Rom, best_of, load_corpus, read_audio
from popword.audio.reading import Samples
from popword.building.isolated.front_ends import classic_front_end
from popword.rom.format import FRAMES, SAMPLE_RATE
from popword.runtime.recognizer import loudest
from tools.corpora import corpora
from tools.measuring import built, print_table

Answerer = Callable[[Samples], str | None]


def popword(rom: Rom) -> Answerer:
    recognizer = Recognizer(rom)
    return lambda samples: (
        best.nearest if (best := best_of(recognizer.recognize(samples))) else None
    )


def mfcc_dtw(name: str) -> Answerer:
    """13 standardised MFCCs between our endpoints, 30 frames, window 5, and 5 medoids a word."""
    endpointer = Recognizer(classic_front_end())

    def features(samples: Samples) -> np.ndarray:
        if word := loudest(endpointer.recognize(samples)):
            samples = samples[round(word.start * SAMPLE_RATE) : round(word.end * SAMPLE_RATE)]
        cepstra = python_speech_features.mfcc(samples)
        cepstra = (cepstra - cepstra.mean(axis=0)) / (cepstra.std(axis=0) + 1e-9)
        stretch = interp1d(np.linspace(0, 1, len(cepstra)), cepstra, axis=0)
        return np.ascontiguousarray(stretch(np.linspace(0, 1, FRAMES)))

    clips, templates = load_corpus(corpora() / name / "train.csv"), []
    for word in sorted({clip.word for clip in clips}):
        takes = np.array(
            [features(read_audio(clip.path).samples) for clip in clips if clip.word == word]
        )
        distances = dtw_ndim.distance_matrix_fast(takes, window=5, parallel=False)
        templates += [
            (word, takes[each])
            for each in kmedoids.fasterpam(distances, 5, random_state=0, n_cpu=1).medoids
        ]

    def answer(samples: Samples) -> str:
        heard = features(samples)
        return min(templates, key=lambda each: dtw_ndim.distance_fast(heard, each[1], window=5))[0]

    return answer


def sphinx(words: tuple[str, ...]) -> Answerer:
    """Its stock English model, with a grammar of the words."""
    decoder = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
    decoder.add_jsgf_string(
        "words", f"#JSGF V1.0; grammar words; public <word> = {' | '.join(words)};"
    )
    decoder.activate_search("words")

    def answer(samples: Samples) -> str | None:
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().hypstr if decoder.hyp() else None

    return answer


def main() -> None:
    rows = []
    for name in "arabic", "commands":
        clips = [
            (clip.word, read_audio(clip.path).samples)
            for clip in load_corpus(corpora() / name / "test.csv")
        ]
        rom = built(name, "default")[0]
        peers = {"popword, seed 0": popword(rom), "MFCC + DTW": mfcc_dtw(name)}
        if name == "commands":
            peers["pocketsphinx"] = sphinx(rom.words)
        times = []
        for peer, answer in peers.items():
            start = time.process_time()
            accuracy = 100 * np.mean([answer(samples) == word for word, samples in clips])
            times.append(time.process_time() - start)
            rows.append([f"{name}: {peer}", accuracy, times[-1] / times[0]])
    print_table(
        "Peers, run beside us", ["", "Accuracy, %", "Processor time, as a multiple of ours"], rows
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
