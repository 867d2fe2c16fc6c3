"""Two design problems with closed forms, and four kinds of scikit-learn surrogate for them."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import spanbench

X = np.linspace(0, 1, 33)
warnings.simplefilter("ignore", ConvergenceWarning)


def fin(designs: np.ndarray) -> np.ndarray:
    """The rise in temperature along a cooling fin that is heated at its base."""
    k, h, thickness, power = designs.T[..., None]
    m = 0.05 * np.sqrt(2 * h / (k * thickness))
    return power * 0.05 / (k * thickness * m) * np.cosh(m * (1 - X)) / np.sinh(m)


def beam(designs: np.ndarray) -> np.ndarray:
    """A steel cantilever's deflection at its tip, its largest stress, and its lowest frequency."""
    length, width, height, load, modulus = designs.T
    inertia, mass = width * height**3 / 12, 7850 * width * height
    deflection = load * length**3 / (3 * modulus * inertia)
    frequency = 0.56 * np.sqrt(modulus * inertia / (mass * length**4))
    return np.column_stack([deflection, load * length * height / (2 * inertia), frequency])


@dataclass(frozen=True)
class Problem:
    formula: Callable[[np.ndarray], np.ndarray]
    box: dict[str, tuple[float, float]]
    outputs: tuple[str, ...] = ()  # their names, unless the output is a field

    def designs(self, count: int, rng: np.random.Generator) -> np.ndarray:
        low, high = np.transpose(list(self.box.values()))
        return rng.uniform(low, high, (count, len(self.box)))

    def solve(self, design: np.ndarray) -> np.ndarray:
        return self.formula(design[None])[0]

    def loaded(self, designs: np.ndarray) -> Any:
        parameters, u = dict(zip(self.box, designs.T, strict=True)), self.formula(designs)
        if self.outputs:
            named = dict(zip(self.outputs, u.T, strict=True))
            return spanbench.load(parameters=parameters, u=named)
        return spanbench.load(parameters=parameters, u=u, axes="sample,x", x_u=X)

    def errors(self, model: Any, designs: np.ndarray) -> np.ndarray:
        """For each design, the relative error of the field, or of the worst output."""
        u = self.formula(designs)
        miss = model.predict(designs) - u
        if self.outputs:
            return np.abs(miss / u).max(axis=1)
        return np.sqrt(np.trapezoid(miss**2, X) / np.trapezoid(u**2, X))

    def fitted(self, kind: str, designs: np.ndarray, seed: int) -> Any:
        steps = {
            "Gaussian process": [
                GaussianProcessRegressor(
                    kernels.Matern(np.full(len(self.box), 3.0), nu=2.5), alpha=1e-8
                )
            ],
            "cubic": [PolynomialFeatures(3), Ridge(1e-3)],
            "MLP": [
                MLPRegressor(
                    hidden_layer_sizes=(24, 24),
                    activation="tanh",
                    solver="lbfgs",
                    max_iter=400,
                    random_state=seed,
                )
            ],
            "extra trees": [ExtraTreesRegressor(40, random_state=seed)],
        }[kind]
        model = TransformedTargetRegressor(
            make_pipeline(StandardScaler(), *steps), transformer=StandardScaler()
        )
        return model.fit(designs, self.formula(designs))


KINDS = ("Gaussian process", "cubic", "MLP", "extra trees")
PROBLEMS = {
    "fin": Problem(
        fin, {"k": (40, 240), "h": (20, 100), "thickness": (1e-3, 4e-3), "power": (200, 600)}
    ),
    "beam": Problem(
        beam,
        {
            "length": (0.8, 1.4),
            "width": (0.03, 0.06),
            "height": (0.05, 0.09),
            "load": (500, 1500),
            "modulus": (1.9e11, 2.1e11),
        },
        ("deflection", "stress", "frequency"),
    ),
}
