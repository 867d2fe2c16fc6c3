"""What is said and drawn of an audited design table."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from spanbench.checks.audit.designs import DesignFindings
from spanbench.checks.audit.queries import INVALID
from spanbench.data.datasets import Dataset
from spanbench.pages.audit import advice
from spanbench.pages.audit.advice import Answer
from spanbench.pages.audit.section import Section
from spanbench.pages.style import COLOURS, new_figure
from spanbench.pages.tables import Column, Table
from spanbench.words import counted, listed, percent

_DRAWN_PAIRS = 6
_DRAWN_DESIGNS = 2000
_SHOWN_DESIGNS = 20


def section_of_designs(found: DesignFindings) -> Section:
    about = [_coverage(found), *([_outputs(found)] if len(found.outputs) else [])]
    verdict, findings = about, []
    if found.queries:  # that the guard accepts a query is no comfort if its output is unpredictable
        shown = len(about) - bool(found.hardly_determined)
        verdict, findings = [advice.guard_verdict(found.queries), *about[shown:]], about[:shown]
    return Section(
        found=found,
        verdict=verdict,
        next_step=_next_step(found),
        findings=findings,
        facts={"held out": found.held_out} if len(found.outputs) else {},
        tables=[_parameter_table(found), *([_output_table(found)] if len(found.outputs) else [])],
        suggested_table=_design_table(found.suggestions.inputs),
        draw_evidence=lambda: _pairs_of_parameters(found),
        caption="The designs, seen along two parameters at a time. The pairs that move together "
        "most come first. Queries that are far outside the range are drawn at the edge.",
    )


def _next_step(found: DesignFindings) -> Answer:
    queries, has_too_few = found.queries, bool(found.hardly_determined)
    head, reason = advice.next_inputs(found.suggestions, queries, has_too_few)
    if found.suggestions.for_queries:
        reason += " If one cannot be run, state your limits as --within NAME=LOW:HIGH."
    if queries and (invalid := np.sum(queries.table.verdict == INVALID)):
        mend = f"Correct or drop {counted(invalid, 'query', 'queries')}, marked as invalid below."
        if found.suggestions.for_queries:
            return head, f"{reason} {mend}"
        return mend, "The audit suggests only valid designs, so no new run will cover those."
    return head, reason


def _coverage(found: DesignFindings) -> Answer:
    reasons = []
    if fixed := [each["name"] for each in found.parameters if each["distinct"] == 1]:
        reasons.append(f"They never vary {listed(fixed)}, so no model can learn what that does.")
    for tie in found.designs.ties:
        reasons.append(f"In all of them, {tie.name} follows from {listed(tie.factors)}.")
    reasons.append("Do not trust a model outside those ranges, or where the designs leave a hole.")
    head = f"The {found.count:,} designs fill about {found.filled:.0%} of the box of their ranges."
    return head, " ".join(reasons)


def _outputs(found: DesignFindings) -> Answer:
    misses = found.outputs.set_index("name")[["linear_miss", "smooth_miss"]].min(axis=1)
    others = ", and no other output by more" if len(misses) > 1 else ""
    reason = (
        f"On held-out designs, the better of two fits misses {misses.idxmax()} by "
        f"{percent(misses.max())} of its spread{others}."
    )
    if poor := found.hardly_determined:
        return f"Simple fits can hardly predict {listed(poor)} from these designs.", (
            f"{reason} The designs may be too few, the runs noisy, or a parameter missing."
        )
    return "Simple fits can predict every output from these designs.", reason


def _parameter_table(found: DesignFindings) -> Table:
    rows = []
    for each in found.parameters:
        is_category = "categories" in each
        covers = listed(each["categories"]) if is_category else _range(each["low"], each["high"])
        gap = _range(each["gap_low"], each["gap_high"]) if "gap" in each else None
        rows.append({**each, "covers": covers, "gap": gap})
    columns = [Column("name", heading="Parameter"), Column("covers", heading="Covers")]
    columns += [Column("distinct", ",", "Distinct values"), Column("gap", heading="Widest gap")]
    return Table(pd.DataFrame(rows), columns, "What the designs cover")


def _output_table(found: DesignFindings) -> Table:
    rows = found.outputs.assign(
        range=list(map(_range, found.outputs.low, found.outputs.high)),
        linear=found.outputs.linear_miss.map(percent),
        smooth=found.outputs.smooth_miss.map(percent),
        is_marked=found.outputs.name.isin(found.hardly_determined),
    )
    columns = [Column("name", heading="Output"), Column("range", heading="Range")]
    columns += [Column("linear", "s", "Linear fit"), Column("smooth", "s", "Smooth fit")]
    return Table(rows, columns, "Misses on held-out designs, over those of predicting the mean")


def _design_table(designs: Dataset) -> Table:
    shown = designs.subset(slice(_SHOWN_DESIGNS))
    rows = pd.DataFrame({f"column {n}": each for n, each in enumerate(shown.parameters.values())})
    columns = [
        Column(key, "s" if each.dtype.kind == "U" else "g", name)
        for key, (name, each) in zip(rows, shown.parameters.items(), strict=True)
    ]
    caption = f"The first {shown.count} of {designs.count:,}" if shown.count < designs.count else ""
    numbered = rows.assign(number=range(1, shown.count + 1))
    return Table(numbered, [Column("number", heading="Design"), *columns], caption)


def _range(low: float, high: float) -> str:
    return f"only {low:.5g}" if low == high else f"{low:.5g} to {high:.5g}"


def _pairs_of_parameters(found: DesignFindings) -> dict[str, Figure]:
    """With one parameter that varies, it is drawn against itself."""
    data = found.designs.train
    names = [name for name, each in found.designs.numbers.items() if len(each.values) > 1]
    ranks = pd.DataFrame({name: data.parameters[name] for name in names}).corr("spearman").abs()
    pairs = [(a, b) for place, a in enumerate(names) for b in names[place + 1 :]]
    pairs = sorted(pairs, key=lambda pair: -ranks.loc[pair]) or [(name, name) for name in names]
    return {f"{b} against {a}": _scatter(found, a, b) for a, b in pairs[:_DRAWN_PAIRS]}


def _scatter(found: DesignFindings, *names: str) -> Figure:
    figure, data = new_figure(3.2, 2.9), found.designs.train
    axes, parameters = figure.subplots(), [found.designs.numbers[name] for name in names]
    sets = {"designs": (data.subset(slice(None, None, 1 + data.count // _DRAWN_DESIGNS)), ".", 7)}
    if found.asked and found.queries:
        is_doubtful = found.queries.table.doubtful.to_numpy()
        sets["accepted"] = found.asked.subset(~is_doubtful), "+", 2
        sets["refused"] = found.asked.subset(is_doubtful), "x", 1
    sets["suggested"] = found.suggestions.inputs, "o", 0
    for label, (designs, marker, colour) in sets.items():
        points = [
            designs.parameters[p.name].clip(*p.from_unit(np.array([-0.5, 1.5]))) for p in parameters
        ]
        if designs.count:
            axes.plot(
                *points,
                marker,
                color=COLOURS[colour],
                ms=5,
                label=label,
                mfc=None if marker == "." else "none",
            )
    scales = ["log" if each.is_logarithmic else "linear" for each in parameters]
    axes.set(xscale=scales[0], yscale=scales[1])
    units = data.meta.get("units", {})
    for axis, each in zip((axes.xaxis, axes.yaxis), parameters, strict=True):
        title = each.name + (f" ({units[each.name]})" if each.name in units else "")
        # A dollar sign in a user's name would start a formula.
        axis.set_label_text(textwrap.fill(title, 32, max_lines=2).replace("$", r"\$"))
        axis.set_major_locator(MaxNLocator(4, integer=each.is_whole))
        if each.is_logarithmic:
            steps = (1, 3) if each.high < 300 * each.low else (1,)
            axis.set_major_locator(LogLocator(subs=steps, numticks=5))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_locator(NullLocator())
    figure.legend(loc="outside upper center", ncols=4, columnspacing=0.6, handletextpad=0)
    return figure
