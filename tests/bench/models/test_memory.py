"""Predicting a whole train set must not take more memory than a job has declared."""

import gc
import weakref

import torch

from spanbench.bench.models.mode_order import modes_in_order
from spanbench.bench.models.network import in_batches


def test_a_spectrum_is_freed_as_soon_as_its_call_ends():
    gc.disable()
    try:
        with modes_in_order(2, []):
            spectrum = weakref.ref(torch.fft.rfftn(torch.ones(4, 4)))
        assert spectrum() is None
    finally:
        gc.enable()


def test_a_large_grid_is_predicted_in_small_batches():
    f, sizes = torch.rand(100, 64 * 64), []

    def doubled(batch):
        sizes.append(len(batch))
        return 2 * batch

    assert (in_batches(doubled, f) == 2 * f.numpy()).all() and max(sizes) <= 8
