"""A trained model, whoever's it is, as one thing that answers any test set."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spanbench.calling import plugins
from spanbench.calling.failures import UnsupportedGrid, WrongShape, is_size_error
from spanbench.calling.probing import find_convention
from spanbench.calling.user_models import UserModel
from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.data.layouts import ROWS, SPACE, Layout
from spanbench.data.meshes import Data, Meshes
from spanbench.errors import InputError, describe, tell

# A built-in model, from flat rows to flat rows. Inputs on another grid come as `Layout.fields`.
Predict = Callable[[np.ndarray], np.ndarray]
_MOST_OUTPUTS = 20  # an answer of more numbers than this, with no solution to compare, is a field


@dataclass(frozen=True, eq=False)
class Answer:
    """A model's rows of u for a set. If they had to be interpolated, `why` gives the reason."""

    u: np.ndarray
    is_interpolated: bool = False
    why: str = ""


@dataclass(frozen=True, eq=False)
class Predictor:
    predict: Callable[[Dataset], np.ndarray]  # rows of u for a set's inputs
    like: Any  # a `Dataset` or `Meshes` like the training data: it has the same layouts
    any_grid: bool | None = None  # whether it takes other grids; None to find out by trying

    @classmethod
    def of(cls, predict: Predict, template: Dataset, any_grid: bool | None = False) -> "Predictor":
        """From a built-in model that was trained on the grids of `template`."""

        def on_its_grid(data: Dataset) -> np.ndarray:
            return predict(data.f if data.shares_grids(template) else data.layout_f.fields(data.f))

        return cls(on_its_grid, template, any_grid)

    def __call__(self, f: np.ndarray, /, **parameters: np.ndarray) -> np.ndarray:
        """From rows to rows, on the training grids."""
        return self.predict(self.like.with_inputs(f, **parameters))

    def answer(self, test: Dataset) -> Answer:
        """If it cannot take the grid, inputs are interpolated to its own, and answers back."""
        if self.any_grid or test.shares_grids(self.like):
            return Answer(self.predict(test))
        try:
            return Answer(self._try_grid(test))
        except UnsupportedGrid as refusal:
            grid_u, f = self.like.layout_u.grid, test.f
            is_table = test.is_table and test.channels == self.like.channels
            if not (test.layout_u.grid.can_resample(grid_u) and is_table):
                if not test.can_resample(self.like):
                    raise UnsupportedGrid(
                        f"the model cannot take this grid ({refusal}), and it cannot be "
                        "interpolated: that takes two even grids over one domain, with the same "
                        "channels"
                    ) from refusal
                f = test.layout_f.grid.resample(f, self.like.layout_f.grid)
            u = grid_u.resample(self(f, **test.parameters), test.layout_u.grid)
            return Answer(u, True, str(refusal))

    def _try_grid(self, test: Dataset) -> np.ndarray:
        if self.any_grid is False:
            raise UnsupportedGrid("it is made for one grid")
        try:
            return self.predict(test)
        except Exception as error:
            if not is_size_error(error):
                raise
            raise UnsupportedGrid(describe(error)[:200]) from error


def adapt(model: Any, like: Data) -> Predictor:
    """A user's function, estimator or module, after it has been tried on a few samples of `like`.

    `like` is the training data, or any data with its layouts and parameters.
    """
    return model if isinstance(model, Predictor) else _adapted(UserModel.of(model), like)


def adapt_on_line(model: Any, x: np.ndarray) -> Predictor:
    """The same with no data at hand, for a model that takes values at `x` and gives any number."""
    waves = np.cos(np.outer(np.arange(9), np.arange(len(x))))
    try:
        return adapt(model, Dataset.of(waves, waves, x, x))
    except InputError as refusal:
        shape = getattr(refusal.__cause__, "shape", ())
        if len(shape) < 2:
            raise
        return adapt(model, Dataset.of(waves, np.zeros((9, int(np.prod(shape[1:])))), x))


def fit_users_model(fit: Any, data: Data, seed: int) -> Predictor:
    """Train by `fit(inputs, outputs)`, in the user's own axes, or train a copy of an estimator."""
    if _is_estimator(fit):
        fitted = UserModel.of(_fitted_copy(fit, data, seed))
        is_loaded = data.parts[0].layout_u.axes != ROWS
        return _adapted(replace(fitted, axes=ROWS) if is_loaded else fitted, data)
    if not callable(fit):
        raise InputError(f"expected a function fit(f, u) or an estimator, got {type(fit).__name__}")
    offered = copy.deepcopy({"x": data.x, "seed": seed} | data.parameters)
    trained = plugins.call(fit, *copy.deepcopy((data.inputs, data.outputs)), **offered)
    methods = ("predict", "predict_values", "module", "get_inputs")
    if not callable(trained) and not any(hasattr(trained, name) for name in methods):
        raise InputError(
            "fit(f, u) must return a function predict(f), or an object with a predict method, "
            f"but returned {type(trained).__name__}"
        )
    return adapt(trained, data)


def _adapted(model: UserModel, template: Data) -> Predictor:
    is_mesh = isinstance(template, Meshes)
    try:
        convention = find_convention(lambda: model, template.parts[0], is_mesh=is_mesh)
    except InputError as refusal:
        if template.is_solved or not isinstance(wrong := refusal.__cause__, WrongShape):
            raise
        layout_u = _layout_of_answer(template.parts[0], wrong, is_mesh=is_mesh)
        if isinstance(template, Meshes):
            layouts = [replace(layout_u, grid=part.layout_u.grid) for part in template.parts]
            pairs = zip(template.parts, layouts, strict=True)
            template = replace(template, parts=[replace(p, layout_u=each) for p, each in pairs])
        else:
            template = replace(template, layout_u=layout_u)
        convention = find_convention(lambda: model, template.parts[0], is_mesh=is_mesh)
    any_grid = model.any_grid
    if is_mesh:
        any_grid = True
    elif any_grid is None and template.parts[0].is_table and not convention.points:
        any_grid = False  # nothing tells it of another grid, so it would answer on its own
    return Predictor(lambda data: convention.answers(model, data), template, any_grid)


def _layout_of_answer(inputs: Dataset, wrong: WrongShape, *, is_mesh: bool) -> Layout:
    """Inputs that come with no solutions do not say what an answer holds. The answer does."""
    layout, shape = inputs.layout_u if inputs.is_table else inputs.layout_f, wrong.shape or (1,)
    count = 1 if is_mesh else shape[min(layout.batch_axes.index("sample"), len(shape) - 1)]
    channels = max(1, int(np.prod(shape)) // (count * layout.users_grid.size))
    sizes = [size for size in shape[1:] if size > 1]
    is_field = 1 < len(sizes) <= len(SPACE) or channels > _MOST_OUTPUTS
    if layout.grid.size == 1 and is_field and not wrong.names:
        tell(f"There is no u, so the model's answer is taken for a field on {sizes} points.")
        return Layout(Grid.even(sizes, is_located=False), 1, ("sample", *SPACE[: len(sizes)]))
    names = wrong.names if len(wrong.names) == channels else ()
    return replace(layout, channels=channels, names=names).with_channel_axis()


def _is_estimator(thing: Any) -> bool:
    """It can be fitted and then predict, and is not itself meant to be called with (f, u)."""
    if hasattr(thing, "set_training_values"):  # an SMT surrogate
        return True
    if not (hasattr(thing, "fit") and hasattr(thing, "predict")):
        return False
    parameters = inspect.signature(thing).parameters.values() if callable(thing) else ()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) < 2


def _fitted_copy(estimator: Any, data: Data, seed: int) -> Any:
    """It is fitted on flat rows, or on the design table."""
    if isinstance(data, Meshes):
        raise InputError(
            "an estimator needs the same points in every sample. For meshes, give a function "
            "fit(inputs, outputs, x), which gets a list of each"
        )
    fitted = estimator() if isinstance(estimator, type) else copy.deepcopy(estimator)
    if getattr(fitted, "random_state", 0) is None:
        fitted.random_state = seed
    inputs = data.inputs if data.is_table else data.f.copy()
    outputs = (data.u[:, 0] if data.u.shape[1] == 1 else data.u).copy()
    if hasattr(fitted, "set_training_values"):
        fitted.set_training_values(inputs, outputs)
        fitted.train()
        return fitted
    if data.is_table and _selects_by_name(fitted):
        import pandas as pd  # slow to import, and most jobs have no use for it

        inputs = pd.DataFrame(data.parameters)
    fitted.fit(inputs, outputs)
    return fitted


def _selects_by_name(estimator: Any) -> bool:
    """Whether a scikit-learn pipeline has a `ColumnTransformer` that does not go by position."""
    options = estimator.get_params() if hasattr(estimator, "get_params") else {}
    steps = [step for key in options if key.endswith("transformers") for step in options[key]]
    return any(callable(columns) or np.asarray(columns).dtype.kind == "U" for *_, columns in steps)
