"""How far off the fitted linear map is likely to be on a query. docs/audit.md has the formula."""

from dataclasses import dataclass

import numpy as np

from spanbench.checks.audit.bends import TINY, shifts_by_bends
from spanbench.checks.audit.diagnose import UNSEEN_GAIN
from spanbench.checks.audit.linearity import UNCHECKED, LinearFit
from spanbench.data.datasets import Dataset
from spanbench.data.samples import triangle
from spanbench.span.coverage import Span

_LARGE = 3  # times the median input, as the suggestions of an earlier audit may be
_SMALLEST_ANSWER = 1e-9  # of the largest that an input of its size gives. Less is rounding.


@dataclass(frozen=True, eq=False)
class Doubts:
    """Why the map may be off on each query. Each array is (queries, named channels) of norms."""

    noise: np.ndarray  # from the noise in the samples that determine its directions
    unseen: np.ndarray  # from the part of it that no sample has
    bend: np.ndarray  # from a map that bends at the size of the samples that are like it
    misfit: np.ndarray  # from a nonlinearity as large as the samples allow, at their own size
    growth: np.ndarray  # the factor on `misfit` for a query that is larger than the samples
    answer: np.ndarray  # the size of the true answer, as far as that is known

    @property
    def errors(self) -> np.ndarray:
        """Each query's expected relative error, in its worst channel."""
        parts = (self.noise, self.unseen, self.bend, self.misfit * self.growth)
        total = np.sqrt(sum(part**2 for part in parts))
        return np.max(total / self.answer, axis=1)


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """What the samples determine of the map. Everything is in the audit's units."""

    fit: LinearFit
    centre: np.ndarray  # the mean input if the map may have an offset, and otherwise zero
    basis: np.ndarray  # the orthonormal directions about `centre` that are measured, best first
    variances: np.ndarray  # (directions, channels): of the response to each direction
    bends: np.ndarray  # (directions, values of u): how far a bend shifts the response to each
    typical_input: float  # the norm of a usual sample's input, about `centre`
    largest_input: float  # of the samples that others check
    # For each named channel:
    noise: np.ndarray  # the norm of the noise on one solution
    gain: np.ndarray  # the largest response to an input of norm 1
    least_gain: np.ndarray  # the smallest, among the inputs that are spanned
    typical_response: np.ndarray
    largest_response: np.ndarray  # about the response to `centre`

    @classmethod
    def of(cls, fit: LinearFit, given: Dataset) -> "Uncertainty":
        span, units, is_checked = fit.span, fit.units, fit.leverage < UNCHECKED
        is_usual = is_checked & ~fit.is_rare
        f = given.f * units.f
        centre = f.mean(axis=0) * fit.may_have_offset
        solutions = fit.map(f)
        responses = units.norms(solutions - fit.map.offset)
        changes = units.norms(solutions - fit.map(centre))
        del solutions
        f -= centre
        sizes = np.linalg.norm(f, axis=1)
        is_large = sizes > _LARGE * np.median(sizes[is_usual & (sizes > 0)])
        is_usual &= ~is_large
        noise = np.sqrt(np.mean(fit.misses[is_usual] ** 2, axis=0))
        blocks = [fit.map.responses[:, flags > 0] for flags in units.channels.T]
        gains = np.sqrt([np.linalg.eigvalsh(each @ each.T).clip(0) for each in blocks])
        gain = gains.max(axis=1, initial=0)

        coordinates = f @ span.basis.T
        del f
        values, axes = span.spectrum[: span.rank], np.eye(span.rank)
        if fit.may_have_offset:
            _, values, axes = np.linalg.svd(triangle(coordinates), full_matrices=False)
        # A direction that is too weak to fit counts as unseen if that bounds its error better.
        is_fitted = np.arange(len(values)) < len(fit.map.basis)
        is_measured = UNSEEN_GAIN * np.linalg.norm(gain) * values > np.linalg.norm(noise)
        kept = (values > span.threshold) & (is_fitted | is_measured)
        values, axes = values[kept], axes[kept]
        frame = coordinates @ (axes.T / values)
        del coordinates
        typical = np.sqrt(np.mean(sizes[is_usual] ** 2))
        variances = frame.T**2 @ np.maximum(fit.misses, noise) ** 2 / values[:, None] ** 2
        bends = shifts_by_bends(fit, frame, sizes**2 - typical**2, given.u, is_usual)
        # Noise in f makes least squares underestimate a response, by this share.
        variances += np.outer(given.count * span.noise**2 / values**2, gain) ** 2

        return cls(
            fit=fit,
            centre=centre,
            basis=axes @ span.basis,
            variances=variances,
            bends=bends / values[:, None],
            typical_input=float(typical),
            largest_input=float(sizes[is_checked].max()),
            noise=noise,
            gain=gain,
            least_gain=gains.min(axis=1, initial=gain.max()),
            typical_response=np.sqrt(np.mean(responses[is_usual] ** 2, axis=0)),
            largest_response=changes[is_checked].max(axis=0),
        )

    def doubts(self, queries: np.ndarray) -> Doubts:
        fit, rows = self.fit, queries - self.centre
        answers, sizes = fit.map(queries), np.linalg.norm(rows, axis=1, keepdims=True)
        coordinates = rows @ self.basis.T
        bend = fit.units.norms(coordinates @ self.bends)
        variance = coordinates**2 @ self.variances
        variance += fit.may_have_offset * self.noise**2 / len(fit.leverage)

        # A nonlinearity shows in proportion to the response, and an offset may be part of one.
        response = fit.units.norms(answers - fit.map.offset) / (self.typical_response + TINY)
        misfit = self.noise * np.sqrt(fit.trial.systematic_share)
        offset = fit.units.norms(fit.map.offset)
        larger = fit.units.norms(answers - fit.map(self.centre)) / (self.largest_response + TINY)
        larger = np.maximum(larger, sizes / self.largest_input)
        answer = np.sqrt(np.maximum(fit.units.norms(answers) ** 2 - variance, 0)) - bend
        return Doubts(
            noise=np.sqrt(variance),
            unseen=UNSEEN_GAIN * np.outer(unseen_norms(rows, self.basis, fit.span), self.gain),
            bend=bend,
            misfit=np.maximum(misfit * response, np.minimum(misfit, offset)),
            growth=1 + 3 * np.maximum(larger - 1, 0),
            answer=np.maximum(answer, _SMALLEST_ANSWER * self.gain * sizes + TINY),
        )


def unseen_norms(rows: np.ndarray, basis: np.ndarray, span: Span) -> np.ndarray:
    """The norm of each row outside `basis`, less the noise that the span's own inputs have."""
    missed = rows - rows @ basis.T @ basis
    return np.sqrt(np.maximum(np.einsum("ij,ij->i", missed, missed) - span.noise_outside, 0))
