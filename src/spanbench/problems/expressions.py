"""Arithmetic in x, as users type it in the config. It is parsed, and never run as code."""

import ast
from collections.abc import Callable

import numpy as np

from spanbench.errors import InputError

MAX_LENGTH = 300
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS = ("sin", "cos", "tan", "exp", "log", "sqrt", "sinh", "cosh", "tanh", "abs")
_ALLOWED = f"numbers, x, pi, e, + - * / ^, brackets and {', '.join(_FUNCTIONS)}"


def expression(text: str) -> Callable[[np.ndarray], np.ndarray]:
    """The function of x that `text` writes. Calling it refuses values that are not finite."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression may have {MAX_LENGTH} characters, not {len(text)}")
    try:
        tree = ast.parse(text.strip().replace("^", "**").replace("#", "?"), mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise InputError(f"cannot read {text!r} (write 2*x for 2x); use {_ALLOWED}") from error

    def evaluate(x: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            values = _value(tree, x) + np.zeros_like(x)
        if not np.isfinite(values).all():
            raise InputError(f"{text!r} is not finite at x = {x[~np.isfinite(values)][0]:g}")
        return values

    return evaluate


def _value(node: ast.expr, x: np.ndarray) -> np.ndarray | float:
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            return float(number)
        case ast.Name(id="x"):
            return x
        case ast.Name(id="pi" | "e" as name):
            return getattr(np, name)
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(operand, x))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left, x), _value(right, x))
        case ast.Call(ast.Name(id=name), [argument], []) if name in _FUNCTIONS:
            return getattr(np, name)(_value(argument, x))
    raise InputError(f"{ast.unparse(node)!r} is not allowed; use {_ALLOWED}")
