"""From whatever a model returns to flat rows of u.

Beside one array, that may be a distribution, a pair (mean, spread), or the channels one by one:
in a tuple, a dict or a DataFrame.
"""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from spanbench.calling.failures import BadAnswer, WrongShape
from spanbench.data.layouts import Layout, real_answer
from spanbench.data.names import match
from spanbench.errors import InputError, tell


def rows_of(given: Any, layouts: list[Layout], count: int, *, is_flattened: bool = False) -> Any:
    """`count` rows, by the first of `layouts` that fits. A tensor stays a tensor.

    An answer that `is_flattened` has each sample in one row, in the order of the layout's axes.
    """
    given = _mean_of(given, layouts, count)
    if _is_by_channel(given):
        return _from_channels(given, layouts[0], count)
    answer = _array(given)
    for layout in layouts:
        if is_flattened and tuple(answer.shape) == (count, np.prod(layout.shape(1))):
            return layout.rows(unflattened(answer, layout), count)
        if layout.fits(answer, count):
            return layout.rows(answer, count)
    raise WrongShape(tuple(answer.shape))


def flattened(rows: np.ndarray, layout: Layout) -> np.ndarray:
    """Our rows as a user would flatten their own arrays, by `reshape(len(samples), -1)`."""
    axis = (layout.axes if rows.ndim == 3 else layout.batch_axes).index("sample")
    return np.moveaxis(layout.arrange(rows), axis, 0).reshape(len(rows), -1)


def unflattened(flat: Any, layout: Layout) -> Any:
    """The inverse of `flattened`, in the user's axes."""
    axis = layout.batch_axes.index("sample")
    shape = list(layout.shape(len(flat)))
    values = flat.reshape(shape.pop(axis), *shape)
    return (
        np.moveaxis(values, 0, axis) if isinstance(values, np.ndarray) else values.movedim(0, axis)
    )


def _mean_of(given: Any, layouts: list[Layout], count: int) -> Any:
    """The mean of a distribution or of a pair (mean, spread), and anything else as it is."""
    if isinstance(given, Mapping) and "mean" in given and "mean" not in layouts[0].names:
        tell('The model gives several values by name. Its "mean" is scored.')
        return given["mean"]
    if hasattr(given, "mean") and not hasattr(given, "shape"):
        tell("The model gives a distribution. Its mean is scored.")
        return given.mean() if callable(given.mean) else given.mean
    if isinstance(given, tuple) and len(given) == 1:
        return given[0]
    if isinstance(given, tuple) and len(given) == 2 and all(hasattr(g, "shape") for g in given):
        groups = len(layouts[0].named_channels())
        if groups != 2 or np.prod(tuple(given[0].shape)) == count * layouts[0].size:
            tell("The model gives a pair, taken as (mean, spread). The first is scored.")
            return given[0]
    return given


def _is_by_channel(given: Any) -> bool:
    if hasattr(given, "columns"):  # a DataFrame whose columns are numbered is a plain array
        return any(isinstance(title, str) for title in given.columns)
    return isinstance(given, Mapping | tuple)


def _from_channels(given: Any, layout: Layout, count: int) -> Any:
    groups = layout.named_channels()
    pieces = _in_order(given, list(groups), count, is_named=bool(layout.names))
    fields = []
    for (name, numbers), piece in zip(groups.items(), pieces, strict=True):
        part, values = replace(layout, channels=len(numbers), names=()), _array(piece)
        if not part.fits(values, count):
            raise BadAnswer(f"gave shape {tuple(values.shape)} for {name!r}")
        fields.append(part.rows(values, count).reshape(count, -1, len(numbers)))
    library = np if isinstance(fields[0], np.ndarray) else sys.modules["torch"]
    order = np.argsort([number for numbers in groups.values() for number in numbers]).tolist()
    return library.concatenate(fields, axis=-1)[..., order].reshape(count, layout.size)


def _in_order(given: Any, names: list[str], count: int, *, is_named: bool) -> list[Any]:
    """What the model gave for each name. Channels that the data does not name go by order."""
    if isinstance(given, tuple) and not hasattr(given, "_asdict"):
        if len(given) != len(names) or not all(hasattr(piece, "shape") for piece in given):
            raise BadAnswer(f"gave a tuple of {len(given)}, and must give one array")
        return list(given)
    given = given._asdict() if hasattr(given, "_asdict") else given
    titles = [title for title in given if isinstance(title, str)]
    found = [match(name, titles) for name in names]
    if None not in found and len(set(found)) == len(found):
        return [given[title] for title in found]
    if not is_named and len(titles) == len(names):
        return [given[title] for title in titles]
    shape = np.shape(given[titles[0]]) if titles else (count,)
    raise WrongShape((*shape, len(titles)), tuple(titles))


def _array(given: Any) -> Any:
    try:
        values = real_answer(given)
    except InputError as error:
        raise BadAnswer(str(error)) from None
    except ValueError:
        raise BadAnswer("gave a list of arrays that differ in shape") from None
    if isinstance(values, np.ndarray) and values.dtype.kind in "OSU":
        try:
            return values.astype(float)
        except (TypeError, ValueError):
            raise BadAnswer("gave text or objects, and must give numbers") from None
    return values
