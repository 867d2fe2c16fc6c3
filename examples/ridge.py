"""Ridge regression on all 25 spaces, as you would in a notebook: python ridge.py"""

import numpy as np
from sklearn.linear_model import Ridge

import spanbench


def ridge(f: np.ndarray, u: np.ndarray) -> Ridge:
    return Ridge(alpha=1e-6).fit(f, u)


table = spanbench.cross_validate(ridge)
errors = table.pivot(index="train", columns="test", values="relative_mse")
shown = ["sin2", "sin4", "sin8"]
print(errors.loc[["fem", *shown], shown].to_string(float_format="{:.0e}".format))

data = spanbench.dataset("fem")
green = spanbench.extract_green(ridge(data.f, data.u).predict, data.x, around=data.f[:64])
print(f"G(1/2, 1/2) = {green.kernel[11, 11]:.3f}; the exact value is 1/4")
