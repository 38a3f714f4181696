import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM

from popword import build
from popword.speakers import (
    Speech,
    TemplateModel,
    choosing,
    hmm,
    kohonen_map,
    personal_models,
    random_groups,
    speaker_types,
)
from popword.speakers.mlp import MlpModel
from popword.speakers.model import hits
from support import TEST, TRAIN


@pytest.fixture(scope="module")
def classic():
    return build(TRAIN, classic=True, templates=1).rom


@pytest.fixture(scope="module")
def speech(classic):
    return Speech.read(TRAIN, classic)


@pytest.fixture(scope="module", params=["hmm", "mlp", "templates"])
def start(request, classic, speech):
    fit = {
        "hmm": hmm.HmmModel.fitted,
        "mlp": MlpModel.fitted,
        "templates": lambda _: TemplateModel.of(classic),
    }
    return fit[request.param](speech)


def test_each_kind_recognizes_and_survives_its_parameters(start, classic):
    test = Speech.read(TEST, classic)
    assert hits(start, test).mean() >= 0.8
    assert (start.with_parameters(start.parameters.copy()).scores(test) == start.scores(test)).all()


def test_a_speakers_own_recognizer_is_chosen_from_their_takes(start, speech):
    personal = personal_models(start, speech)
    parameters = np.array([model.parameters for model in personal.values()])
    distances = np.array([model.distances(parameters) for model in personal.values()])
    assert distances == pytest.approx(distances.T)
    assert ((distances > 1e-9) == ~np.eye(8, dtype=bool)).all()
    found = 0
    for index, own in enumerate(map(speech.by, personal)):
        scores = np.array([model.scores(own) for model in personal.values()])
        found += choosing.by_fit(scores, own.labels) == choosing.by_fit(scores) == index
    assert found >= 4  # of 8; by chance, at most 1


def line_of_models(places):
    return {str(place): TemplateModel(None, np.full(3, float(place))) for place in places}


def test_types_gather_like_recognizers_and_the_control_keeps_their_sizes():
    types = speaker_types(line_of_models([0, 1, 2, 50, 51]), 2)
    assert sorted(types) == [["0", "1", "2"], ["50", "51"]]
    control = random_groups(types, seed=1)
    assert list(map(len, control)) == list(map(len, types))
    assert sorted(np.concatenate(control)) == sorted(np.concatenate(types))


def test_the_map_interpolates_and_keeps_neighbours_alike():
    grid = np.array(
        [
            node.parameters[0]
            for node in kohonen_map(list(line_of_models(range(0, 100, 9)).values()), 5)
        ]
    ).reshape(5, 5)
    assert 0 <= grid.min() < 15 < 85 < grid.max() <= 99
    assert max(np.abs(np.diff(grid, axis=axis)).max() for axis in (0, 1)) < 35


def test_hmm_scores_are_hmmlearns_and_the_distance_sees_variances(speech):
    model = hmm.HmmModel.fitted(speech)
    means, logs = model.parameters.reshape(2, 5, hmm.STATES, 14)
    oracle = GaussianHMM(hmm.STATES)
    oracle.startprob_, oracle.means_, oracle.covars_ = np.eye(6)[0], means[2], np.exp(logs[2])
    oracle.transmat_ = np.diag([0.8] * 5 + [1]) + 0.2 * np.eye(6, k=1)
    assert model.scores(speech)[7, 2] == pytest.approx(oracle.score(speech.frames[7]))
    doubled = np.ravel([means, logs + np.log(2)])
    assert model.distances(doubled[None]) == pytest.approx(0.25 * means.size)
