"""A device that computes on the CPU and, like a GPU, refuses tensors that are not on it.

It rests on private parts of torch, and changes the whole process. So this file is a program, which
runs each case and prints, as JSON, the error on the CPU and on the device, or what was raised.
It cannot stand in for CUDA graphs, cuFFT or Triton.
"""

import json
import sys
from pathlib import Path

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

import spanbench
from harness import own, settings
from spanbench.bench.models.base import create
from spanbench.bench.training import loop
from spanbench.bench.training.runs import finish
from spanbench.bench.training.trial import try_model

_setup_privateuseone_for_python_backend("other")
OTHER = torch.device("other", 0)
COPIES = (torch.ops.aten.copy_.default, torch.ops.aten._to_copy.default)


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    __module__ = "torch"

    def __new__(cls, local):
        layout = local.shape, local.stride(), local.storage_offset()
        remote = torch.Tensor._make_wrapper_subclass(cls, *layout, dtype=local.dtype, device=OTHER)
        torch._C._set_conj(remote, local.is_conj())
        torch._C._set_neg(remote, local.is_neg())
        remote.local = local
        return remote

    def tolist(self):
        return self.local.tolist()

    def numpy(self, force=False):
        if not force:
            raise TypeError("can't convert a tensor on another device to numpy")
        return self.local.numpy(force=True)

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return compute(operation, args, kwargs or {})


def compute(operation, args, kwargs):
    tensors = [each for each in tree_leaves((args, kwargs)) if torch.is_tensor(each)]
    remote = [each for each in tensors if isinstance(each, Remote)]
    local = [each for each in tensors if not isinstance(each, Remote) and each.ndim]
    if remote and local and operation not in COPIES and "index" not in str(operation):
        raise RuntimeError(f"Expected all tensors to be on the same device ({operation})")
    target = kwargs.get("device")
    ends_remote = bool(remote) if target is None else target.type == OTHER.type
    if target is not None:
        kwargs = kwargs | {"device": torch.device("cpu")}
    args, kwargs = tree_map(lambda each: getattr(each, "local", each), (args, kwargs))
    given = {id(getattr(each, "local", each)): each for each in remote + local}

    def placed(result):
        if operation._schema.is_mutable and id(result) in given:
            return given[id(result)]
        return Remote(result) if ends_remote and torch.is_tensor(result) else result

    return tree_map(placed, operation(*args, **kwargs))


class Operations(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return compute(operation, args, kwargs or {})


class Constructors(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function is torch.tensor and kwargs.get("device") == OTHER:
            return function(*args, **kwargs | {"device": "cpu"}).to(OTHER)
        return function(*args, **kwargs)


USERS = """
import torch
from torch import nn
device = torch.device(open(__file__ + ".device").read())
class Scaler:
    def __init__(self, n): self.parts = {"mean": [torch.linspace(0, 1, n)]}
    def encode(self, f): return f - self.parts["mean"][0]
class Normalized(nn.Linear):
    def __init__(self, n, m): super().__init__(n, m); self.scaler = Scaler(n)
    def forward(self, f): return super().forward(self.scaler.encode(f))
class Global(nn.Linear):
    def forward(self, f): return super().forward(f + torch.ones(f.shape[1]).to(device))
class Weighted(nn.Module):
    def __init__(self): super().__init__(); self.register_buffer("w", torch.linspace(1, 2, 9))
    def forward(self, a, b): return (self.w * (a - b) ** 2).mean()
class Spectral(nn.Linear):
    def forward(self, f): return torch.fft.irfft(torch.fft.rfft(super().forward(f)) * 1j, 9, dim=-1)
"""
DATA = spanbench.dataset("sin3", n_grid=8, count=40)
BRIEF = {"steps": 3, "batch_size": 8}


def trained(spec):
    if spec.module == "own_module":
        try_model(spec, DATA)
    model = create(spec, DATA)
    return finish(model, loop.train(model, [DATA])[0], DATA).train_mse


def stressed(device):
    torch.manual_seed(0)
    module, f = torch.nn.Linear(9, 9).to(device), torch.tensor(DATA.f).to(device)
    more = torch.cat([f * size for size in (0.8, 1, 1.2)])
    table = spanbench.stress_test(module, "sin3", trained_on=more, equation="poisson", count=9)
    return table.relative_mse.item()


def main(folder):
    (folder / "own.py").write_text(USERS)
    cases = {name: settings(name, **BRIEF) for name in ("mlp", "deeponet", "fno", "unet")}
    for name in ("Normalized", "Global", "Spectral"):
        cases[name] = own(f"{folder}/own.py:{name}", **BRIEF)
    cases["loss"] = own(f"{folder}/own.py:Normalized", loss=f"{folder}/own.py:Weighted", **BRIEF)
    found = {name: [] for name in [*cases, "stress_test"]}
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    for device in (torch.device("cpu"), OTHER):
        (folder / "own.py.device").write_text(str(device))
        loop.prepare_device = lambda name, device=device: device
        for name, errors in found.items():
            try:
                with Operations(), Constructors():
                    errors.append(trained(cases[name]) if name in cases else stressed(device))
            except Exception as error:
                errors.append(repr(error))
    print(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
