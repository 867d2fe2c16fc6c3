"""Each metric against its published formula, or against the library that defines it."""

import numpy as np
import pytest

import spanbench

RNG = np.random.default_rng(0)
SIZES = RNG.lognormal(size=(12, 1, 1, 1))
U = SIZES * RNG.normal(size=(12, 2, 8, 6)) * [[[1]], [[30]]] + 1
ANSWERS = U + 0.2 * RNG.normal(size=U.shape)


def row(channels=slice(None), **options):
    u, answers = U[:, channels], ANSWERS[:, channels]
    numbers = np.arange(12.0)[:, None, None, None] + 0 * u
    test = spanbench.load(f=numbers, u=u, axes="sample,channel,x,y", **options)
    metrics = ["rmse", "nrmse", "vrmse", "h1", "max_error"]
    return spanbench.stress_test(
        lambda f: answers[f[:, 0, 0, 0].astype(int)], tests=test, metrics=metrics
    ).iloc[0]


def test_pdebench_and_the_well():
    """Both take each sample and channel over space, and then the mean."""
    found, mse = row(), np.mean((ANSWERS - U) ** 2, axis=(2, 3))
    assert found.rmse == pytest.approx(np.sqrt(mse).mean())
    assert found.rmse_u1 == pytest.approx(np.sqrt(mse)[:, 1].mean())
    assert found.nrmse == pytest.approx(np.sqrt(mse / np.mean(U**2, axis=(2, 3))).mean())
    assert found.vrmse == pytest.approx(np.sqrt(mse / (U.var(axis=(2, 3)) + 1e-7)).mean())
    assert found.max_error == pytest.approx(np.abs(ANSWERS - U).max(axis=(2, 3)).mean())


@pytest.mark.slow
def test_the_error_and_h1_are_neuraloperators():
    import torch
    from neuralop.losses import H1Loss, LpLoss

    found, pair = (
        row(slice(1), periodic=True),
        (torch.tensor(ANSWERS[:, :1]), torch.tensor(U[:, :1])),
    )
    assert found.error == pytest.approx(LpLoss(d=2, reduction="mean")(*pair).item())
    assert found.h1 == pytest.approx(H1Loss(d=2, reduction="mean")(*pair).item())
    assert found.error > 1.2 * found.relative_mse**0.5  # pooling lets large samples hide small ones


def test_h1_converges_to_the_integral_on_a_graded_grid():
    x = np.linspace(0, 1, 400) ** 2
    test = spanbench.load(f=[x, x], u=[np.sin(x), np.sin(x)], x_f=x, axes="sample,x")
    table = spanbench.stress_test(lambda f: np.sin(f) + f**2, tests=test, metrics="h1")
    assert table.h1.item() == pytest.approx(np.sqrt(1 / 5 + 4 / 3), rel=1e-4)
