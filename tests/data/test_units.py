"""Conversions between the units that files name."""

import pytest

from spanbench.data.units import conversion


@pytest.mark.parametrize("pair", [("mW m-2", "MW m-2"), ("mg", "Mg"), ("meV", "MeV")])
def test_milli_is_not_taken_for_mega(pair):
    assert conversion(*pair) is None


@pytest.mark.parametrize("pair", [("PSU", "psu"), ("Mol m-3", "Mol/m^3"), ("Moles", "moles")])
def test_other_spellings_of_an_unknown_unit_are_the_same(pair):
    assert conversion(*pair) == (1, 0)
