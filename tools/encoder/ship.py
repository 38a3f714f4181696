"""Writes the files that the package ships."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from popword.building.streaming.encoders import files_of
from popword.building.streaming.typed import scoring_layer
from popword.rom.format import Spotting
from popword.rom.phrases import PAUSE_ZERO, Rules
from popword.text.features import ANY, SILENCE
from tools.encoder.features import front_end, replacing
from tools.encoder.model import Model
from tools.encoder.quantise import quantise_encoder, text_network, whiten
from tools.encoder.sampler import Sampler

CREDIT = "Trained on LibriSpeech, speechocean762, ESC-10, Freesound (CC BY) and Common Voice (CC0)."
_CALIBRATING_BATCHES, _WHITENING_BATCHES = 8, 60
_ENROLMENT = {"enrol_threshold": 160, "enrol_spread": 30, "enrol_handicap": 24}
_SMALL_CUT_Q4 = 10  # its scores are lower, so less of a surplus need be cut
# With fewer numbers, talk lies near an enrolled phrase more often.
_SMALL_NEED: dict[str, Any] = {"wake_need": 205, "wake_need_q2": 14}


def ship_encoder(model: Model, name: str, sampler: Sampler, folder: Path) -> None:
    count = max(min(model.size.steps // 10, 300), _CALIBRATING_BATCHES)
    batches = [sampler.batch(np.random.default_rng([1, at])) for at in range(count)]
    inputs = np.concatenate([each.inputs for each in batches[:_CALIBRATING_BATCHES]])
    whiten(model, batches[:_WHITENING_BATCHES])
    network = text_network(model, batches)
    silence = network.states(np.array([[ANY, SILENCE, ANY]], np.int32))
    rules = Rules(pause=scoring_layer(silence.weights[:1], silence.biases[:1], PAUSE_ZERO))
    if name == "small":
        rules = replace(
            rules, wakes=rules.wakes._replace(surplus_cut_q4=_SMALL_CUT_Q4), **_SMALL_NEED
        )
    rom_path, text_path = files_of(name, folder)
    replace(
        front_end(),
        settings=replace(front_end().settings, **_ENROLMENT),
        zones=quantise_encoder(model, torch.from_numpy(inputs)),
        credit=CREDIT,
        spotting=Spotting(lag=model.size.lag, step_cost=10, command_wait=11),
        rules=rules,
    ).save(rom_path)
    with replacing(text_path) as file:
        np.savez_compressed(file, allow_pickle=False, **vars(network))
