"""Convert between the units that files of fields name, such as hPa and Pa, or degC and K."""

import re
from collections import Counter

_PASCAL = {"kg": 1, "m": -1, "s": -2}
_JOULE = {"kg": 1, "m": 2, "s": -2}
# Each unit's spellings, with its size in SI units and the powers of those.
_UNITS: dict[str, tuple[float, dict[str, int]]] = {
    "1": (1, {}),
    "% percent": (0.01, {}),
    "m meter meters metre metres": (1, {"m": 1}),
    "km kilometer kilometers kilometre kilometres": (1e3, {"m": 1}),
    "cm centimeter centimeters": (1e-2, {"m": 1}),
    "mm millimeter millimeters": (1e-3, {"m": 1}),
    "s sec second seconds": (1, {"s": 1}),
    "ms": (1e-3, {"s": 1}),
    "min minute minutes": (60, {"s": 1}),
    "h hr hour hours": (3600, {"s": 1}),
    "d day days": (86400, {"s": 1}),
    "kg": (1, {"kg": 1}),
    "g": (1e-3, {"kg": 1}),
    "K kelvin Kelvin degK": (1, {"K": 1}),
    "Pa pascal": (1, _PASCAL),
    "hPa mb mbar millibar millibars": (1e2, _PASCAL),
    "kPa": (1e3, _PASCAL),
    "dbar": (1e4, _PASCAL),
    "bar": (1e5, _PASCAL),
    "MPa": (1e6, _PASCAL),
    "GPa": (1e9, _PASCAL),
    "N": (1, {"kg": 1, "m": 1, "s": -2}),
    "kN": (1e3, {"kg": 1, "m": 1, "s": -2}),
    "J": (1, _JOULE),
    "W": (1, _JOULE | {"s": -3}),
}
_BY_SPELLING = {word: unit for words, unit in _UNITS.items() for word in words.split()}
_CELSIUS = re.compile(r"(deg(rees?)?[ _]?|\N{DEGREE SIGN})?C(elsius)?", re.IGNORECASE)
_FACTOR = re.compile(r"(/?)\s*([^\s/.*^\d-]+|1)(?:\*\*|\^)?(-?\d+)?[\s.*]*")


def conversion(have: str, want: str) -> tuple[float, float] | None:
    """The factor and then the offset that turn values in one unit into the other, if any do."""
    if have.strip() == want.strip():
        return 1.0, 0.0
    (size, zero, powers), (other_size, other_zero, other_powers) = _in_si(have), _in_si(want)
    if powers != other_powers:
        return None
    return size / other_size, (zero - other_zero) / other_size


def _in_si(text: str) -> tuple[float, float, Counter[str]]:
    """A unit's size, its zero, and the powers of the SI units. An unknown word stays as it is."""
    text = text.strip()
    if _CELSIUS.fullmatch(text):
        return 1.0, 273.15, Counter(K=1)
    if _FACTOR.sub("", text):
        return 1.0, 0.0, Counter([text.casefold()])
    size, powers = 1.0, Counter[str]()
    for is_divisor, word, exponent in _FACTOR.findall(text):
        power = int(exponent or 1) * (-1 if is_divisor else 1)
        factor, bases = _BY_SPELLING.get(word, (1, {_unknown(word): 1}))
        size *= factor**power
        powers.update({base: count * power for base, count in bases.items()})
    return size, 0.0, powers


def _unknown(word: str) -> str:
    """Case means nothing, as in PSU and psu, except where it may tell milli from mega."""
    return word if re.fullmatch("[mM]..?", word) else word.casefold()
