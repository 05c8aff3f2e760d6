"""The shapes of a convolutional network's weights, and the values that its training starts from."""

import math
from dataclasses import dataclass

import numpy as np

from millsight.forms.architectures import taps

DENSE_UNITS = 32
# CBAM's settings in Woo et al. 2018.
CHANNEL_REDUCTION = 16
SPATIAL_KERNEL = 7


@dataclass(frozen=True, kw_only=True)
class _Layer:
    weight: str
    bias: str
    shape: tuple[int, int]
    fan_in: int  # A convolution's counts the taps that its shape leaves out.


def initial_weights(
    n_columns: int, *, kernels: tuple[int, int], channels: tuple[int, int], cbam: bool, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """As torch's own layers start: uniform within ±1/√(fan in)."""
    after_one_pooling = math.ceil(n_columns / 2)
    after_two_poolings = math.ceil(after_one_pooling / 2)
    layers = [
        _convolution(1, kernel=kernels[0], length=n_columns, channels=(1, channels[0])),
        _convolution(2, kernel=kernels[1], length=after_one_pooling, channels=channels),
        _dense("dense", after_two_poolings * channels[1], DENSE_UNITS),
        _dense("head", DENSE_UNITS, 1),
    ]
    weights = {}
    if cbam:
        squeezed = max(1, channels[1] // CHANNEL_REDUCTION)
        layers += [_dense("squeeze", channels[1], squeezed), _dense("excite", squeezed, channels[1])]
        weights = _spatial_attention(after_two_poolings, rng)
    for layer in layers:
        weights[layer.weight] = rng.uniform(-1, 1, layer.shape) / np.sqrt(layer.fan_in)
        weights[layer.bias] = rng.uniform(-1, 1, layer.shape[1]) / np.sqrt(layer.fan_in)
    return weights


def _convolution(block: int, *, kernel: int, length: int, channels: tuple[int, int]) -> _Layer:
    channels_in, channels_out = channels
    shape = (len(taps(kernel, length)) * channels_in, channels_out)
    return _Layer(weight=f"conv{block}", bias=f"bias{block}", shape=shape, fan_in=kernel * channels_in)


def _dense(name: str, units_in: int, units_out: int) -> _Layer:
    return _Layer(weight=name, bias=f"{name}_bias", shape=(units_in, units_out), fan_in=units_in)


def _spatial_attention(length: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """A convolution of two channels, the maxima and the means, and its batch normalisation."""
    shape = (2 * len(taps(SPATIAL_KERNEL, length)), 1)
    return {
        "spatial": rng.uniform(-1, 1, shape) / np.sqrt(2 * SPATIAL_KERNEL),
        "norm_scale": np.ones(1),
        "norm_bias": np.zeros(1),
        "running_mean": np.zeros(1),
        "running_var": np.ones(1),
    }
