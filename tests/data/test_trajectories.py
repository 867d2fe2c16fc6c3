"""The channels that a rollout is given, where one name stands for several."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import spanbench
from spanbench.data.trajectories import Trajectories
from spanbench.errors import InputError

REAL, IMAGINARY = np.random.default_rng(0).normal(size=(2, 3, 4, 30, 2))


@pytest.fixture
def data():
    axes = "sample,time,x,channel"
    return spanbench.load(trajectories=REAL + 1j * IMAGINARY, axes=axes, channels=["wave", "drive"])


@pytest.mark.parametrize("given", [["drive"], [2, 3]])
def test_a_name_gives_all_its_channels(data, given):
    pairs = Trajectories(data, given).first(2).pairs_at(1)
    assert pairs.layout_u.names == ("wave", "wave")
    assert_array_equal(pairs.outputs, np.stack([REAL, IMAGINARY], axis=-1)[:2, 1, :, 0])


def test_values_are_given_for_one_channel_at_a_time(data):
    with pytest.raises(InputError, match="'drive' has 2 channels"):
        Trajectories(data, {"drive": REAL[..., 1]})
