"""What an audit prints."""

from spanbench.checks.audit.findings import Findings
from spanbench.pages.audit import answers, comparison

PRINTED_QUERIES = 5


def summary(name: str, found: Findings) -> str:
    n_f, n_u = found.layout_f.size, found.layout_u.size
    cover, trial = found.cover, found.trial
    floor = f"noise of {cover.noise:.1e}" if cover.noise else "rounding"
    kind = f"affine; {trial.linear_error:.1e} if linear" if trial.affine else "linear"
    head = f"{name}: {found.count:,} samples, f on {n_f} points, u on {n_u}"
    if trial.held_out.channels != (1, 1):
        head = f"{name}: {found.count:,} samples, with {n_f} input values and {n_u} output values"
    lines = [
        head,
        *map(" ".join, answers.headlines(found)),
        *_query_lines(found),
        *(f"warning: {cause}. {advice}" for cause, advice in answers.warnings(found)),
        *found.read,
        f"rank {cover.rank} of {n_f} (threshold {cover.threshold:.1e}, above {floor})",
        f"held-out error {trial.error:.1e} ({kind}), on {trial.which}",
        answers.operator(found),
    ]
    return "\n  ".join(lines)


def side_by_side(audits: dict[str, Findings]) -> str:
    return comparison.overview(audits).text() + " ".join(comparison.best_file(audits))


def _query_lines(found: Findings) -> list[str]:
    queries, lines = found.queries, []
    if queries is None:
        return []
    for number in queries.order[:PRINTED_QUERIES]:
        line = f"query {queries.names[number]!r}: {queries.verdict(number)}, "
        line += f"novelty {queries.verdicts.novelty[number]:.3g}"
        if found.is_linear:
            line += f"; trust {1 - queries.outside[number]:.4f} (direction only)"
        lines.append("; ".join(filter(None, [line, queries.reason(number)])))
    if len(queries.names) > PRINTED_QUERIES:
        lines.append(f"{len(queries.names) - PRINTED_QUERIES:,} more queries are in audit.json")
    return lines + [f"note: {note}" for note in queries.verdicts.notes]
