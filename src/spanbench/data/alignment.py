"""Put a test set in the order of the training data, or refuse it."""

from dataclasses import replace

from spanbench.data.datasets import Dataset
from spanbench.errors import InputError


def aligned(name: str, data: Dataset, template: Dataset) -> Dataset:
    """`data`, laid out so that a model which was trained on `template` can be asked about it.

    `name` is what messages call it.
    """
    if data.channels[0] != template.channels[0]:
        raise InputError(
            f"{name} has {data.channels[0]} input channel(s), not {template.channels[0]}"
        )
    if len(data.layout_f.grid.shape) != len(template.layout_f.grid.shape):
        raise InputError(
            f"{name} has a grid of shape {data.layout_f.grid.shape}, unlike the others"
        )
    for parameter in template.parameters.keys() - data.parameters.keys():
        raise InputError(f"{name} lacks the parameter {parameter}")
    channels = data.channels[1] if data.is_solved else template.channels[1]
    layout_u = replace(template.layout_u, grid=data.layout_u.grid, channels=channels)
    layout_f = replace(template.layout_f, grid=data.layout_f.grid)
    return replace(data, layout_f=layout_f, layout_u=layout_u)
