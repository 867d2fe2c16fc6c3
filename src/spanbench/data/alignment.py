"""Put a test set in the order and the units of the training data, or refuse it."""

import re
from dataclasses import replace

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.grids import LATITUDE, LONGITUDE, Grid
from spanbench.data.layouts import POINTS, Layout
from spanbench.data.names import match
from spanbench.data.point_order import in_order_of
from spanbench.data.units import conversion
from spanbench.errors import InputError, tell
from spanbench.words import counted, listed

SAME_STEP = 0.12  # time steps that differ by less than this share are the same, as months are
_SPLIT = re.compile(r"[_-]?(train(ing)?|test|val(id(ation)?)?)(?![a-z])[_-]?")


def aligned(name: str, data: Dataset, template: Dataset) -> Dataset:
    """`data`, laid out so that a model which was trained on `template` can be asked about it.

    Its axes, points, channels, parameters, units and time step become the template's, as far as
    names and coordinates tell, and each change is printed. A set on another grid stays on it.
    `name` is what messages call it.
    """
    alignment = _Alignment(data, template)
    try:
        result = alignment.run()
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if changes := list(dict.fromkeys(alignment.changes)):
        tell(f"{name} is now laid out as the training data is: {'; '.join(changes)}.")
    return result


class _Alignment:
    """The steps of `aligned`. Each adds what it did to `changes`."""

    def __init__(self, data: Dataset, template: Dataset) -> None:
        self.data, self.template = data, template
        self.changes: list[str] = []

    def run(self) -> Dataset:
        data, template = self.data, self.template
        if data.is_table != template.is_table:
            kinds = ["a field", "parameters alone"][:: -1 if data.is_table else 1]
            raise InputError(
                "its inputs are {}, and those of the training data are {}".format(*kinds)
            )
        missing = np.zeros(data.layout_f.size, bool)
        missing[data.meta.get("missing", [[]])[0]] = True
        f, layout_f = data.f, template.layout_f
        if not data.is_table:
            layout_f, columns = self._layout("f", data.layout_f, template.layout_f)
            blank = missing
            if data.has_own_masks and data.mask is not None and data.u.shape == data.f.shape:
                blank = missing | ((data.f == 0) & ~data.mask.all(axis=0))
            f = self._values("f", data.f, blank, columns, layout_f)
            missing = missing[columns]
        u, layout_u, mask = self._solutions(layout_f)
        meta = data.meta | {"units": data.meta.get("units", {}) | template.meta.get("units", {})}
        if "missing" in meta:
            meta["missing"] = [np.flatnonzero(missing).tolist()]
        result = replace(data, layout_f=layout_f, layout_u=layout_u, mask=mask, meta=meta)
        result = replace(result, f=f, u=u, parameters=self._parameters())
        if f is not data.f or u is not data.u:
            result = replace(result, basis=None, coefficients=None)
        return self._at_time_step(result)

    def _solutions(self, layout_f: Layout) -> tuple[np.ndarray, Layout, np.ndarray | None]:
        data, template = self.data, self.template
        u, mask = data.u, None
        if not data.is_solved:  # its solutions will lie where the template's do, or where f does
            follows_f = not data.is_table and template.layout_f.grid.matches(template.layout_u.grid)
            is_elsewhere = follows_f and not layout_f.grid.matches(template.layout_f.grid)
            layout = _on(template.layout_u, layout_f.grid) if is_elsewhere else template.layout_u
            if not follows_f and data.layout_u.grid is not data.layout_f.grid and not data.is_table:
                layout = _on(template.layout_u, data.layout_u.grid)
        else:
            wanted = template.layout_u
            if not template.is_solved and wanted.channels != data.layout_u.channels:
                wanted = replace(data.layout_u, grid=wanted.grid)
            layout, columns = self._layout("u", data.layout_u, wanted)
            blank = np.zeros(data.layout_u.size, bool) if data.mask is None else ~data.mask
            u = self._values("u", data.u, blank, columns, layout)
            mask = None if data.mask is None else data.mask[:, columns]
        is_same = layout.size == template.layout_u.size and layout.grid.matches(
            template.layout_u.grid
        )
        if is_same and template.mask is not None and not template.has_own_masks:
            if data.is_solved and (~template.mask & (True if mask is None else mask)).any():
                self.changes.append("points that do not count in the training data do not count")
            if mask is not None and (lacking := (template.mask & ~mask.all(axis=0)).sum()):
                self.changes.append(f"{lacking:,} values that count there are missing here")
            mask = template.mask if mask is None else mask & template.mask
        return u, layout, mask

    def _layout(self, role: str, have: Layout, want: Layout) -> tuple[Layout, np.ndarray]:
        """The new layout, and for each value of a row in it, its column in the old rows."""
        channels = self._channels(role, have, want)
        found = in_order_of(want.grid, self._comparable(have.grid, want))
        is_list = len(want.grid.shape) == 1 or POINTS in want.axes
        if len(found.grid.shape) != len(want.grid.shape) and not (
            is_list and found.grid.dimension == want.grid.dimension
        ):
            raise InputError(
                f"{role} has a grid of shape {have.grid.shape}, unlike the training data's "
                f"{want.grid.shape}"
            )
        self.changes += found.changes
        return _on(want, found.grid), (found.points[:, None] * have.channels + channels).ravel()

    def _comparable(self, grid: Grid, want: Layout) -> Grid:
        """With coordinates in the template's units. One that has none gets the template's."""
        if not grid.is_located and grid.names in ((), want.grid.names):
            for known in (want.grid, want.users_grid):
                if grid.shape == known.shape and (known.is_located or any(known.periodic)):
                    stated = grid.stated_weights
                    return known if stated is None else replace(known, stated_weights=stated)
        names = [name for name in grid.names if name in want.grid.names]
        factors = np.ones(grid.dimension)
        for name in set(names) - {LONGITUDE, LATITUDE}:
            factors[grid.names.index(name)] = self._conversion(name, name)[0]
        if (factors == 1).all():
            return grid
        periods = tuple((grid.periods * factors).tolist()) if grid.periods else ()
        return replace(grid, points=grid.points * factors, periods=periods)

    def _channels(self, role: str, have: Layout, want: Layout) -> np.ndarray:
        """For each of the template's channels, its number in the data."""
        ours, theirs = want.named_channels(role), have.named_channels(role)
        is_named = bool(have.names and want.names)
        found = [match(name, theirs) if is_named else None for name in ours]
        if all(found):
            order = np.empty(want.channels, int)
            for (name, numbers), other in zip(ours.items(), filter(None, found), strict=True):
                if len(theirs[other]) != len(numbers):
                    times = counted(len(theirs[other]), "time")
                    raise InputError(f"{name} has {times}, not {len(numbers)}")
                order[numbers] = theirs[other]
            if have.channels != want.channels or (order != np.arange(want.channels)).any():
                self.changes.append(f"its channels were {listed(theirs)}, not {listed(ours)}")
            return order
        is_renamed = is_named and _less_split(ours) != _less_split(theirs)
        are_labelled = all(each.meta.get("is_labelled") for each in (self.data, self.template))
        is_misplaced = any(
            other and list(theirs).index(other) != at for at, other in enumerate(found)
        )
        if is_renamed and (are_labelled or is_misplaced or want.grid.size == 1):
            raise InputError(
                f"{role} holds {listed(theirs)}, and in the training data it holds {listed(ours)}. "
                "If these are the same, name them alike, in the file or with `channels`"
            )
        if have.channels != want.channels:
            kind = "input" if role == "f" else "output"
            raise InputError(f"it has {have.channels} {kind} channel(s), not {want.channels}")
        if is_renamed:
            self.changes.append(f"{listed(theirs)} is taken for {listed(ours)}")
        return np.arange(want.channels)

    def _values(
        self, role: str, rows: np.ndarray, blank: np.ndarray, columns: np.ndarray, layout: Layout
    ) -> np.ndarray:
        """The `columns` of `rows`, in the template's units. Where `blank`, a value stays."""
        old = getattr(self.data, f"layout_{role}")
        if len(columns) != rows.shape[1] or (columns != np.arange(len(columns))).any():
            rows = rows[:, columns]
        blank, step = blank[..., columns], layout.channels
        own_names = {n: name for name, at in old.named_channels(role).items() for n in at}
        given = getattr(self.data, role)
        for name, numbers in layout.named_channels(role).items():
            factor, offset = self._conversion(own_names[columns[numbers[0]] % old.channels], name)
            if (factor, offset) == (1, 0):
                continue
            rows = rows.copy() if rows is given else rows
            for number in numbers:
                values, is_blank = rows[:, number::step], blank[..., number::step]
                known = getattr(self.template, role)[:, number::step]
                present = values[~np.broadcast_to(is_blank, values.shape)]
                _check_conversion(name, present, known, factor, offset)
                values[...] = np.where(is_blank, values, values * factor + offset)
        return rows

    def _conversion(self, own_name: str, name: str) -> tuple[float, float]:
        have = self.data.meta.get("units", {}).get(own_name)
        want = self.template.meta.get("units", {}).get(name)
        found = conversion(have, want) if have and want else (1.0, 0.0)
        if found is None:
            raise InputError(
                f"{name} is in {have!r}, and in the training data it is in {want!r}. Convert it, "
                "or if these are the same, spell them alike"
            )
        if np.allclose(found, (1, 0), rtol=1e-12, atol=1e-12):
            return 1.0, 0.0
        self.changes.append(f"{name} was in {have}, not {want}")
        return found

    def _parameters(self) -> dict[str, np.ndarray]:
        """In the template's order. A table keeps no others, since a model takes them all."""
        given, found = dict(self.data.parameters), {}
        for name, known in self.template.parameters.items():
            if (own := match(name, given)) is None:
                raise InputError(f"it lacks the parameter {name}")
            found[name] = given.pop(own)
            if (found[name].dtype.kind == "U") != (known.dtype.kind == "U"):
                raise InputError(f"the parameter {name} is text in only one of the two sets")
            factor, offset = self._conversion(own, name)
            if (factor, offset) != (1, 0):
                _check_conversion(name, found[name], known, factor, offset)
                found[name] = found[name] * factor + offset
            if known.dtype.kind == "f":
                found[name] = found[name].astype(float)
        return found if self.template.is_table else found | given

    def _at_time_step(self, data: Dataset) -> Dataset:
        """Trajectories that were saved more often than the template's are thinned."""
        meta, wanted = data.meta, self.template.meta
        unit = meta["units"].get("time", "")
        if meta.get("lead_times") and wanted.get("lead_times"):
            ours = wanted["lead_times"]
            theirs = np.multiply(meta["lead_times"], self._conversion("time", "time")[0])
            if len(ours) != len(theirs) or not np.allclose(theirs, ours, rtol=SAME_STEP):
                ours, theirs = (
                    f"{listed(f'{t:g}' for t in each)} {unit}" for each in (ours, theirs)
                )
                raise InputError(
                    f"its solutions are for the times {theirs.strip()}, and those of the training "
                    f"data for {ours.strip()}"
                )
            data = replace(data, meta=meta | {"lead_times": wanted["lead_times"]})
        if not (meta.get("time_step") and wanted.get("time_step")):
            return data
        step = meta["time_step"] * self._conversion("time", "time")[0]
        data = replace(data, meta=meta | {"time_step": wanted["time_step"]})
        every = round(wanted["time_step"] / step)
        steps = [f"{each:.4g} {unit}".strip() for each in (step, wanted["time_step"])]
        is_month = unit == "h" and 650 < step < 750
        if not np.isclose(every * step, wanted["time_step"], SAME_STEP if is_month else 0.02, 0):
            raise InputError(
                "its states are {} apart, and the model steps by {}. Give states that are a step "
                "apart, or a whole fraction of one".format(*steps)
            )
        if every == 1:
            return data
        self.changes.append(f"its states were {steps[0]} apart, so one in {every} is used")
        return _thinned(data, every)


def _on(layout: Layout, grid: Grid) -> Layout:
    """A list of points stays a list, even where the new ones happen to form a rectangle."""
    if len(grid.shape) > len(layout.grid.shape):
        layout = replace(layout, axes=tuple(POINTS if a == "x" else a for a in layout.axes))
    closed = tuple(axis for axis in layout.repeats_end if grid.periodic[axis] and grid.axes)
    return replace(layout, grid=grid, repeats_end=closed)


def _less_split(names: dict[str, list[int]]) -> list[str]:
    """Such as "p" for "p_train" and "p_test"."""
    return [_SPLIT.sub("", name.lower()) for name in names]


def _check_conversion(
    name: str, values: np.ndarray, known: np.ndarray, factor: float, offset: float
) -> None:
    """An anomaly in degC must not be shifted by 273, and a file's units may be out of date."""
    if not (values.any() and known.any()):
        return
    sizes = [np.abs(each[each != 0]).mean() for each in (values, values * factor + offset, known)]
    before, after = np.abs(np.log(np.divide(sizes[:2], sizes[2])))
    if after > before + 1:
        raise InputError(
            f"by its units, {name} must be converted, but that takes it away from the training "
            "data. If it is an anomaly, or its units are out of date, give both sets the same units"
        )


def _thinned(data: Dataset, every: int) -> Dataset:
    """Pairs of a state and the one that is `every` steps later."""
    assert data.trajectory is not None
    runs = np.split(np.arange(data.count), np.flatnonzero(np.diff(data.trajectory)) + 1)
    ends = np.concatenate([run[every - 1 :: every] for run in runs])
    if not len(ends):
        raise InputError("its trajectories are shorter than one step of the model")
    starts, later = data.subset(ends - every + 1), data.subset(ends)
    trajectory = np.unique(data.trajectory[ends], return_inverse=True)[1]
    return replace(starts, u=later.u, mask=later.mask, trajectory=trajectory)
