"""Models as users write them. Each is 0.9 times Poisson's solution, so its relative MSE is 0.01."""

import numpy as np
import torch
from torch import nn

import spanbench

N = 9  # nodes along an axis
MATRIX = 0.9 * spanbench.solve(np.eye(N))  # u = f @ MATRIX


def by_fft(f):
    """Poisson's equation on the square, over the last two axes, by their odd extension."""
    for axis in (-2, -1):
        f = torch.cat([f, -f.flip(axis).narrow(axis, 1, max(f.shape[axis] - 2, 0))], dim=axis)
    k = [np.pi * torch.fft.fftfreq(n, 1 / n, dtype=f.dtype) for n in f.shape[-2:]]
    squares = (k[0][:, None] ** 2 + k[1] ** 2).clamp(min=1)
    u = torch.fft.ifft2(torch.fft.fft2(f) / squares).real
    return 0.9 * u[..., : f.shape[-2] // 2 + 1, : f.shape[-1] // 2 + 1]


class Rows(nn.Module):
    def __init__(self):
        super().__init__()
        self.matrix = nn.Parameter(torch.tensor(MATRIX).float())

    def forward(self, f):
        return f @ self.matrix


class ChannelsFirst(Rows):
    def forward(self, f):
        return nn.functional.conv1d(f, torch.ones(1, 1, 1)).transpose(1, 2)[..., 0] @ self.matrix


class Normalizer:
    """As the FNO paper's code has it: a plain object, with statistics for each point."""

    def __init__(self):
        self.mean = torch.linspace(0, 1, N)[:, None]

    def __call__(self, f):
        return f - self.mean


class ChannelsLast(Rows):
    def __init__(self):
        super().__init__()
        self.normalizer = Normalizer()

    def forward(self, f):
        f = self.normalizer(f) + self.normalizer.mean
        return torch.einsum("bic,ij->bjc", f, self.matrix)


class WithGrid(Rows):
    def forward(self, f, grid):
        both = torch.cat([f, grid], dim=-1)
        ramp = both[:, -1:, 1] - both[:, :1, 1]  # the length of the domain
        return ((both[..., 0] * ramp) @ self.matrix)[..., None]


class WithPredict(Rows):
    def __init__(self):
        super().__init__()
        self.norm = nn.Sequential(nn.BatchNorm1d(N, eps=1e-12, momentum=0.0), nn.Dropout())

    def forward(self, f):
        return self.norm(f) @ self.matrix

    def predict(self, f):
        return self(torch.tensor(f).float()).detach().numpy()


class Spectral(nn.Module):
    """It runs on any layout, and on flat rows it mixes the samples."""

    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(()))

    def forward(self, f):
        return self.gain * by_fft(f)


class SpectralLast(Spectral):
    """With the channels first it runs too, and is wrong."""

    def forward(self, f):
        return self.gain * by_fft(f.movedim(-1, 1)).movedim(1, -1)


class Convolved(Spectral):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(1, 1, 3, padding=1, bias=False)
        nn.init.dirac_(self.conv.weight)

    def forward(self, f):
        return super().forward(self.conv(f))


class StartsAtZero(Spectral):
    def __init__(self):
        super().__init__()
        nn.init.zeros_(self.gain)


def deepxde_model():
    from spanbench.bench.models.deepxde_backend import import_deepxde

    dde, x = import_deepxde(), np.linspace(0, 1, N, dtype=np.float32)[:, None]
    net = dde.nn.DeepONetCartesianProd([N, N], [1, N], "relu", "Glorot normal")
    kinks = np.linspace(0, 1, N) - 1 / (N - 1)  # ramps that start a cell apart span all functions
    net.trunk.linears[0].weight.data[:] = 1
    net.trunk.linears[0].bias.data = -torch.tensor(kinks).float()
    weight = np.linalg.solve(np.maximum(x - kinks, 0), MATRIX.T)
    net.branch.linears[0].weight.data = torch.tensor(weight).float()
    pairs = (np.ones((2, N), np.float32), x), np.ones((2, N), np.float32)
    model = dde.Model(dde.data.TripleCartesianProd(*pairs, *pairs), net)
    model.compile("adam", lr=1e-3, verbose=0)
    return model


def exported(**options):
    return torch.export.export(Rows(), (torch.ones(4, N),), **options)


# Those that `evaluate` can also train, as a `build`.
MODULES = {
    "rows": Rows,
    "float64": lambda: Rows().double(),
    "channels first": ChannelsFirst,
    "channels last, with a normalizer": ChannelsLast,
    "forward(f, grid)": WithGrid,
    "a predict method": WithPredict,
    "2D FFT": Spectral,
    "2D FFT, channels last": SpectralLast,
    "2D Conv2d": Convolved,
}
TRAINED = {
    "a function": lambda: lambda f: f @ MATRIX,
    "a function that returns a tensor": lambda: lambda f: Rows()(torch.tensor(f).float()),
    "a function of tensors": lambda: Rows().forward,
    "2D NumPy function": lambda: lambda f: by_fft(torch.tensor(f)).numpy(),
    "a deepxde Model": deepxde_model,
    "torch.export": exported,
    "torch.export, any batch": lambda: exported(
        dynamic_shapes=[{0: torch.export.Dim("n")}]
    ).module(),
    "frozen TorchScript": lambda: torch.jit.freeze(torch.jit.script(Rows().eval())),
    "frozen in float64": lambda: torch.jit.freeze(torch.jit.script(Rows().double().eval())),
}
