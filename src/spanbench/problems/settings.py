"""The base of every typed block of the config."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from spanbench.words import unknown

Count = Annotated[int, Field(ge=1, le=100_000_000)]
Positive = Annotated[float, Field(gt=0)]


def listed(value: Any) -> Any:
    """`--config spaces=fem,sin2` arrives as one string."""
    if isinstance(value, int | float):
        return [value]
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(listed)]


class Section(BaseModel):
    """Settings that refuse an unknown key, and suggest the nearest known one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, list(cls.model_fields)))
        return given
