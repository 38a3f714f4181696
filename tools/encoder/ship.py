"""Writes the files that the package ships."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from popword.building.streaming.encoders import files_of
from popword.building.streaming.typed import scoring_layer
from popword.rom.image import StreamingRom
from popword.rom.phrases import PAUSE_ZERO
from popword.text.features import ANY, SILENCE
from tools.encoder.features import front_end, replacing
from tools.encoder.model import Model
from tools.encoder.quantise import quantise_encoder, text_network, whiten
from tools.encoder.sampler import Sampler
from tools.encoder.verifying import with_rules

_BATCHES, _CALIBRATING_BATCHES, _WHITENING_BATCHES = 300, 8, 60
_ENROLMENT = {"enrol_spread": 30, "enrol_handicap": 24}


def ship_encoder(model: Model, name: str, sampler: Sampler, folder: Path, length: float) -> None:
    count = max(round(_BATCHES * length), _CALIBRATING_BATCHES)
    batches = [sampler.batch(np.random.default_rng([1, at])) for at in range(count)]
    inputs = np.concatenate([each.inputs for each in batches[:_CALIBRATING_BATCHES]])
    whiten(model, batches[:_WHITENING_BATCHES])
    network = text_network(model, batches)
    silence = network.states(np.array([[ANY, SILENCE, ANY]], np.int32))
    pause = scoring_layer(silence.weights[:1], silence.biases[:1], PAUSE_ZERO)
    layers, zones = quantise_encoder(model, torch.from_numpy(inputs))
    rom_path, text_path = files_of(name, folder)
    settings = replace(front_end().settings, **_ENROLMENT)
    rom = StreamingRom(front_end().bands, settings, layers=layers, zones=zones)
    with_rules(rom, model.size.lag, pause).save(rom_path)
    with replacing(text_path) as file:
        np.savez_compressed(file, allow_pickle=False, **vars(network))
