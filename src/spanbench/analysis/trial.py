"""A few seconds' trial of a user's model, so that a slip shows before any job is queued."""

from pathlib import Path
from typing import Any

from spanbench.analysis.foreign import fit_foreign
from spanbench.errors import InputError
from spanbench.models.base import create
from spanbench.problems import plugins
from spanbench.problems.datasets import Dataset
from spanbench.problems.generate import generate
from spanbench.problems.measured.pairs import read_pairs
from spanbench.problems.recipe import Recipe
from spanbench.problems.splits import split_pairs

_COUNT = 200


def try_model(settings: dict[str, Any], **source: Any) -> None:
    """`source` is a `file` and its `keys`, or a `recipe` and a `space`."""
    if "file" in source:
        whole, _ = split_pairs(read_pairs(Path(source["file"]), **source["keys"]), "trial")
        data = Dataset(whole.x, whole.f[:_COUNT], whole.u[:_COUNT])
    else:
        recipe = Recipe(**source["recipe"])
        data = generate(recipe, source["space"], role="train", seed=0, count=_COUNT)
    if "fit" in settings:
        expected = "fit(f, u) must return predict(f)"
    else:
        expected = "build(n_in, n_out) must return a float32 torch module"
    expected += f" from shape (batch, {data.f.shape[1]}) to (batch, {data.u.shape[1]})"
    try:
        _try_fit(settings, data) if "fit" in settings else _try_build(settings, data)
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"{expected}, but a trial raised {type(error).__name__}: {cause}"
        ) from error


def _try_fit(settings: dict[str, Any], data: Dataset) -> None:
    fit_foreign(plugins.load(settings["fit"]), data, seed=0)(data.f[:7])


def _try_build(settings: dict[str, Any], data: Dataset) -> None:
    model = create(settings, data)
    module = model.build()
    if not any(parameter.requires_grad for parameter in module.parameters()):
        raise InputError("the module has no parameters to train; to score it as it is, use `fit`")
    model.loss(module, model.tensor(data.f[:7]), model.tensor(data.u[:7])).backward()
