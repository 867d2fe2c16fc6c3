"""The contract that every model of the catalogue keeps."""

from functools import cache

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import spanbench
from harness import settings, study
from spanbench.bench.models.base import create, model_class
from spanbench.bench.models.catalogue import built_in_models
from spanbench.bench.models.convolution import convolution
from spanbench.bench.models.network import Network
from spanbench.bench.training.loop import train
from spanbench.bench.training.runs import finish, read_run, write_run
from spanbench.bench.training.scaling import trained as trained_predictor
from spanbench.data.datasets import Dataset
from spanbench.data.grids import points_of
from spanbench.problems.generate import generate
from spanbench.problems.recipe import Recipe

MODELS = [name for name in built_in_models() if name != "persistence"]  # it needs data in time
LEARNERS = [name for name in MODELS if name != "zero"]
NETWORKS = [name for name in MODELS if issubclass(model_class(name), Network)]


def run(name, seed=0, **changes):
    data = spanbench.dataset("poly4", count=256)  # the same for every seed
    model = create(settings(name, seed, **changes), data)
    if isinstance(model, Network):
        (fit,) = train(model, [data])
    else:
        fit = model.fit(data, model.spec.key("poly4"))
    return model, finish(model, fit, data), data


trained = cache(run)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.slow
def test_it_learns(name):
    model, result, data = trained(name)
    unseen = data if name == "pinn" else spanbench.dataset("poly4", count=64, seed=9)
    inputs, targets = model.pairs(unseen)
    error = np.sum((model.predictor(result.weights)(inputs) - targets) ** 2) / np.sum(targets**2)
    assert result.status == "ok" and error < 0.1
    assert len(result.curve) == 1 or result.curve[-1, 1] < result.curve[0, 1] / 5


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_reloaded_weights_score_the_same(name, tmp_path):
    model, result, data = trained(name)
    write_run(tmp_path / "run.npz", result)
    stored = read_run(tmp_path / "run.npz")
    inputs, targets = model.pairs(data)
    prediction = create(stored.spec, data).predictor(stored.weights)(inputs)
    assert np.mean((prediction - targets) ** 2) == result.train_mse


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.slow
def test_a_seed_repeats_bit_for_bit_and_another_differs(name):
    """But for a model that draws nothing that it keeps: there a seed only draws the data."""
    first, again, other = (run(name, seed, steps=5)[1].weights for seed in (0, 0, 1))
    assert all(np.array_equal(first[key], again[key]) for key in first)
    is_same = {np.array_equal(first[key], other[key]) for key in first}
    assert is_same == {name not in (*NETWORKS, "pinn")}


@pytest.mark.parametrize("name", NETWORKS)
def test_every_live_parameter_gets_a_gradient(name):
    data = spanbench.dataset("fem", count=32)
    model = create(settings(name), data)
    module = model.build()
    model.loss(module, model.tensor(data.f), model.tensor(data.u)).backward()
    for key, parameter in module.named_parameters():
        assert parameter.grad.any(), key
        if parameter.is_complex():  # 23 points have 12 modes
            assert parameter.grad[..., :12].all() and not parameter.grad[..., 12:].any()


@pytest.mark.parametrize(
    "name", ["least_squares", "gp", "mlp", "deeponet", "fno", "unet", "cnn", "transformer"]
)
@pytest.mark.slow
def test_a_2d_field_with_two_channels_in_and_three_out(name):
    x = points_of(np.linspace(0, 1, 6), np.linspace(0, 1, 5))
    f = np.random.default_rng(0).normal(size=(160, 1, 2)) * (1 + x)
    u = np.stack([f[..., 0], -f[..., 1], f.sum(axis=2)], axis=2) + np.array([0, 3, 300])
    data = Dataset.of(f.reshape(160, -1), u.reshape(160, -1), x, x, meta={"space": "lab"})
    is_network = name in NETWORKS
    changes = (
        {"standardized": True, "steps": 60, "rate": 3e-3, "batch_size": 8} if is_network else {}
    )
    model, seen = create(settings(name, **changes), data), data.subset(slice(128))
    fit = train(model, [seen])[0] if is_network else model.fit(seen, "key")
    miss = trained_predictor(model, fit.weights, "key")(data.f[128:]) - data.u[128:]
    assert np.mean(miss**2) < 0.3 * data.u.var(axis=0).mean()
    if name == "fno":
        assert len(model.build().n_modes) == 2


@pytest.mark.parametrize("grid", [(7, 7), (6, 7)])
def test_a_layer_of_the_2d_fno_is_a_convolution(grid):
    x = points_of(*(np.linspace(0, 1, points) for points in grid))
    f = np.random.default_rng(0).normal(size=(2, len(x)))
    model = create(settings("fno"), Dataset.of(f, f, x, x, meta={"space": "lab"}))
    module, misses = model.build(), []

    def move_the_input(layer, inputs, output):
        moved = layer.forward(inputs[0].roll(1, dims=2))
        misses.append(((moved - output.roll(1, dims=2)).norm() / output.norm()).item())

    module.fno_blocks.convs[0].register_forward_hook(move_the_input)
    model.forward(module, torch.tensor(f).float())
    assert misses[0] < 1e-5


@pytest.mark.parametrize("points", [12, 13, 14, 15])
def test_the_2d_fno_gives_each_frequency_its_own_weight_on_a_coarser_grid(points):
    def wave(n):
        x, y = torch.meshgrid([torch.arange(n) * 2 * torch.pi / n] * 2, indexing="ij")
        return torch.cos(2 * x + y)

    x = points_of(*[np.linspace(0, 1, 16)] * 2)
    model = create(settings("fno"), Dataset.of(*[np.ones((2, 256))] * 2, x, x))
    module, gains = model.build(), []
    layer = module.fno_blocks.convs[0]

    def measure(layer, inputs, output):
        u = layer.forward(wave(output.shape[-1]).expand_as(inputs[0]))
        gains.append(torch.fft.rfft2(u, norm="forward")[0, :, 2, 1].detach())

    layer.register_forward_hook(measure)
    for n in (16, points):
        model.forward(module, torch.ones(1, n, n, 1))
    torch.testing.assert_close(gains[1], gains[0], atol=1e-5, rtol=1e-4)


def periodic_network(name, data, **changes):
    model = create(settings(name, **changes), data)
    module = model.initial_module("key")
    return lambda f: model.forward(module, model.tensor(f)).detach().numpy()


@pytest.mark.parametrize(("name", "by"), [("cnn", 1), ("fno", 1), ("unet", 8)])
def test_on_ks_moving_the_input_round_moves_the_answer(name, by):
    """The U-Net halves its grid, so it keeps only moves by a cell of the coarsest."""
    data = spanbench.dataset("fourier4", equation="ks", n_grid=32, count=2)
    answer = periodic_network(name, data)
    u = answer(data.f)
    assert np.abs(answer(np.roll(data.f, by, 1)) - np.roll(u, by, 1)).max() < 1e-3 * u.std()


@pytest.mark.parametrize("name", ["cnn", "fno", "unet"])
def test_with_a_forcing_a_network_knows_the_position_and_has_no_seam(name):
    data = spanbench.dataset("fourier1", equation="vorticity", n_grid=8, count=1)
    u = periodic_network(name, data)(0 * data.f)
    assert u.std() > 1e-4 * np.abs(u).max()
    model = create(settings(name), data)
    where = model.with_coordinates(model.tensor(data.f))[0, ..., 1:]
    for axis in (0, 1):
        assert_allclose((where.roll(1, axis) - where).norm(dim=-1), 2 * np.sin(np.pi / 8), 1e-5)


@pytest.mark.parametrize(("equation", "n_grid"), [("ks", 32), ("vorticity", 8)])
def test_the_transformer_takes_a_periodic_grid_and_knows_the_order_of_its_points(equation, n_grid):
    data = spanbench.dataset("fourier1", equation=equation, n_grid=n_grid, count=1)
    answer = periodic_network("transformer", data)
    u, shuffle = answer(data.f), np.random.default_rng(0).permutation(data.f.shape[1])
    assert np.abs(answer(data.f[:, shuffle]) - u[:, shuffle]).max() > 1e-2 * u.std()


def test_a_convolution_wraps_round_only_the_periodic_axis():
    layer = convolution((True, False), 1, 1, 3).requires_grad_(False)
    layer.weight[:], layer.bias[:] = 1, 0
    corner = torch.zeros(1, 1, 4, 4)
    corner[..., 0, 0] = 1
    assert layer(corner)[0, 0].tolist() == [[1, 1, 0, 0], [1, 1, 0, 0], [0] * 4, [1, 1, 0, 0]]


def test_a_network_that_learns_the_change_starts_from_persistence():
    data = spanbench.dataset("fourier2", equation="ks", n_grid=32, count=16)
    errors = {}
    for name in ("persistence", "cnn"):
        spec = study(scale="smoke").run_spec("ks-board", name, 0).changed(steps=25)
        model = create(spec, data)
        fit = train(model, [data])[0] if name == "cnn" else model.fit(data, "key")
        errors[name] = finish(model, fit, data).train_mse
    assert errors["persistence"] == np.mean((data.u - data.f) ** 2)
    assert errors["cnn"] < errors["persistence"] / 2


def test_the_gaussian_process_predicts_as_scikit_learns_regressor_does():
    model, result, data = trained("gp")
    weights, new = result.weights, spanbench.dataset("poly4", count=5, seed=3).f
    kernel = RBF(float(weights["length"]), "fixed")
    found = model.predictor(weights)(new) - data.u.mean(axis=0)
    misses = [
        GaussianProcessRegressor(kernel, alpha=ridge)
        .fit(data.f, data.u - data.u.mean(0))
        .predict(new)
        - found
        for ridge in (1e-10, 1e-6, 1e-2)
    ]
    assert min(np.abs(miss).max() for miss in misses) < 1e-6 * np.abs(found).max()


@pytest.mark.slow
def test_the_pinn_finds_k():
    data = generate(Recipe(k=0.7), "poly2", role="train", seed=0, count=1)
    fit = create(settings("pinn", steps=1000, adam_steps=200), data).fit(data, "key")
    assert fit.weights["w"] == pytest.approx(0.7, rel=1e-2)
    assert torch.get_default_dtype() == torch.float32


def test_the_pinns_fast_route_takes_the_steps_of_deepxde():
    """Only a few, since L-BFGS magnifies round-off."""
    data = generate(Recipe(k=0.7), "poly3", role="train", seed=0, count=1)
    fast, stock = (
        create(settings("pinn", steps=10, adam_steps=20, route=route), data).fit(data, "key")
        for route in ("fast", "stock")
    )
    np.testing.assert_allclose(fast.curve[[0, -1]], stock.curve[[0, -1]], rtol=1e-7)
    for name, weight in stock.weights.items():
        np.testing.assert_allclose(fast.weights[name], weight, atol=1e-7)


def test_finite_differences_on_one_sine_match_the_closed_form():
    data, angle = generate(Recipe(k=1e-3), "sin1", role="train", seed=0, count=9), np.pi / 22
    symbols = {
        "fd": 2 - 2 * np.cos(angle),
        "fd4": (15 - 16 * np.cos(angle) + np.cos(2 * angle)) / 6,
    }
    for name, symbol in symbols.items():
        w = create(settings(name), data).fit(data, "").weights["w"]
        assert w == pytest.approx(1e-3 * angle**2 / symbol, rel=1e-12)


@pytest.mark.parametrize("steps", [1, 2, 3, 40])
@pytest.mark.parametrize(
    ("space", "recipe"),
    [
        ("fem", Recipe()),
        ("cos3", Recipe(noise_level=0.1)),
        ("sin2x3", Recipe(equation="poisson2d", n_grid=13)),
    ],
)
def test_linear_takes_the_steps_of_torchs_full_batch_adamw(space, recipe, steps):
    data = generate(recipe, space, role="train", seed=0, count=300)
    fast, stock = (
        create(settings("linear", steps=steps, route=route, weight_decay=0.01), data).fit(data, "")
        for route in ("fast", "stock")
    )
    assert_allclose(fast.curve, stock.curve, rtol=1e-6)
    assert_allclose(fast.weights["matrix"], stock.weights["matrix"], atol=1e-7, rtol=0)


def test_deep_linear_takes_the_steps_of_torchs_full_batch_adamw():
    fast, stock = (run("deep_linear", steps=30, rate=1e-2, route=r)[1] for r in ("fast", "stock"))
    assert len(fast.curve) == 30
    assert_allclose(fast.curve, stock.curve, rtol=1e-4)


def test_appendix_b_schedules():
    stages = settings("deeponet", steps=20_000).settings.learning_rates()
    assert_allclose(
        stages[[0, 4999, 5000, 10_000, 15_000, -1]], [1e-3, 1e-3, 1e-4, 1e-5, 1e-6, 1e-6]
    )
    line = settings("mlp").settings.learning_rates()
    assert_array_equal(line[[0, -1]], [1e-2, 1e-6])
    assert_allclose(np.diff(line, 2), 0, atol=1e-17)
