"""A model of design parameters, or of a mesh, gives what its owner gets by calling it."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import spanbench
from spanbench.calling.failures import UnsupportedGrid
from spanbench.calling.predictors import adapt, fit_users_model
from spanbench.errors import InputError

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"Mach": RNG.random(40), "Blade count": RNG.integers(2, 9, 40)})
X, Y = np.linspace(0, 1, 5), np.linspace(0, 2, 6)


def engine(mach, blades):
    return np.column_stack([1e5 * mach + blades, 1e-4 * (blades - mach)])


def plate(mach, blades, x=X, y=Y):
    """As (sample, y, x)."""
    return mach[:, None, None] * y[:, None] + blades[:, None, None] * x


OUTPUTS = engine(*TABLE.to_numpy().T)
NUMBERS = spanbench.load(parameters=TABLE, u=OUTPUTS, channels=["Thrust", "Fuel"])
FIELDS = spanbench.load(
    parameters=TABLE, u=plate(*TABLE.to_numpy().T), axes="sample,y,x", x_u=[Y, X]
)
Pair = namedtuple("Pair", "fuel thrust")


class Engine(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.tensor(engine(*np.eye(2))))

    def forward(self, table):
        return table @ self.weight


def misses(model, data):
    found = adapt(model, data).answer(data).u
    return np.abs((found - data.u) / np.abs(data.u).max(axis=0).clip(1e-9)).max()


@pytest.mark.parametrize(
    "model",
    [
        lambda table: engine(table[:, 0], table[:, 1]),
        lambda table: engine(table["Mach"], table["Blade count"]),
        lambda blade_count, mach: engine(mach, blade_count),
        lambda **named: engine(named["Mach"], named["Blade count"]),
        lambda *, mach, blade_count, scale=1: scale * engine(mach, blade_count),
        lambda t: dict(zip(["fuel", "thrust"], engine(*t.T).T[::-1], strict=True)),
        lambda t: pd.DataFrame(engine(*t.T)[:, ::-1], columns=["Fuel", "Thrust [N]"]),
        lambda t: pd.DataFrame(engine(*t.T)),
        lambda t: tuple(engine(*t.T).T),
        lambda t: Pair(*engine(*t.T).T[::-1]),
        lambda t: (engine(*t.T), np.ones((len(t), 2))),
        lambda t: engine(*t.T).tolist(),
        Engine(),
        LinearRegression().fit(TABLE.to_numpy(), OUTPUTS),
        LinearRegression().fit(TABLE.iloc[:, ::-1], OUTPUTS),
        LinearRegression().fit(TABLE.iloc[:, ::-1].rename(columns=str.upper), OUTPUTS).predict,
    ],
)
@pytest.mark.filterwarnings("error")
def test_each_way_to_take_a_table_and_give_named_outputs(model):
    assert misses(model, NUMBERS) < 1e-6


def test_whole_numbers_arrive_whole_and_one_output_may_be_flat():
    def thrust(mach, blade_count):
        assert blade_count.dtype.kind == "i"
        return engine(mach, blade_count)[:, 0]

    assert misses(thrust, spanbench.load(parameters=TABLE, u={"Thrust": OUTPUTS[:, 0]})) == 0


def test_a_test_set_is_read_by_its_names():
    swapped = spanbench.load(parameters=TABLE.iloc[:, ::-1])
    assert_allclose(
        adapt(lambda t: engine(*t.T), NUMBERS).predict(
            NUMBERS.with_inputs(swapped.f, **swapped.parameters)
        ),
        OUTPUTS,
    )


def test_an_argument_called_x_is_the_table_though_a_column_is_too():
    data = spanbench.load(parameters={"x": X, "y": X**2}, u=X + X**2)
    assert misses(lambda x: x.sum(axis=-1), data) == misses(lambda y, x: x + y, data) == 0


def test_a_pipeline_with_text_columns_in_another_order():
    table = TABLE.assign(Alloy=RNG.choice(["steel", "ti"], 40))
    y = OUTPUTS[:, 0] + 3e4 * (table.Alloy == "ti").to_numpy()
    data = spanbench.load(parameters=table, u=y)
    columns = make_column_transformer(
        (OneHotEncoder(), ["Alloy"]), (StandardScaler(), ["Blade count", "Mach"])
    )
    pipeline = make_pipeline(columns, LinearRegression())
    assert_allclose(fit_users_model(pipeline, data, 0).predict(data), data.u)
    assert not hasattr(columns, "transformers_")
    assert misses(pipeline.fit(table.iloc[:, ::-1].assign(unused=1), y), data) < 1e-9
    with pytest.raises(InputError, match="fitted on a column 'Alloy', which is none of"):
        adapt(pipeline, spanbench.load(parameters=TABLE.assign(other=1.5), u=y))


def test_a_pipeline_that_selects_numbers_by_name_is_fitted_on_a_frame():
    columns = make_column_transformer((StandardScaler(), ["Blade count", "Mach"]))
    predictor = fit_users_model(make_pipeline(columns, LinearRegression()), NUMBERS, 0)
    assert_allclose(predictor.predict(NUMBERS), OUTPUTS)


@pytest.mark.slow
def test_an_smt_surrogate_is_called_in_silence(capsys):
    surrogate = pytest.importorskip("smt.surrogate_models").QP()
    assert_allclose(fit_users_model(surrogate, NUMBERS, 0).predict(NUMBERS), OUTPUTS, rtol=1e-6)
    surrogate.set_training_values(NUMBERS.inputs, OUTPUTS)
    surrogate.train()
    capsys.readouterr()
    assert misses(surrogate, NUMBERS) < 1e-6 and not capsys.readouterr().out


@pytest.mark.parametrize(
    "model",
    [
        lambda mach, blade_count: plate(mach, blade_count),
        lambda table: plate(*table.T)[:, None],
        lambda table, x: table[:, :1] * x[:, 1] + table[:, 1:] * x[:, 0],
        lambda x, mach, blade_count: (
            mach[:, None, None] * x[..., 1].reshape(-1, 6, 5)
            + blade_count[:, None, None] * x[..., 0].reshape(-1, 6, 5)
        ),
        LinearRegression().fit(FIELDS.inputs, FIELDS.outputs.reshape(40, -1)),
        LinearRegression().fit(FIELDS.inputs, FIELDS.u),
    ],
)
def test_each_way_to_give_a_field(model):
    assert_allclose(adapt(model, FIELDS).predict(FIELDS), FIELDS.u, atol=1e-12)


def test_fitting_gives_an_estimator_rows_and_a_function_the_users_axes():
    def fit(inputs, outputs, seed):
        assert (inputs.shape, outputs.shape, seed) == ((40, 2), (40, 6, 5), 3)
        outputs[:] = 0
        return lambda table: plate(*table.T)

    fields = spanbench.load(f=FIELDS.outputs, u=2 * FIELDS.outputs, axes="sample,y,x")
    for how, data in ((fit, FIELDS), (LinearRegression(), FIELDS), (LinearRegression, fields)):
        assert_allclose(fit_users_model(how, data, 3).predict(data), data.u, atol=1e-12)


def test_a_model_without_points_is_not_believed_on_another_grid():
    predictor, table = adapt(lambda t: plate(*t.T), FIELDS), TABLE.to_numpy().T

    def on(x, y):
        return spanbench.load(
            parameters=TABLE, u=plate(*table, x, y), axes="sample,y,x", x_u=[y, x]
        )

    finer = on(np.linspace(0, 1, 9), Y)
    assert predictor.answer(finer).is_interpolated
    assert_allclose(predictor.answer(finer).u, finer.u, atol=1e-12)
    with pytest.raises(UnsupportedGrid):
        predictor.answer(on(X**2, Y))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda t: engine(*t.T).T, r"must give shape \(7, 2\) .* but gave shape \(2, 7\)"),
        (lambda t: {"Thrust": t[:, 0], "Noise": t[:, 1]}, "Thrust and Fuel, but gave the keys"),
        (lambda mach, altitude: mach, "needs the argument `altitude`"),
        (lambda t: engine(*t.T) - [0, 1e-4 * t[:, 0].mean()], "other inputs of its batch"),
    ],
)
def test_what_cannot_be_scored_gets_a_line(model, words):
    with pytest.raises(InputError, match=words):
        adapt(model, NUMBERS)


def test_with_no_outputs_the_answer_says_what_they_are():
    inputs = spanbench.load(parameters=TABLE)
    named = adapt(lambda mach: {"a": mach, "b": 2 * mach}, inputs).like.layout_u
    field = adapt(lambda table: plate(*table.T), inputs).like.layout_u
    assert named.names == ("a", "b") and (field.channels, field.grid.shape) == (1, (6, 5))


POINTS = [RNG.random((count, 2)) for count in (9, 9, 12, 20)]
K = np.array([0.5, 1.5, 2.5, 3.5])
OWN_U = [k * x[:, 0] + x[:, 1] for k, x in zip(K, POINTS, strict=True)]


@pytest.mark.parametrize(
    ("model", "given"),
    [
        (lambda k, x: k * x[:, 0] + x[:, 1], "k"),
        (lambda x, k: k * x[0, :, 0] + x[0, :, 1], "k"),
        (lambda table, pos=None: table * pos[:, 0] + pos[:, 1], "k"),
        (lambda f, x: f + x[:, 1], "f"),
        (lambda x, f: f + x[:, 1], "f"),
        (lambda f, x, k: f * 0 + k[:, None] * x[..., 0] + x[..., 1], "fk"),
        (
            lambda cloud: K[[np.array_equal(cloud, x) for x in POINTS]] * cloud[:, 0] + cloud[:, 1],
            "",
        ),
    ],
)
def test_each_mesh_is_a_batch_of_one_with_its_own_points(model, given):
    f = [k * x[:, 0] for k, x in zip(K, POINTS, strict=True)] if "f" in given else None
    parameters = {"k": K} if "k" in given else None
    data = spanbench.load(f=f, u=OWN_U, x_u=POINTS, parameters=parameters)
    predictor = adapt(model, data)
    for part, u in zip(data.parts, OWN_U, strict=True):
        assert not predictor.answer(part).is_interpolated
        assert_allclose(predictor.answer(part).u, [u])


def test_a_function_is_fitted_on_lists_of_meshes():
    def fit(inputs, outputs, x):
        assert inputs.shape == (4, 1) and list(map(len, outputs)) == list(map(len, x))
        return lambda k, x: k * x[:, 0] + x[:, 1]

    data = spanbench.load(u=OWN_U, x_u=POINTS, parameters={"k": K})
    assert_allclose(fit_users_model(fit, data, 0).answer(data.parts[3]).u, [OWN_U[3]])
    with pytest.raises(InputError, match="needs the same points"):
        fit_users_model(LinearRegression(), data, 0)
