"""Which of a model's arguments gets the input, which the points, and which each parameter."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from spanbench.data.layouts import COORDINATES
from spanbench.data.names import match
from spanbench.errors import InputError
from spanbench.words import listed


@dataclass(frozen=True)
class Argument:
    name: str
    is_required: bool = True
    is_none: bool = False  # by default
    is_positional: bool = True


@dataclass(frozen=True)
class Signature:
    arguments: tuple[Argument, ...] = (Argument("f"),)
    takes_any_name: bool = False  # it has **kwargs

    @classmethod
    def of(cls, function: Any) -> "Signature":
        if hasattr(function, "schema"):  # TorchScript, whose first argument is `self`
            return cls(
                tuple(
                    Argument(a.name, not a.has_default_value(), a.default_value is None)
                    for a in function.schema.arguments[1:]
                )
            )
        try:
            declared = list(inspect.signature(function).parameters.values())
        except ValueError:  # a built-in function has no signature
            return cls()
        arguments = [
            Argument(p.name, p.default is p.empty, p.default is None, p.kind != p.KEYWORD_ONLY)
            for p in declared
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        ]
        if declared and declared[0].kind == declared[0].VAR_POSITIONAL:  # it passes on what it gets
            return cls((Argument("f"), *arguments))
        return cls(tuple(arguments), any(p.kind == p.VAR_KEYWORD for p in declared))

    @property
    def names(self) -> list[str]:
        return [argument.name for argument in self.arguments]

    def call(self, function: Callable[..., Any], values: dict[str, Any]) -> Any:
        """By position as far as that goes, since some exported programs take no keywords."""
        leading, named = [], dict(values)
        for argument in self.arguments:
            if argument.name not in named or not argument.is_positional:
                break
            leading.append(named.pop(argument.name))
        return function(*leading, **named)


@dataclass(frozen=True)
class Binding:
    """The names of the arguments that get each thing. An empty name means that none does."""

    signature: Signature
    input: str = ""  # gets f, or a design table whole
    points: str = ""
    parameters: dict[str, str] = field(default_factory=dict)  # the parameter for each argument


def field_bindings(signature: Signature, parameters: list[str], *, is_mesh: bool) -> list[Binding]:
    """For a model of an input field, the likeliest first. The first argument gets the field."""
    if not signature.arguments:
        raise InputError("the model takes no argument, and must take the input")
    first = signature.names[0]
    if "f" in signature.names and first in (*COORDINATES, *parameters):
        first = "f"
    named = named_parameters(signature, parameters)
    named.pop(first, None)
    return _with_points(Binding(signature, first, "", named), parameters, is_mesh=is_mesh)


def table_bindings(signature: Signature, parameters: list[str], *, is_mesh: bool) -> list[Binding]:
    """For a model of design parameters, which it takes by their names or as one table."""
    named = named_parameters(signature, parameters)
    first, *others = signature.names or [""]
    if not parameters:
        if not first:
            raise InputError("the model takes no argument, and must take the points, as `x`")
        return _with_points(Binding(signature, "", first), parameters, is_mesh=is_mesh)
    takes_points_first = (
        first in COORDINATES
        and first not in named
        and bool(named or is_mesh)
        and not any(name in COORDINATES and name not in named for name in others)
    )
    if first and first not in named and not takes_points_first:
        return _with_points(Binding(signature, first, "", named), parameters, is_mesh=is_mesh)
    if signature.takes_any_name:
        named |= {name: name for name in parameters if name not in named.values()}
    if not named and not takes_points_first:
        raise InputError("the model takes no argument, and must take the parameters")
    by_name = _with_points(Binding(signature, "", "", named), parameters, is_mesh=is_mesh)
    if list(named) != [first] or len(first) > 1:
        return by_name
    # In `predict(x)`, x may be the table, though one of its columns has that name too.
    whole = _with_points(Binding(signature, first), parameters, is_mesh=is_mesh)
    return whole + by_name if len(parameters) > 1 else by_name + whole


def named_parameters(signature: Signature, parameters: list[str]) -> dict[str, str]:
    """The argument layer_height gets "Layer Height". But x is not X, and `t=0` is not T."""
    named = {name: name for name in signature.names if name in parameters}
    for argument in signature.arguments:
        name = argument.name
        is_loose = len(name) > 1 or (argument.is_required and name.lower() not in ("x", "f"))
        left = [parameter for parameter in parameters if parameter not in named.values()]
        if name not in named and is_loose and (found := match(name, left)):
            named[name] = found
    return named


def _with_points(binding: Binding, parameters: list[str], *, is_mesh: bool) -> list[Binding]:
    """An optional `grid=None` gets the points if it can take them, and otherwise keeps its None."""
    taken = {binding.input, binding.points, *binding.parameters}
    free = [argument for argument in binding.signature.arguments if argument.name not in taken]
    needed = [argument.name for argument in free if argument.is_required]
    if not binding.points and (points := next((n for n in needed if n in COORDINATES), "")):
        binding = replace(binding, points=points)
        needed.remove(points)
    if needed:
        offered = f"the parameters {listed(parameters)}" if parameters else "any `parameters`"
        raise InputError(
            f"the model needs the argument `{needed[-1]}`. Beside the input, it can be given the "
            f"points, as `grid` or `x`, and {offered}, by their names"
        )
    for argument in free if not binding.points else ():
        # An optional y is nearly always the true solution, for a loss.
        if argument.name in COORDINATES and argument.name != "y" and (argument.is_none or is_mesh):
            return [replace(binding, points=argument.name), binding]
    return [binding]
