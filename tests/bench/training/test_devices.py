"""What would fail on a GPU, tried with none."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from spanbench.bench.models.real_fft import hermitian_irfftn


@pytest.mark.slow
def test_a_second_device_gives_the_cpus_numbers(tmp_path):
    program = Path(__file__).with_name("second_device.py")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    text = subprocess.check_output([sys.executable, program, tmp_path], env=environment, text=True)
    found = json.loads(text.splitlines()[-1])
    assert len(found) == 9 and all(isinstance(on_cpu, float) for on_cpu, _ in found.values())
    assert {name: there for name, (_, there) in found.items()} == pytest.approx(
        {name: on_cpu for name, (on_cpu, _) in found.items()}, rel=1e-3
    )


CALLS = [
    lambda z: torch.fft.irfft(z),
    lambda z: torch.fft.irfft(input=z, n=9, dim=1, norm="ortho"),
    lambda z: torch.fft.irfft2(z, s=(6, 8)),
    lambda z: torch.fft.irfft2(z),
    lambda z: torch.fft.irfftn(z, dim=-1),
    lambda z: torch.fft.irfftn(z, s=(5, 7), dim=(1, 2), norm="forward"),
]


@pytest.mark.parametrize("call", CALLS)
def test_every_inverse_real_fft_gets_a_valid_spectrum_and_gives_the_cpus_answer(call):
    """cuFFT's answer is not defined where the lowest mode has an imaginary part."""
    z, lowest = torch.randn(3, 6, 5, dtype=torch.complex128), []

    class Spy(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if "irfft" in function.__name__:
                lowest.append((args or [kwargs["input"]])[0][..., 0].imag.abs().max())
            return function(*args, **kwargs or {})

    with Spy(), hermitian_irfftn(torch.device("cuda")):
        found = call(z)
    assert lowest == [0]
    torch.testing.assert_close(found, call(z))
