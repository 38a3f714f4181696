"""A wake word that opens the commands for a few seconds: wake_word.py ROM WAKE_WORD AUDIO"""

import sys

from popword import Recognizer, Rom, read_audio

OPEN_FRAMES = 300
FRAME = 160


def main(rom: str, wake_word: str, audio: str) -> None:
    recognizer = Recognizer(Rom.load(rom))
    recognizer.set_active([wake_word])
    samples, frames_left = read_audio(audio).samples, 0
    for at in range(0, len(samples), FRAME):
        for utterance in recognizer.feed(samples[at : at + FRAME]):
            if utterance.word == wake_word:
                recognizer.set_active(None)
                frames_left = OPEN_FRAMES
            elif utterance.word:
                print(utterance.word)
        frames_left -= 1
        if frames_left == 0:
            recognizer.set_active([wake_word])


if __name__ == "__main__":
    main(*sys.argv[1:])
