"""Get torch ready to train on a device, or say why it cannot."""

import torch

from spanbench.errors import InputError, describe


def prepare_device(name: str) -> torch.device:
    if name == "cuda":
        _check_gpu()
    # These experiments live on small errors, and TF32 keeps ten bits.
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    return torch.device(name)


def _check_gpu() -> None:
    if not torch.cuda.is_available():
        raise InputError(
            "cuda, but torch finds no GPU here (a CUDA build comes with `./run --env cuda`); "
            "allowed on this machine: cpu"
        )
    try:  # torch can see a GPU for which it has no kernels
        matrix = torch.ones(2, 2, device="cuda")
        (matrix @ matrix + matrix).sum().item()
    except (RuntimeError, AssertionError) as error:
        raise InputError(
            f"cuda, but this torch cannot run on the GPU ({describe(error)[:200]}). PyPI's build "
            "needs a recent driver and a Turing card or newer; for a V100, install the cu126 build"
        ) from error
