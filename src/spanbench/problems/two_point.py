"""A user's equation as the config states it: -(a u')' + b u' + c u = f on [0, 1]."""

from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from spanbench.problems.settings import Section


def _as_text(value: Any) -> Any:
    """4, 4.0 and "4" are one expression, so restating it reruns nothing."""
    try:
        return repr(float(value))
    except (TypeError, ValueError):
        return value


Expression = Annotated[str, BeforeValidator(_as_text)]


class End(Section):
    """A Dirichlet end fixes u, and a Neumann end fixes du/dx."""

    dirichlet: Expression | None = None
    neumann: Expression | None = None

    @model_validator(mode="after")
    def _one_condition(self) -> "End":
        if (self.dirichlet is None) == (self.neumann is None):
            raise ValueError("give one of {dirichlet: VALUE} and {neumann: VALUE}")
        return self

    @property
    def value(self) -> str:
        return self.dirichlet or self.neumann or ""


class TwoPointProblem(Section):
    a: Expression = "1.0"
    b: Expression = "0.0"
    c: Expression = "0.0"
    left: End = End(dirichlet="0.0")
    right: End = End(dirichlet="0.0")
