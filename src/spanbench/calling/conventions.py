"""One way to call a user's model: what each argument gets, in which axes and type of array."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from spanbench.calling.answers import flattened, rows_of
from spanbench.calling.arguments import Binding
from spanbench.calling.user_models import ArrayType, UserModel
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import POINTS, ROWS, SPACE, Layout, as_array
from spanbench.errors import InputError
from spanbench.words import listed

# The forms in which a model may want the points, and how each is described.
POINT_FORMS = {
    "line": "(points,)",
    "list": "(points, dimension)",
    "batch": "channels",
    "first": "(samples, dimension, points)",
}


@dataclass(frozen=True)
class Convention:
    binding: Binding
    array_type: ArrayType
    axes: tuple[str, ...] = ()  # of the input field and the answer; () for the data's own
    points: str = ""  # one of POINT_FORMS, if an argument gets them
    is_flattened: bool = False  # each sample is one row, in the order of the data's own axes
    table: str = ""  # how a design table is passed whole: as an "array", a "frame" or "objects"
    columns: dict[str, str] = field(default_factory=dict)  # the parameter in each of its columns
    one_at_a_time: bool = False

    def call(self, function: Callable[..., Any], f: Any, data: Dataset) -> Any:
        """Rows of u for the rows `f`, which have the layout and the parameters of `data`."""
        binding, count = self.binding, len(f)
        values = {
            argument: self.array_type.parameter(_column(data, name))
            for argument, name in binding.parameters.items()
        }
        if binding.input:
            values[binding.input] = self._table(data) if self.table else self._field(f, data)
        if binding.points:
            values[binding.points] = self.array_type.copy_of(self._points(data, count))
        try:
            answer = binding.signature.call(function, values)
        except Exception as error:
            error.add_note(f"spanbench called the model with {_shapes(values)}.")
            raise
        layouts = self._answer_layouts(data.layout_u)
        return rows_of(answer, layouts, count, is_flattened=self.is_flattened)

    def answers(self, model: UserModel, inputs: Dataset) -> np.ndarray:
        """Rows of u, in batches. The model may overwrite its argument, or reuse its result."""
        count, u = inputs.count, np.empty((inputs.count, inputs.layout_u.size))
        values = inputs.layout_f.size or inputs.layout_u.size
        size = 1 if self.one_at_a_time else model.batch_size(values)
        with model.in_eval_mode():
            for start in range(0, count, size):
                rows = np.arange(start, min(start + size, count))
                # Filled up for a fixed batch, or for a model whose `squeeze` drops a batch of one.
                filled = np.resize(rows, model.fixed_batch or min(max(len(rows), 2), size))
                parameters = {name: column[filled] for name, column in inputs.parameters.items()}
                batch = inputs.with_inputs(inputs.f[filled], **parameters)
                u[rows] = as_array(self.call(model.function, batch.f, batch))[: len(rows)]
        return u

    def described(self, template: Dataset) -> str:
        """What the model gets, such as "float64 arrays with the axes (sample, x) = (N, 64)"."""
        layout, parts = replace(template.layout_f, axes=self.axes or template.layout_f.axes), []
        if self.table:
            kind = "a DataFrame" if self.table == "frame" else "one table"
            parts.append(f"{kind} with the columns {listed(self.columns)}")
        elif self.binding.input:
            shape = "each sample flattened" if self.is_flattened else layout.described()
            parts.append(f"{self.array_type} with {shape}")
        elif self.binding.parameters:
            parts.append(f"an array for each of {listed(self.binding.parameters)}")
        if self.points:
            parts.append(f"the points as {POINT_FORMS[self.points]}")
        return ", and ".join(parts)

    def _field(self, f: Any, data: Dataset) -> Any:
        layout = replace(data.layout_f, axes=self.axes or data.layout_f.axes)
        values = flattened(f, layout) if self.is_flattened else layout.arrange(f)
        return self.array_type.copy_of(values)

    def _table(self, data: Dataset) -> Any:
        columns = {title: _column(data, name) for title, name in self.columns.items()}
        if self.table == "array":
            return self.array_type.copy_of(np.column_stack(list(columns.values())))
        import pandas as pd  # slow to import, and most jobs have no use for it

        frame = pd.DataFrame(columns, copy=True)
        return frame if self.table == "frame" else frame.to_numpy(object)

    def _points(self, data: Dataset, count: int) -> np.ndarray:
        layout_u = replace(data.layout_u, axes=self.axes or data.layout_u.axes)
        if self.points == "line":
            return layout_u.users_grid.points
        if self.points == "list":  # in the order of the model's own arrays
            return layout_u.coordinates().reshape(layout_u.users_grid.size, -1)
        grid, axes = data.layout_f.users_grid, self.axes or data.layout_f.axes
        if data.is_table:
            space = [axis for axis in layout_u.axes if axis in SPACE] or [POINTS]
            first = self.points == "first"
            grid = layout_u.users_grid
            axes = ("sample", "channel", *space) if first else ("sample", *space, "channel")
        located = Layout(grid, grid.dimension, axes).with_channel_axis()
        return located.arrange(np.tile(grid.points.ravel(), (count, 1)))

    def _answer_layouts(self, layout: Layout) -> list[Layout]:
        """A model that was not told the axes may answer in its input's, or with channels last."""
        if not self.axes:
            return [layout]
        space = SPACE[: len(layout.grid.shape)]
        options = [self.axes, ("sample", *space, "channel"), ("sample", POINTS, "channel"), ROWS]
        if self.axes[:2] == ("sample", "channel"):
            options[1:1] = [("sample", "channel", *space), ("sample", "channel", POINTS)]
        return [replace(layout, axes=axes) for axes in options if can_hold(axes, layout)]


def can_hold(axes: tuple[str, ...], layout: Layout) -> bool:
    """Whether an array with these axes has a place for each of the layout's points and channels."""
    if axes == ROWS:
        return True
    space = sorted(axis for axis in axes if axis not in ("sample", "time", "channel"))
    has_points = space in ([POINTS], list(SPACE[: len(layout.grid.shape)]))
    return has_points and "sample" in axes and ("channel" in axes or layout.channels == 1)


def _column(data: Dataset, name: str) -> np.ndarray:
    if name not in data.parameters:
        raise InputError(f"the model takes the parameter {name!r}, which these inputs lack")
    return data.parameters[name]


def _shapes(values: dict[str, Any]) -> str:
    def words(value: Any) -> str:
        if hasattr(value, "columns"):
            return f"a DataFrame of shape {value.shape}"
        return f"{value.dtype} of shape {tuple(value.shape)}"

    return listed(f"`{name}` as {words(value)}" for name, value in values.items())
