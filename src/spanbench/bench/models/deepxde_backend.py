"""deepxde on PyTorch, without the side effects of its import."""

import os
from typing import Any

from spanbench.bench.models.lazy import torch


def import_deepxde() -> Any:
    os.environ["DDE_BACKEND"] = "pytorch"  # or it writes to the home folder, and may prompt
    import deepxde

    torch.set_default_device(None)  # the import selects any GPU for the whole process
    return deepxde
