"""Digests by which a filed verdict is tied to its data and its model."""

import hashlib
from typing import Any

import numpy as np

from spanbench.calling.contents import weights_digest
from spanbench.calling.predictors import Predictor
from spanbench.data.meshes import Data
from spanbench.data.samples import evenly

_ASKED = 8  # inputs, by whose answers a model is known


def data_digest(data: Data) -> str:
    """The SHA-256 of the inputs, solutions, points and parameters, as they were loaded."""
    digest = hashlib.sha256()
    for part in data.parts:
        for values in (part.f, part.u, part.x, *part.parameters.values()):
            digest.update(np.ascontiguousarray(values).view(np.uint8).data if values.size else b"")
    return digest.hexdigest()


def model_digests(model: Any, predictor: Predictor, data: Data) -> dict[str, str | None]:
    """Of the weights that can be reached, and of the answers to a few of the data's inputs.

    A plain function has no weights. Answers are taken in single precision, and may still differ
    between processors, or from call to call for a model that samples.
    """
    digest = hashlib.sha256()
    for part in data.subset(evenly(data.count, _ASKED)).parts:
        with np.errstate(all="ignore"):
            digest.update(predictor.answer(part).u.astype(np.float32).tobytes())
    return {"weights": weights_digest(model), "answers": digest.hexdigest()}
