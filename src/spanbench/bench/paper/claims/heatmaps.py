"""Claims about the cross-evaluation heatmaps."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from spanbench.bench.paper.claims.criteria import (
    FAMILIES,
    OPERATOR_MODELS,
    about_gaps,
    describe,
    floored,
    gaps_of,
    paper_table,
    pick,
)
from spanbench.bench.paper.claims.trials import Claim, Evidence, Outcome, for_each
from spanbench.bench.paper.row_errors import worst_errors
from spanbench.bench.reports.results import Missing
from spanbench.measures.blocks import FLOOR, LEARNED, best_rows, block_gaps, cells, own_errors

VERDICTS = ["generalizes", "has_boundary"]
TRIANGULAR = "each block generalizes and has a boundary"
LAW = "the law of the coefficients"


def triangular(
    model: str, experiment: str = "poisson", blocks: tuple[str, ...] = FAMILIES
) -> Callable[[Evidence], Outcome]:
    def test(results: Evidence) -> Outcome:
        gaps = gaps_of(results, model, experiment, blocks)
        inside, outside = gaps.subspace.max(), gaps.outside.min()
        number = f"smallest out-of-span gap {outside:z.1f} (needs 1 or more)"
        if 1 - inside < outside - 1 and inside > 0.5:
            number = f"largest subspace gap {inside:z.1f} (needs 1 or less)"
        return about_gaps(gaps[VERDICTS].all(axis=None), number, gaps)

    return test


def poly_transfer(results: Evidence) -> Outcome:
    waves = cells(paper_table(results, "linear")).query("test.str.match('sin|cos')")
    first, last = pick(waves.groupby("train").error.median(), ["poly1", "poly8"])
    measured = f"median {first:.1e} from poly1, {last:.1e} from poly8"
    return Outcome(first >= 10 * last, f"falls {first / last:.2g} times (needs 10)", measured)


def ood_gap(results: Evidence) -> Outcome:
    def test(model: str) -> Outcome:
        best = best_rows(paper_table(results, model))
        ratio = (best.mse / best.train_mse.clip(lower=FLOOR)).max()
        number = floored(f"largest ratio {ratio:.0e} (needs 1e8)", best.train_mse.min())
        return Outcome(ratio > 1e8, number, f"largest ratio {ratio:.0e}", extremity=ratio)

    return for_each(results, OPERATOR_MODELS, test, any_one=True)


def fem_row(results: Evidence) -> Outcome:
    def test(model: str) -> Outcome:
        worst = worst_errors(paper_table(results, model))
        fem, others = pick(worst, ["fem"]).item(), worst.drop("fem", errors="ignore")
        if others.empty and fem < LEARNED:
            raise Missing(f"{model} has no other row")
        limit = min([LEARNED, *others])
        number = f"worst error {fem:.1e} (needs under {limit:.2g})"
        rival = "".join(f" ({space}: {error:.1e})" for space, error in others.nsmallest(1).items())
        return Outcome(fem < limit, number, f"{fem:.1e}{rival}", extremity=fem)

    return for_each(results, OPERATOR_MODELS, test)


def deep_linear_mixed(results: Evidence) -> Outcome:
    gaps = gaps_of(results, "deep_linear")
    number = f"subspace gap {gaps.subspace['poly']:z.1f} on polynomials (needs over 1)"
    if not gaps.generalizes.iloc[1:].all():
        number = f"subspace gap {gaps.subspace.iloc[1:].max():z.1f} on waves (needs 1 or less)"
    return about_gaps(list(gaps.generalizes) == [False, True, True], number, gaps)


def dips(model: str, least: float) -> Callable[[Evidence], Outcome]:
    def test(results: Evidence) -> Outcome:
        gaps = gaps_of(results, model)
        number = f"smallest subspace gap {gaps.subspace.min():z.1f} (needs over {least})"
        return about_gaps(gaps.subspace.min() > least, number, gaps)

    return test


def fno_uneven(results: Evidence) -> Outcome:
    own = own_errors(paper_table(results, "fno"))
    extremes = f"{own.min():.0e} ({own.idxmin()}) to {own.max():.0e} ({own.idxmax()})"
    number = f"a factor of {own.max() / own.min():,.0f} (needs 1,000)"
    return Outcome(own.max() >= 1000 * own.min(), number, f"own errors from {extremes}")


def pi_floor(results: Evidence) -> Outcome:
    def test(model: str) -> Outcome:
        floor, own = (own_errors(paper_table(results, m)).median() for m in ("pi_deeponet", model))
        number = f"median own error {own:.0e} (needs under its {floor:.0e})"
        return Outcome(own <= floor, number, f"{own:.1e} against {floor:.1e}", extremity=own)

    paper_table(results, "pi_deeponet")  # without it there is nothing to compare with
    return for_each(results, [m for m in OPERATOR_MODELS if m != "pi_deeponet"], test)


def noise_floor(results: Evidence) -> Outcome:
    clean, noisy = (
        own_errors(paper_table(results, "linear", name)).median() for name in ("poisson", "noise")
    )
    blocks = triangular("linear", "noise", ("cos", "sin"))(results)
    rise = floored(f"own error up {noisy / clean:.0e} times (needs 1,000)", clean)
    return replace(
        blocks,
        holds=blocks.holds and noisy >= 1000 * clean,
        number=rise if blocks.holds else blocks.number,
        measured=f"median own error {noisy:.0e} from {clean:.0e}; {blocks.measured}",
    )


def precision(results: Evidence) -> Outcome:
    double, single = (gaps_of(results, "linear", name) for name in ("poisson", "float32"))
    changed = int((double[VERDICTS] != single[VERDICTS]).to_numpy().sum())
    number = f"{changed} of 6 block verdicts change (needs 0)"
    return Outcome(not changed, number, f"in float32, {describe(single)}")


def seeds_agree(results: Evidence) -> Outcome:
    def test(model: str) -> Outcome:
        seeds = paper_table(results, model).groupby("seed")
        found = pd.concat(block_gaps(rows, results.spans())[VERDICTS] for _, rows in seeds)
        if found.empty:
            raise Missing(f"{model} lacks results on two nested spaces")
        split = found.groupby(level=0).nunique().gt(1).any(axis=1)
        text = f"disagree on {', '.join(split.index[split])}" if split.any() else "agree"
        return Outcome(not split.any(), "", f"{len(seeds)} seeds {text}")

    ran = [model for model in OPERATOR_MODELS if model in results.models()]
    models = [model for model in ran if results.table(model).seed.nunique() >= 3]
    results.used.clear()
    if not models:
        raise Missing("no operator model has three seeds")
    outcome = for_each(results, models, test)
    split = outcome.measured.count("disagree")
    return replace(outcome, number=f"seeds disagree for {split} of: {', '.join(models)} (needs 0)")


CLAIMS = [
    Claim("poly_transfer", "4.3", "fig11", "Higher degrees lower the errors on sines and cosines.",
          "linear model: their median falls tenfold from poly1 to poly8", poly_transfer),
    Claim("linear_blocks", "4.3", "fig04", "The linear model has three triangular blocks.",
          TRIANGULAR, triangular("linear")),
    Claim("ood_gap", "1", "fig04", "Test error can exceed 1e8 times training error.",
          "some cell does", ood_gap),
    Claim("fem_row", "4.3", "by_row", "Training on fem is good everywhere.",
          "for each operator model, its worst error is the lowest of all rows, and under 0.1",
          fem_row, f"{LAW}, and weight decay", rows_can_show=("differs",)),
    Claim("deep_linear_mixed", "4.3", "fig04",
          "The deep linear model generalizes on sines and cosines, not on polynomials.",
          "the cos and sin blocks generalize, and the poly block does not", deep_linear_mixed, LAW),
    Claim("mlp_diagonal", "4.3", "fig04", "The MLP never generalizes, even to a subspace.",
          "it fits its own sets, and no block generalizes", dips("mlp", 1), LAW),
    Claim("deeponet_blocks", "4.3", "fig05", "The DeepONet has triangular blocks.",
          TRIANGULAR, triangular("deeponet")),
    Claim("fno_blocks", "4.3", "fig05", "The FNO has triangular blocks.",
          TRIANGULAR, triangular("fno")),
    Claim("pi_deeponet_blocks", "4.3", "fig06",
          "The physics-informed DeepONet has triangular blocks.",
          TRIANGULAR, triangular("pi_deeponet")),
    Claim("deeponet_dips", "4.3", "fig05", "The DeepONet's diagonal is lowest.",
          "all three subspace gaps above 0.1", dips("deeponet", 0.1), LAW),
    Claim("fno_uneven", "4.3", "fig05", "The FNO fits some spaces badly.",
          "own errors span a factor of 1,000", fno_uneven, rows_can_show=("holds",)),
    Claim("pi_floor", "4.3", "fig06", "The physics-informed model has the highest floor.",
          "highest median own error of the operator models", pi_floor),
    Claim("noise_floor", "4.3", "fig07", "Noise raises the floor and keeps the blocks.",
          "median own error up 1,000 times; cos and sin blocks triangular", noise_floor),
    Claim("biharmonic_blocks", "4.3", "fig08", "The biharmonic equation has the same blocks.",
          TRIANGULAR, triangular("linear", "biharmonic")),
    Claim("poisson2d_blocks", "4.3", "fig08", "In 2D the same holds along each axis.",
          TRIANGULAR, triangular("linear", "poisson2d", ("along x", "along y")), spaces=()),
    Claim("precision", "App. B", "precision", "float32 and float64 behave alike.",
          "the linear model's block verdicts agree", precision),
    Claim("seeds_agree", "App. C", "fig11", "All seeds show the same pattern.",
          "each seed gives the same block verdicts, for the models with 3 seeds", seeds_agree),
]  # fmt: skip
