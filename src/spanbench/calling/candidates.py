"""The ways in which a model may want to be called, the likeliest first."""

from collections.abc import Iterator
from dataclasses import replace

from spanbench.calling.arguments import Binding, field_bindings, table_bindings
from spanbench.calling.conventions import Convention, can_hold
from spanbench.calling.user_models import ArrayType, UserModel
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import POINTS, ROWS, SPACE, Layout
from spanbench.data.names import match
from spanbench.errors import InputError, tell
from spanbench.words import listed

HOW_TO_STATE = 'set the model\'s `axes`, as in model.axes = "sample,channel,x,y"'


def candidates(model: UserModel, template: Dataset, *, is_mesh: bool) -> Iterator[list[Convention]]:
    """A list of conventions for each type of array that the model may take."""
    parameters = list(template.parameters)
    # With nothing but the points, a model cannot know how many samples are wanted.
    is_mesh = is_mesh or (template.is_table and not parameters)
    bind = table_bindings if template.is_table else field_bindings
    bindings = bind(model.signature, parameters, is_mesh=is_mesh)
    if template.layout_u.grid.size == 1 and template.is_table:  # plain numbers have no points
        bindings = [binding for binding in bindings if not binding.points] or bindings
    for array_type in model.array_types:
        yield [
            replace(start, axes=axes, is_flattened=is_flattened, points=points)
            for binding in bindings
            for start in _inputs(binding, array_type, model, template, is_mesh)
            for axes, is_flattened in _layouts(model, template)
            for points in _point_forms(binding, template)
        ]


def _inputs(
    binding: Binding, array_type: ArrayType, model: UserModel, template: Dataset, is_mesh: bool
) -> list[Convention]:
    """One convention, or one for each form in which a design table can be passed whole."""
    plain = Convention(binding, array_type, one_at_a_time=is_mesh)
    if not (template.is_table and binding.input):
        return [plain]
    columns = _fitted_columns(model.columns, list(template.parameters))
    has_text = any(template.parameters[name].dtype.kind == "U" for name in columns.values())
    if array_type != ArrayType() and not has_text:
        forms = ["array"]
    elif model.columns:
        forms = ["frame"]
    else:
        forms = ["frame", "objects"] if has_text else ["array", "frame"]
    return [replace(plain, table=form, columns=columns) for form in forms]


def _fitted_columns(titles: tuple[str, ...], parameters: list[str]) -> dict[str, str]:
    """The parameter for each column of the DataFrame that an estimator was fitted on."""
    if not titles:
        return {name: name for name in parameters}
    found = {title: name for title in titles if (name := match(title, parameters))}
    if not found and len(titles) == len(parameters):
        tell(f"The model was fitted on {listed(titles)}, taken to be {listed(parameters)} in turn.")
        return dict(zip(titles, parameters, strict=True))
    if len(found) < len(titles) and set(found.values()) != set(parameters):
        missing = next(title for title in titles if title not in found)
        raise InputError(
            f"the model was fitted on a column {missing!r}, which is none of the parameters "
            f"{listed(map(repr, parameters))}"
        )
    return found  # a pipeline may have been shown more columns, which it drops


def _layouts(model: UserModel, template: Dataset) -> list[tuple[tuple[str, ...], bool]]:
    """Pairs of `Convention.axes` and `is_flattened`."""
    layout = template.layout_u if template.is_table else template.layout_f
    if model.axes and layout.grid.size > 1:
        if not can_hold(model.axes, layout):
            raise InputError(
                f"the model's axes {','.join(model.axes)!r} cannot hold {layout.channels} "
                f"channel(s) on a grid of shape {layout.grid.shape}"
            )
        return [(model.axes, False)]
    if layout.axes == ROWS:
        return [(axes, False) for axes in _usual_axes(layout)]
    is_flat = all(
        each.shape(-1) in ((-1,), (-1, each.size)) for each in (layout, template.layout_u)
    )
    if is_flat or not (template.is_table or model.is_estimator):
        return [((), False)]
    return [((), False), ((), True), (ROWS, False)]


def _usual_axes(layout: Layout) -> list[tuple[str, ...]]:
    """For generated data, which has no axes of a user's own."""
    space = SPACE[: len(layout.grid.shape)]
    options = [ROWS, ("sample", "channel", *space), ("sample", *space, "channel")]
    if len(space) > 1:
        options += [("sample", *space), ("sample", "channel", POINTS)]
        options += [("sample", POINTS, "channel")]
    return [axes for axes in options if can_hold(axes, layout)]


def _point_forms(binding: Binding, template: Dataset) -> list[str]:
    if not binding.points:
        return [""]
    forms = ["line"] if template.layout_u.grid.dimension == 1 else []
    return [*forms, "list", "batch", *(["first"] if template.is_table else [])]
