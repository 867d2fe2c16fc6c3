"""Digests by which a filed verdict is tied to its data and its model, and its tries counted."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np

from spanbench.calling.contents import weights_digest
from spanbench.calling.predictors import Predictor
from spanbench.checks.subjects import Problem
from spanbench.checks.verify.claims import Claim
from spanbench.data.meshes import Data
from spanbench.data.samples import evenly
from spanbench.inputs.parameters import Within
from spanbench.measures.criteria import Criteria
from spanbench.solves.store import Store

_ASKED = 8  # inputs, by whose answers a model is known


def digests_of(model: Any, predictor: Predictor, problem: Problem) -> dict[str, Any]:
    sets = {"trained_on": problem.train} | {each.name: each.data for each in problem.tests}
    return {
        "model": _model_digests(model, predictor, problem.sample_data),
        "data": {name: _data_digest(data) for name, data in sets.items() if data},
    }


def claim_digest(
    claim: Claim, criteria: Criteria, within: Within | None, digests: dict[str, Any]
) -> str:
    """The name under which a store counts the looks at this claim about this model."""
    limits = criteria.tolerances, criteria.atols, sorted((within or {}).items())
    stated = (claim.share, claim.confidence, claim.steps, *limits)
    known_by = stated, digests["model"], digests["data"]["trained_on"]
    return hashlib.sha256(repr(known_by).encode()).hexdigest()[:20]


def at_next_look(claim: Claim, name: str, store: Store, solves: int, seed: int) -> Claim:
    """A new try with other or more draws is one more chance of a false pass, so it counts."""
    look = f"seed-{seed}-draws-{claim.draws_within(solves)}"
    claim = replace(claim, look=store.look_number(name, look))
    claim.draws_within(solves)  # a look that the budget cannot take is not recorded
    store.record_look(name, look)
    return claim


def _data_digest(data: Data) -> str:
    """The SHA-256 of the inputs, solutions, points and parameters, as they were loaded."""
    digest = hashlib.sha256()
    for part in data.parts:
        for values in (part.f, part.u, part.x, *part.parameters.values()):
            digest.update(np.ascontiguousarray(values).view(np.uint8).data if values.size else b"")
    return digest.hexdigest()


def _model_digests(model: Any, predictor: Predictor, data: Data) -> dict[str, str | None]:
    """Of the weights that can be reached, and of the answers to a few of the data's inputs.

    A plain function has no weights. Answers are taken in single precision, and may still differ
    between processors, or from call to call for a model that samples.
    """
    digest = hashlib.sha256()
    for part in data.subset(evenly(data.count, _ASKED)).parts:
        with np.errstate(all="ignore"):
            digest.update(predictor.answer(part).u.astype(np.float32).tobytes())
    return {"weights": weights_digest(model), "answers": digest.hexdigest()}
