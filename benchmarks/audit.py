"""Follow the audit's advice on linear problems, and compare what it then says with the truth.

Each run audits 200 noisy samples, solves the inputs that are suggested for the queries, and audits
again, until every query is covered. The true error is that of the audit's own matrix.

A second table does so for a map with a weak cubic term, which only the suggested inputs are large
enough to show. They are measured as they are, or at half their size four times, as the page allows.
"""

from itertools import product

import numpy as np
import pandas as pd

from spanbench.checks.audit.findings import audit_fields
from spanbench.data.datasets import Dataset

X = np.linspace(0, 1, 41)
POISSON = np.minimum.outer(X, X) * (1 - np.maximum.outer(X, X)) / 40
OPERATORS = {"poisson": POISSON, "integral": np.tri(41).T / 40, "shift": np.eye(41, k=3)}
MOST_ROUNDS, TOLERANCE = 5, 0.1


def sines(modes: range | list[int]) -> np.ndarray:
    return np.sin(np.pi * np.outer(modes, X))


def follow(
    operator: str,
    noise: float,
    offset: float,
    modes: int,
    seed: int,
    bend: float = 0,
    parts: int = 1,
) -> dict[str, object]:
    """`noise` is relative to the spread of u. The inputs have `modes` sines, ever weaker.

    The operator acts on f + bend f³. Each suggestion is divided by `parts`, and repeated to match.
    """
    rng, matrix = np.random.default_rng(seed), OPERATORS[operator]
    f = rng.uniform(-1, 1, (200, modes)) / np.arange(1, modes + 1) @ sines(range(1, modes + 1))
    queries = np.vstack([sines([2, 9, 12]), rng.normal(size=(3, 14)) @ sines(range(1, 15)) / 3])
    spread = np.std(f @ matrix)

    def exact(inputs: np.ndarray) -> np.ndarray:
        return (inputs + bend * inputs**3) @ matrix + offset * spread

    def solved(inputs: np.ndarray) -> np.ndarray:
        return exact(inputs) + spread * noise * rng.normal(size=inputs.shape)

    u, truth = solved(f), exact(queries)
    ratios, covered_errors = [], []
    for rounds in range(MOST_ROUNDS + 1):  # noqa: B007
        data = Dataset.of(f, u, X, X)
        found = audit_fields(data, data.with_inputs(queries))
        assert found.queries
        table, misses = found.queries.table, found.fit.units.predict(found.fit.map, queries) - truth
        errors = np.sqrt(misses**2 @ data.weights / (truth**2 @ data.weights))
        if found.fit.is_linear:
            covered_errors += list(errors[table.covered])
            if noise:
                ratios += list((errors / table.expected_error)[table.covered])
        more = found.suggestions.inputs.f[: found.suggestions.for_queries]
        more = np.tile(more / parts, (parts**2, 1))
        if not len(more) or not found.fit.is_linear:
            break
        f, u = np.vstack([f, more]), np.vstack([u, solved(more)])
    return {
        "operator": operator,
        "noise": noise,
        "bend": bend,
        "parts": parts,
        "covered": bool(found.fit.is_linear and table.covered.all()),
        "rounds": rounds,
        "solves": len(f) - 200,
        "false comfort": sum(error > TOLERANCE for error in covered_errors),
        "worst error": max(covered_errors, default=np.nan),
        "true over expected": max(ratios, default=np.nan),
    }


if __name__ == "__main__":
    linear = product(OPERATORS, [0, 0.001, 0.01, 0.05], [0, 1], [3, 20], range(3))
    bent = product(["poisson"], [0.01], [0], [3], range(20), [1e-4, 2e-4, 5e-4, 2e-3], [1, 2])
    totals = {"covered": "mean", "rounds": "max", "solves": "median", "false comfort": "sum"}
    totals |= {"worst error": "max", "true over expected": "max"}
    for cases, groups in ((linear, ["operator", "noise"]), (bent, ["bend", "parts"])):
        runs = pd.DataFrame([follow(*case) for case in cases])
        print(runs.groupby(groups).agg(totals).to_string(float_format="{:.3g}".format))
