"""A user's torch module, from their `build(n_in, n_out)`."""

from torch import Tensor, nn

from spanbench.errors import InputError
from spanbench.models.network import Network
from spanbench.problems import plugins


class Custom(Network):
    def build(self) -> nn.Module:
        source = self.settings["build"]
        module = plugins.call(
            plugins.load(source), self.n_in, self.n_out, x=self.x.copy(), seed=self.settings["seed"]
        )
        if not isinstance(module, nn.Module):
            raise InputError(
                f"{source} must return a torch.nn.Module, not {type(module).__name__}; "
                "for a function fit(f, u), use `--fit` (or `fit:` in the config)"
            )
        return module

    def forward(self, module: nn.Module, f: Tensor) -> Tensor:
        output = module(f)
        if getattr(output, "shape", None) != (len(f), self.n_out):
            found = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
            raise InputError(
                f"the module from {self.settings['build']} must map shape {tuple(f.shape)} to "
                f"{(len(f), self.n_out)}, but gave {found}"
            )
        return output


MODEL = Custom
