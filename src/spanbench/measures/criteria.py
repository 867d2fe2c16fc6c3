"""What a user asks of a model: a tolerance for each channel and quantity, and further metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.measures.errors import TOLERANCE
from spanbench.measures.metrics import check_metrics
from spanbench.measures.quantities import Quantity, check_quantity
from spanbench.words import listed, percent, unknown

Limits = float | Mapping[str, float]  # one for all, or by the name of a channel or quantity


@dataclass(frozen=True, eq=False)
class Criteria:
    """An answer passes if each channel and quantity is within its tolerance, or within its atol."""

    tolerances: dict[str, float]  # relative, for every channel and then every quantity
    atols: dict[str, float] = field(default_factory=dict)  # in their own units, for some
    quantities: dict[str, Quantity] = field(default_factory=dict)
    metrics: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        template: Dataset,
        tolerance: Limits = TOLERANCE,
        atol: Limits | None = None,
        quantities: Mapping[str, Quantity] | None = None,
        metrics: Sequence[str] | None = None,
    ) -> "Criteria":
        """Checks a user's arguments against the channels and parameters of `template`."""
        if not isinstance(quantities, Mapping | None):
            raise InputError('quantities takes functions by name, as in {"peak": np.max}')
        channels, quantities = list(template.layout_u.named_channels()), dict(quantities or {})
        for name, quantity in quantities.items():
            if name in channels:
                raise InputError(f"a quantity may not be called {name}, which names a channel")
            check_quantity(name, quantity, template)
        names = [*channels, *quantities]
        tolerances = dict.fromkeys(names, TOLERANCE) | limits_by_name(
            "tolerance", tolerance, names, most=1
        )
        atols = {} if atol is None else limits_by_name("atol", atol, names)
        return cls(tolerances, atols, quantities, check_metrics(metrics, template))

    @property
    def channels(self) -> list[str]:
        return [name for name in self.tolerances if name not in self.quantities]

    @property
    def strictest(self) -> float:
        """The lowest tolerance, against which a solver's own error is held."""
        return min(self.tolerances.values())

    def described(self) -> str:
        """Such as "10%", or "2% for u and 1% or 0.5 for peak"."""
        if not self.atols and len(set(self.tolerances.values())) == 1:
            return percent(self.strictest)
        each = []
        for name, tolerance in self.tolerances.items():
            absolute = f" or {self.atols[name]:g}" if name in self.atols else ""
            each.append(f"{percent(tolerance)}{absolute} for {name}")
        return listed(each)


def limits_by_name(
    argument: str, given: Limits, names: list[str], most: float = np.inf
) -> dict[str, float]:
    """The value of `tolerance` or `atol` for each name that it applies to. It is under `most`."""
    limits = dict(given) if isinstance(given, Mapping) else dict.fromkeys(names, given)
    for name, limit in limits.items():
        if name not in names:
            raise InputError(f"{argument}: {unknown('channel or quantity', name, names)}")
        if not (isinstance(limit, Real) and 0 < float(limit) < most):
            what = "a relative error between 0 and 1" if most == 1 else "a positive number"
            raise InputError(f"{argument} must be {what}, not {limit!r}")
    return {name: float(limit) for name, limit in limits.items()}
