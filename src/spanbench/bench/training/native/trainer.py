"""One run's weights, moments and data as the C holds them, and the calls into train.c."""

import ctypes
import weakref
from ctypes import c_double, c_float, c_int, c_int64, c_size_t, c_void_p

import numpy as np

from spanbench.bench.models.native_form import PADDING, Arrays, NativeForm
from spanbench.bench.models.schedule import BETAS, EPSILON


class Layout:
    """Moves values between a module's parameters and the one flat array of the C."""

    def __init__(self, form: NativeForm, weights: Arrays) -> None:
        """Arranging the entries' numbers, in place of their values, shows where each one goes."""
        self.shapes = {name: weight.shape for name, weight in weights.items()}
        self.count = sum(weight.size for weight in weights.values())
        numbers = np.arange(1, self.count + 1, dtype=np.min_scalar_type(self.count + 1))
        numbers = _joined(form.arrange(self._split(numbers)))
        self.size = len(numbers)
        self.places = numbers > 0  # the rest is padding
        self.entries = numbers[self.places] - 1

    def pack(self, arrays: Arrays, flat: np.ndarray) -> None:
        flat[self.places] = _joined([arrays[name] for name in self.shapes])[self.entries]

    def unpack(self, flat: np.ndarray, left_out: Arrays | None = None) -> Arrays:
        """Entries that the C does not have come from `left_out`, or are zero."""
        values = _joined([*left_out.values()]) if left_out else np.zeros(self.count, flat.dtype)
        values[self.entries] = flat[self.places]
        return self._split(values)

    def _split(self, values: np.ndarray) -> Arrays:
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in self.shapes.values()])
        parts = zip(self.shapes.items(), np.split(values, ends[:-1]), strict=True)
        return {name: part.reshape(shape) for (name, shape), part in parts}


class Trainer:
    def __init__(
        self,
        library: ctypes.CDLL,
        form: NativeForm,
        weights: Arrays,
        pairs: tuple[np.ndarray, np.ndarray],
        batch: int,
    ) -> None:
        self.library, self.batch = _declared(library), batch
        self.layout = Layout(form, weights)
        self.f, self.u = (np.ascontiguousarray(array, dtype=np.float32) for array in pairs)
        self.constants = _joined([np.empty(0), *form.constants]).astype(np.float32)
        self.weights, self.gradient, self.means, self.squares = (
            _aligned_zeros(self.layout.size) for _ in range(4)
        )
        self.layout.pack(weights, self.weights)
        self.handle = library.open_trainer(
            ctypes.byref(ctypes.c_char.in_dll(library, form.name)),
            np.array(form.sizes, dtype=np.intc),
            self.constants,
            self.weights,
            self.gradient,
            batch,
            self.f.shape[1],
            self.u.shape[1],
        )
        if not self.handle:
            raise MemoryError(f"no room for the activations of {form.name}")
        weakref.finalize(self, library.close_trainer, self.handle)
        taken = library.weight_count(self.handle), library.constant_count(self.handle)
        if taken != (self.layout.size, self.constants.size):
            raise RuntimeError(f"{form.name}.c and its native form disagree on the layout")

    def differentiate(self, rows: np.ndarray) -> tuple[float, Arrays]:
        """The loss on one batch, and its gradient by parameter."""
        loss = self.library.differentiate(self.handle, self.f, self.u, self._checked(rows, 1))
        return loss, self.layout.unpack(self.gradient)

    def train(self, done: int, rates: np.ndarray, rows: np.ndarray, weight_decay: float) -> float:
        """After `done` steps, take one for each rate and batch. Returns their mean loss."""
        losses = self.library.train(
            self.handle,
            self.f,
            self.u,
            self._checked(rows, len(rates)),
            self.means,
            self.squares,
            np.array([*BETAS, EPSILON, weight_decay]),
            np.ascontiguousarray(rates, dtype=np.float64),
            len(rates),
            done,
        )
        return losses / len(rates)

    def _checked(self, rows: np.ndarray, steps: int) -> np.ndarray:
        """C would read past the data without a word."""
        if rows.size != steps * self.batch or rows.min() < 0 or rows.max() >= len(self.f):
            raise IndexError(f"need {steps} x {self.batch} sample numbers under {len(self.f)}")
        return np.ascontiguousarray(rows, dtype=np.int64)


def _declared(library: ctypes.CDLL) -> ctypes.CDLL:
    """With the signatures of train.c, so that ctypes checks each argument."""
    floats, doubles, ints, rows = (
        np.ctypeslib.ndpointer(dtype, flags="C")
        for dtype in (np.float32, np.float64, np.intc, np.int64)
    )
    batches = [c_void_p, floats, floats, rows]
    signatures = {
        "open_trainer": (c_void_p, [c_void_p, ints, floats, floats, floats, c_int, c_int, c_int]),
        "close_trainer": (None, [c_void_p]),
        "weight_count": (c_size_t, [c_void_p]),
        "constant_count": (c_size_t, [c_void_p]),
        "differentiate": (c_float, batches),
        "train": (c_double, [*batches, floats, floats, doubles, doubles, c_int, c_int64]),
    }
    for name, (result, arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([array.ravel() for array in arrays])


def _aligned_zeros(size: int) -> np.ndarray:
    """Starts on a cache line, so that no vector lies across two."""
    spare = np.zeros(size + PADDING, dtype=np.float32)
    first = -spare.ctypes.data // spare.itemsize % PADDING
    return spare[first : first + size]
