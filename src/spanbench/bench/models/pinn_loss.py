"""The PINN's loss and its gradient by hand, in NumPy. On 23 points, autograd is all overhead.

Each layer carries a *jet*: its values at all points, and their first and second derivatives in x,
as an array of shape (3, points, units).
"""

import numpy as np


def loss_and_gradients(
    parameters: list[np.ndarray], x: np.ndarray, f: np.ndarray, u: np.ndarray
) -> tuple[float, list[np.ndarray]]:
    """mean (w N'' + f)^2 + mean (N - u)^2, for a network N with tanh between its layers.

    `parameters` are each layer's weight and bias, and then w. The gradients are in that order.
    """
    *layers, w = parameters
    weights, biases = layers[::2], layers[1::2]
    inputs, sums = [np.stack([x, np.ones_like(x), np.zeros_like(x)])[..., None]], []
    for weight, bias in zip(weights, biases, strict=True):
        z = inputs[-1] @ weight.T
        z[0] += bias
        sums.append(z)
        if len(sums) < len(weights):
            inputs.append(_tanh(z))

    value, _, curvature = sums[-1][..., 0]
    misfit, residual = value - u, w * curvature + f
    loss = (misfit @ misfit + residual @ residual) / len(x)

    scale = 2 / len(x)
    gradients = [np.asarray(scale * residual @ curvature)]
    dz = scale * np.stack([misfit, np.zeros_like(x), w * residual])[..., None]
    for layer in reversed(range(len(weights))):
        d_weight = dz.reshape(3 * len(x), -1).T @ inputs[layer].reshape(3 * len(x), -1)
        gradients = [d_weight, dz[0].sum(axis=0), *gradients]
        if layer:
            dz = _tanh_backward(dz @ weights[layer], sums[layer - 1], inputs[layer][0])
    return float(loss), gradients


def _tanh(z: np.ndarray) -> np.ndarray:
    """t = tanh z, t' = s z' and t'' = s (z'' - 2 t z'^2), where s = 1 - t^2."""
    t = np.tanh(z[0])
    slope = 1 - t * t
    return np.array([t, slope * z[1], slope * (z[2] - 2 * t * z[1] ** 2)])


def _tanh_backward(dt: np.ndarray, z: np.ndarray, t: np.ndarray) -> np.ndarray:
    """From the gradient of the jet of t to that of the jet of z."""
    through_t = dt[0] - 2 * t * z[1] * dt[1] - 2 * (t * z[2] + (1 - 3 * t * t) * z[1] ** 2) * dt[2]
    return (1 - t * t) * np.array([through_t, dt[1] - 4 * t * z[1] * dt[2], dt[2]])
