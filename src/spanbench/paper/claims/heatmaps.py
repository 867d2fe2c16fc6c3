"""Claims about the cross-evaluation heatmaps."""

from collections.abc import Callable

import pandas as pd

from spanbench.benchmark.blocks import FLOOR, LEARNED, best_rows, block_gaps, cells, own_errors
from spanbench.benchmark.results import Missing, Results
from spanbench.paper.claims.criteria import (
    FAMILIES,
    OPERATOR_MODELS,
    Claim,
    Outcome,
    describe,
    for_each,
    gaps_of,
    paper_table,
    pick,
)

VERDICTS = ["generalizes", "has_boundary"]
TRIANGULAR = "each block generalizes and has a boundary"
LAW = "the law of the coefficients"


def triangular(
    model: str, experiment: str = "poisson", blocks: tuple[str, ...] = FAMILIES
) -> Callable[[Results], Outcome]:
    def test(results: Results) -> Outcome:
        gaps = gaps_of(results, model, experiment, blocks)
        return bool(gaps[VERDICTS].all(axis=None)), describe(gaps)

    return test


def poly_transfer(results: Results) -> Outcome:
    waves = cells(paper_table(results, "linear")).query("test.str.match('sin|cos')")
    first, last = pick(waves.groupby("train").error.median(), ["poly1", "poly8"])
    return first >= 10 * last, f"median {first:.1e} from poly1, {last:.1e} from poly8"


def ood_gap(results: Results) -> Outcome:
    ratios = {}
    for model in (name for name in OPERATOR_MODELS if name in results.models()):
        best = best_rows(results.table(model)).dropna(subset="mse")
        if len(best):
            ratios[model] = (best.mse / best.train_mse.clip(lower=FLOOR)).max()
    if not ratios:
        raise Missing("no operator model has a result")
    largest = ", ".join(f"{model} {ratio:.0e}" for model, ratio in ratios.items())
    return max(ratios.values()) > 1e8, f"largest ratios: {largest}"


def fem_row(results: Results) -> Outcome:
    def test(model: str) -> Outcome:
        worst = cells(paper_table(results, model)).groupby("train").error.max().dropna()
        fem, others = pick(worst, ["fem"]).item(), worst.drop("fem", errors="ignore")
        if others.empty:
            raise Missing(f"{model} has no other row")
        return fem < others.min(), f"{fem:.1e} ({others.idxmin()}: {others.min():.1e})"

    return for_each(OPERATOR_MODELS, test)


def deep_linear_mixed(results: Results) -> Outcome:
    gaps = gaps_of(results, "deep_linear")
    return list(gaps.generalizes) == [False, True, True], describe(gaps)


def mlp_diagonal(results: Results) -> Outcome:
    gaps = gaps_of(results, "mlp")
    return bool(((gaps.own < LEARNED) & ~gaps.generalizes).all()), describe(gaps)


def deeponet_dips(results: Results) -> Outcome:
    gaps = gaps_of(results, "deeponet")
    return bool((gaps.subspace > 0.1).all()), describe(gaps)


def fno_uneven(results: Results) -> Outcome:
    own = own_errors(paper_table(results, "fno"))
    extremes = f"{own.min():.0e} ({own.idxmin()}) to {own.max():.0e} ({own.idxmax()})"
    return own.max() >= 1000 * own.min(), f"own errors from {extremes}"


def pi_floor(results: Results) -> Outcome:
    floor = own_errors(paper_table(results, "pi_deeponet")).median()

    def test(model: str) -> Outcome:
        own = own_errors(paper_table(results, model)).median()
        return own <= floor, f"{own:.1e}"

    return for_each(OPERATOR_MODELS, test)


def noise_floor(results: Results) -> Outcome:
    clean, noisy = (
        own_errors(paper_table(results, "linear", name)).median() for name in ("poisson", "noise")
    )
    kept, gaps = triangular("linear", "noise", ("cos", "sin"))(results)
    return kept and noisy >= 1000 * clean, f"median own error {noisy:.0e} from {clean:.0e}; {gaps}"


def precision(results: Results) -> Outcome:
    double, single = (gaps_of(results, "linear", name) for name in ("poisson", "float32"))
    return double[VERDICTS].equals(single[VERDICTS]), f"in float32, {describe(single)}"


def seeds_agree(results: Results) -> Outcome:
    def test(model: str) -> Outcome:
        seeds = paper_table(results, model).groupby("seed")
        if len(seeds) < 3:
            raise Missing(f"{model} needs 3 seeds and has {len(seeds)}")
        found = pd.concat(block_gaps(rows, results.spans())[VERDICTS] for _, rows in seeds)
        if found.empty:
            raise Missing(f"{model} lacks results on two nested spaces")
        split = found.groupby(level=0).nunique().gt(1).any(axis=1)
        text = f"disagree on {', '.join(split.index[split])}" if split.any() else "agree"
        return not split.any(), f"{len(seeds)} seeds {text}"

    return for_each(OPERATOR_MODELS, test)


CLAIMS = [
    Claim("poly_transfer", "4.3", "Higher degrees lower the errors on sines and cosines.",
          "linear model: their median falls tenfold from poly1 to poly8", poly_transfer),
    Claim("linear_blocks", "4.3", "The linear model has three triangular blocks.",
          TRIANGULAR, triangular("linear")),
    Claim("ood_gap", "1", "Test error can exceed 1e8 times training error.",
          "some cell does", ood_gap),
    Claim("fem_row", "4.3", "Training on fem is good everywhere.",
          "lowest worst-case error of all rows, for each operator model", fem_row),
    Claim("deep_linear_mixed", "4.3",
          "The deep linear model generalizes on sines and cosines, not on polynomials.",
          "the cos and sin blocks generalize, and the poly block does not", deep_linear_mixed),
    Claim("mlp_diagonal", "4.3", "The MLP never generalizes, even to a subspace.",
          "it fits its own sets, and no block generalizes", mlp_diagonal, LAW),
    Claim("deeponet_blocks", "4.3", "The DeepONet has triangular blocks.",
          TRIANGULAR, triangular("deeponet")),
    Claim("fno_blocks", "4.3", "The FNO has triangular blocks.", TRIANGULAR, triangular("fno")),
    Claim("pi_deeponet_blocks", "4.3", "The physics-informed DeepONet has triangular blocks.",
          TRIANGULAR, triangular("pi_deeponet")),
    Claim("deeponet_dips", "4.3", "The DeepONet's diagonal is lowest.",
          "all three subspace gaps above 0.1", deeponet_dips, LAW),
    Claim("fno_uneven", "4.3", "The FNO fits some spaces badly.",
          "own errors span a factor of 1,000", fno_uneven),
    Claim("pi_floor", "4.3", "The physics-informed model has the highest floor.",
          "highest median own error of the operator models", pi_floor),
    Claim("noise_floor", "4.3", "Noise raises the floor and keeps the blocks.",
          "median own error up 1,000 times; cos and sin blocks triangular", noise_floor),
    Claim("biharmonic_blocks", "4.3", "The biharmonic equation has the same blocks.",
          TRIANGULAR, triangular("linear", "biharmonic")),
    Claim("poisson2d_blocks", "4.3", "In 2D the same holds along each axis.",
          TRIANGULAR, triangular("linear", "poisson2d", ("along x", "along y"))),
    Claim("precision", "App. B", "float32 and float64 behave alike.",
          "the linear model's block verdicts agree", precision),
    Claim("seeds_agree", "App. C", "All seeds show the same pattern.",
          "each seed gives the same block verdicts; needs 3 seeds", seeds_agree),
]  # fmt: skip
