"""A model is run as its owner runs it, and is left as it was."""

import copy
import functools
import traceback
import types

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from torch import nn

import spanbench
from spanbench.calling.contents import weights_digest
from spanbench.calling.predictors import adapt
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit", "ignore::DeprecationWarning")
RNG = np.random.default_rng(0)


def on_grid(points):
    x = np.linspace(0, 1, points)
    f = 1 + RNG.random((12, 1)) * x + RNG.random((12, 1)) * x**2
    return spanbench.load(f=f, u=2 * f, x_f=x, axes="sample,x")


DATA, FINER = on_grid(8), on_grid(15)


def network():
    """It doubles its input in eval mode, and in no other."""
    net = nn.Sequential(nn.BatchNorm1d(8, eps=1e-12), nn.Dropout(0.5))
    nn.init.constant_(net[0].weight, 2)
    return net


NET = network()
LIBRARY = types.ModuleType("my_library")
LIBRARY.net = NET


def run(net, f):
    return net(torch.as_tensor(f).float())


def by_global(f):
    return run(NET, f)


@functools.cache
def loaded():
    return NET


class Ensemble:
    __slots__ = ("members",)

    def __init__(self, net):
        self.members = {"all": [net]}

    def predict(self, f):
        return run(self.members["all"][0], f)


class OfAClass:
    def __call__(self, f):
        return by_global(f)


def in_closure(net):
    return torch.no_grad()(lambda f: net(f))


@pytest.mark.parametrize(
    "model",
    [
        by_global,
        lambda f: np.vstack([by_global(half).detach() for half in (f[:3], f[3:])]),
        lambda f, net=NET: run(net, f),
        lambda f: run(LIBRARY.net, f),
        lambda f: run(loaded(), f),
        functools.partial(run, NET),
        in_closure(NET),
        Ensemble(NET),
        OfAClass(),
    ],
)
def test_modules_behind_a_function_run_in_eval_mode_and_are_left_as_they_were(model):
    before = copy.deepcopy(loaded().state_dict())
    assert_allclose(adapt(model, DATA).predict(DATA), DATA.u, rtol=1e-6)
    assert all(part.training for part in NET.modules())
    assert all(torch.equal(before[key], value) for key, value in NET.state_dict().items())


def test_a_model_that_switches_to_training_by_itself_is_not_damaged():
    net = network().eval()
    net[1].p = 0
    with pytest.raises(InputError, match="other inputs of its batch"):
        adapt(lambda f: run(net.train(), f), DATA)
    assert not any(part.training for part in net.modules())
    assert not net[0].running_mean.any() and not net[0].num_batches_tracked


@pytest.mark.slow
def test_neuraloperators_data_processor_undoes_its_normalization():
    from neuralop.data.transforms.data_processors import DefaultDataProcessor
    from neuralop.data.transforms.normalizers import UnitGaussianNormalizer

    normalizers = [UnitGaussianNormalizer(dim=[0, 1], eps=0) for _ in "fu"]
    for normalizer, rows in zip(normalizers, (DATA.f, DATA.u), strict=True):
        normalizer.fit(torch.tensor(rows).float())
    processor = DefaultDataProcessor(*normalizers)

    def predict(f):
        sample = processor.preprocess({"x": torch.tensor(f).float(), "y": torch.zeros(f.shape)})
        return processor.postprocess(sample["x"], sample)[0]

    assert_allclose(adapt(predict, DATA).predict(DATA), DATA.u, rtol=1e-5)
    assert processor.training


class WithOptionalGrid(nn.Module):
    def forward(self, f, y=None, grid=None):
        assert y is None
        return f if grid is None else f * grid


def test_an_optional_grid_gets_the_points_unless_its_owner_has_set_it():
    assert_allclose(adapt(WithOptionalGrid(), DATA).predict(DATA), DATA.f * DATA.x, rtol=1e-6)
    own = functools.partial(lambda f, grid=None: f * grid, grid=np.full(8, 2))
    assert_allclose(adapt(own, DATA).predict(DATA), DATA.u)


class Checked(nn.Module):
    def forward(self, f):
        if f.shape[1] != 8:
            raise ValueError("made for 8 points")
        return 2 * f


def onnx_session(batch):
    from onnx import TensorProto, helper
    from onnxruntime import InferenceSession

    f, u = (helper.make_tensor_value_info(n, TensorProto.FLOAT, [batch, 8]) for n in "fu")
    graph = helper.make_graph([helper.make_node("Add", ["f", "f"], ["u"])], "double", [f], [u])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    return InferenceSession(model.SerializeToString())


def behind_a_function(session):
    return lambda f: session.run(None, {"f": f})[0]


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.jit.script(Checked()),
        lambda: torch.jit.trace(network().eval(), torch.ones(3, 8)),
        pytest.param(lambda: onnx_session("batch"), marks=pytest.mark.slow),
        pytest.param(lambda: behind_a_function(onnx_session(1)), marks=pytest.mark.slow),
    ],
)
def test_a_runtimes_size_error_leads_to_interpolation(make):
    answer = adapt(make(), DATA).answer(FINER)
    assert answer.is_interpolated
    assert_allclose(answer.u, FINER.u, rtol=1e-5)


@pytest.mark.parametrize(
    "model",
    [
        lambda f: (2 * f, np.ones_like(f)),
        lambda f: {"std": f, "mean": 2 * f},
        lambda f: stats.norm(2 * f, 1),
        lambda f: torch.distributions.Normal(2 * torch.tensor(f), 1),
    ],
)
def test_the_mean_of_a_distribution_is_scored(model):
    assert_allclose(adapt(model, DATA).predict(DATA), DATA.u)


def test_a_model_that_samples_its_answer_is_not_refused():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        predictor = adapt(lambda f, rng=rng: 2 * f + 0.01 * rng.standard_t(3, (len(f), 1)), DATA)
        assert 0 < np.median(np.abs(predictor.predict(DATA) - DATA.u)) < 0.05


@pytest.mark.parametrize(
    ("axes", "shape", "steps"),
    [
        ("sample,time,x", (3, 9, 8), lambda f: np.stack([2 * f, 4 * f, 8 * f], axis=1)),
        ("sample,x,time", (3, 8, 9), lambda f: np.stack([2 * f] * 8, axis=2)),
        ("sample,time,channel,x", (3, 9, 2, 8), lambda f: np.hstack([2 * f, 4 * f])),
    ],
)
def test_the_hint_for_several_steps_at_once_works(axes, shape, steps):
    data = spanbench.load(trajectories=RNG.random(shape), axes=axes)
    with pytest.raises(InputError, match="several steps at once") as refusal:
        adapt(steps, data)
    wrapped = eval(str(refusal.value).split("`")[-2], {"model": steps})
    assert_allclose(adapt(wrapped, data).predict(data), 2 * data.f)


def test_a_model_that_wants_several_steps_is_told_of_history():
    data = spanbench.load(trajectories=RNG.random((3, 9, 8)), axes="sample,time,x")
    with pytest.raises(IndexError, match="give `rollout` their number as `history`"):
        adapt(lambda states: states[:, -1, :], data)


class TheirError(Exception):
    pass


@pytest.mark.parametrize("is_late", [False, True])
def test_an_exception_stays_theirs_with_a_note(is_late):
    def faulty(f):
        if len(f) > 10 or not is_late:
            raise TheirError("no licence")
        return f

    with pytest.raises(
        TheirError, match=r"called the model with `f` as float64 of shape"
    ) as caught:
        adapt(faulty, DATA).predict(DATA)
    assert traceback.extract_tb(caught.tb)[-1].name == "faulty"


def test_of_several_tries_the_exception_from_tensors_is_raised_for_a_network():
    net = nn.Linear(5, 5)
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        adapt(lambda f: net(f), DATA)


def test_the_digest_follows_the_weights_and_nothing_else():
    net = network()
    digest = weights_digest(net)
    adapt(net, DATA).predict(DATA)
    net.cache = torch.rand(3)
    assert weights_digest(in_closure(net)) == weights_digest(network()) == digest
    net[0].bias.data[3] += 1e-6
    assert weights_digest(net) != digest and weights_digest(lambda f: np.sin(f)) is None


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestRegressor(2, random_state=0),
        GradientBoostingRegressor(n_estimators=2, random_state=0),
        GaussianProcessRegressor(optimizer=None),
    ],
)
def test_the_digest_of_an_estimator_follows_its_fit(estimator):
    data = Dataset.of(DATA.f, DATA.u[:, -1:])
    first, again, other = (
        copy.deepcopy(estimator).fit(data.f, y) for y in (data.u[:, 0],) * 2 + (data.f[:, 3],)
    )
    adapt(again, data).predict(data)
    assert weights_digest(first) == weights_digest(again.predict) != weights_digest(other)
