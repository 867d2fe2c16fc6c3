"""The states behind a dataset's pairs in time, as a rollout needs them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.layouts import real_array
from spanbench.data.meshes import Data
from spanbench.errors import InputError
from spanbench.words import unknown

# The channels that a model is told at every step, by number or name, perhaps with their values.
Given = Sequence[int | str] | Mapping[Any, Any]


class Trajectories:
    """Each trajectory may have its own length."""

    def __init__(self, data: Data, given: Given = ()) -> None:
        if not isinstance(data, Dataset) or data.trajectory is None:
            raise InputError("a rollout needs trajectories: use spanbench.load(trajectories=...)")
        self.data = data
        self.names, self._first, pairs = np.unique(
            data.trajectory, return_index=True, return_counts=True
        )
        self.lengths = pairs + 1  # in states
        self.given = [number for key in given for number in self._channels(key)]
        self.predicted = [n for n in range(data.channels[0]) if n not in self.given]
        if not self.predicted:
            raise InputError("given has every channel, which leaves none to predict")
        stated = given.items() if isinstance(given, Mapping) else ()
        self._forcings = {self._one_channel(key): self._read(values) for key, values in stated}

    def __len__(self) -> int:
        return len(self.names)

    @property
    def ends(self) -> np.ndarray:
        """For each trajectory, for how many states its given channels are known.

        One that never changes, such as a map of the ground, is known for ever.
        """
        ends = np.full(len(self), np.inf)
        for number in self.given:
            before, after = (
                rows[:, number :: self.data.channels[0]] for rows in (self.data.f, self.data.u)
            )
            if number in self._forcings:
                ends = np.minimum(ends, self._forcings[number].shape[1])
            elif (before != after).any():
                ends = np.minimum(ends, self.lengths)
        return ends

    def states(self, time: int | np.ndarray) -> np.ndarray:
        """A row for each trajectory. One that has ended repeats its last state."""
        is_start = np.minimum(time, self.lengths - 1) == 0
        states = self.data.u[self._pairs(time)]
        states[is_start] = self.data.f[self._first[is_start]]
        for number, values in self._forcings.items():
            times = np.minimum(time, values.shape[1] - 1)
            states[:, number :: self.data.channels[0]] = values[np.arange(len(self)), times]
        return states

    def only(self, names: Sequence[int] | np.ndarray) -> "Trajectories":
        some = Trajectories(
            self.data.subset(np.isin(np.asarray(self.data.trajectory), names)), self.given
        )
        some._forcings = {
            n: values[np.isin(self.names, names)] for n, values in self._forcings.items()
        }
        return some

    def first(self, count: int) -> "Trajectories":
        return self.only(self.names[:count])

    def start(self, history: int = 1) -> Dataset:
        """Each one's first inputs. With a history, `f` is (trajectories, times, values)."""
        if self.lengths.min() <= history:
            raise InputError(
                f"trajectory {self.names[self.lengths.argmin()]} has {self.lengths.min()} states, "
                f"which leaves none to predict from a history of {history}"
            )
        states = [self.states(time) for time in range(history)]
        return replace(
            self.pairs_at(history), f=np.stack(states, axis=1) if history > 1 else states[0]
        )

    def pairs_at(self, time: int) -> Dataset:
        """For each trajectory, the state before `time`, and the predicted channels of that one."""
        return self.only_predicted(self.data.subset(self._pairs(time)))

    def only_predicted(self, pairs: Dataset) -> Dataset:
        """The same pairs, without the given channels in u."""
        if not self.given:
            return pairs
        names = pairs.layout_u.names or tuple(pairs.layout_u.named_channels())
        layout = replace(
            pairs.layout_u,
            channels=len(self.predicted),
            names=tuple(names[n] for n in self.predicted),
        )
        mask = None if pairs.mask is None else self.predicted_part(pairs.mask)
        return replace(pairs, u=self.predicted_part(pairs.u), layout_u=layout, mask=mask)

    def predicted_part(self, rows: np.ndarray) -> np.ndarray:
        fields = rows.reshape(len(rows), self.data.layout_f.grid.size, self.data.channels[0])
        return fields[..., self.predicted].reshape(len(rows), -1)

    def _pairs(self, time: int | np.ndarray) -> np.ndarray:
        """The number of the pair that ends in each trajectory's state at `time`."""
        return self._first + np.clip(time, 1, self.lengths - 1) - 1

    def _channels(self, key: int | str) -> list[int]:
        """The numbers that a key means. The components of a vector share one name."""
        named = self.data.layout_u.named_channels()
        if key in named:
            return named[str(key)]
        if key not in range(self.data.layout_u.channels):
            raise InputError(f"given: {unknown('channel', key, [*named])}, or their numbers from 0")
        return [int(key)]

    def _one_channel(self, key: int | str) -> int:
        numbers = self._channels(key)
        if len(numbers) > 1:
            raise InputError(f"{key!r} has {len(numbers)} channels: give their values by number")
        return numbers[0]

    def _read(self, values: Any) -> np.ndarray:
        """One channel at all times, from the data's axes to (trajectories, times, points)."""
        layout, array = self.data.layout_f, real_array(values, "a given channel")
        axes = [axis for axis in layout.axes if axis != "channel"]
        one = replace(layout, channels=1, axes=tuple(axes), names=())
        if array.ndim == len(axes) - 1 and len(self) == 1:
            array = np.expand_dims(array, axes.index("sample"))
        has_time = "time" in axes and array.ndim == len(axes)
        times = np.moveaxis(array, axes.index("time"), 0) if has_time else np.empty(0)
        if len(times) < self.lengths.max() or not one.fits(times[0], len(self)):
            raise InputError(
                f"a given channel needs the axes ({', '.join(axes)}), for all {len(self)} "
                f"trajectories and from their first state on, not shape {array.shape}"
            )
        return np.stack([one.rows(each, len(self)) for each in times], axis=1)
