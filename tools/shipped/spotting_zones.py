"""Remake the spotter's starting zones, which learn phones from the bank's training speakers."""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

from popword.rom.format import BANDS, Spotting
from popword.training.material.bank import load_bank
from popword.training.material.tape import NO_PHONE, Tape
from popword.training.material.windows import Bodies, Mixer
from popword.training.model.causal import Pass
from popword.training.model.optimiser import AdamW, pace_at, signs_of, through_signs
from popword.training.model.phones import SHAPES, StartingZones, phone_gradients
from tools.corpora import DATA

WINDOWS, BODY_FRAMES = 14, 140
SIGN_NOISE = 0.15


def train(size: str, steps: int) -> StartingZones:
    rng, tape = np.random.default_rng(0), Tape(load_bank())
    zones, mixer = StartingZones.random(SHAPES[size], rng), Mixer(tape, rng)
    run, losses = Pass(zones.network), []
    optimisers = [
        AdamW(zones.network.weights, 0.008, 0.03),
        AdamW(zones.network.norms, 0.008),
        AdamW(zones.head, 0.008),
    ]
    for step in range(steps):
        firsts = tape.speech.draw(6 * WINDOWS, rng)
        labelled = tape.phones[firsts] != NO_PHONE
        firsts = firsts[np.argsort(~labelled, kind="stable")[:WINDOWS]]
        windows = mixer.mix(Bodies.whole(np.c_[firsts, firsts + BODY_FRAMES], rng, 0.8))
        sums = run.forward(windows.inputs)
        noisy = sums + SIGN_NOISE * rng.standard_normal(sums.shape, np.float32)
        phones = np.roll(windows.phones, Spotting().lag)
        loss, of_signs, of_head = phone_gradients(signs_of(noisy[:, :BANDS]), phones, zones.head)
        of_network = run.backward(np.pad(of_signs, [(0, 0), (0, 2)]) * through_signs(noisy))
        gradients = of_network.weights, of_network.norms, of_head
        for optimiser, gradient in zip(optimisers, gradients, strict=True):
            optimiser.step(gradient, pace_at(step, steps), step)
        losses.append(loss)
        if (step + 1) % 1000 == 0:
            print(f"{size}, step {step + 1}: loss {np.mean(losses[-1000:]):.3f}", flush=True)
    return zones


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=list(SHAPES))
    parser.add_argument("--steps", type=int, default=50_000)
    arguments = parser.parse_args()
    for size in [arguments.only] if arguments.only else SHAPES:
        with threadpool_limits(1):
            (DATA / f"spotting-{size}.npz").write_bytes(train(size, arguments.steps).to_bytes())


if __name__ == "__main__":
    main()
