"""The networks' forward passes, as plain functions of their weights."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

Weights = dict[str, Tensor]
EVALUATED_CELLS = 40_000


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to share among threads, and one thread gives the same sums on every run."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def perceptron(w: Weights, x: Tensor) -> Tensor:
    """Two hidden layers. Weights have a leading axis that stacks networks: (networks, rows, outputs) comes out."""
    hidden = _tanh(torch.baddbmm(w["b1"], x.expand(len(w["w1"]), -1, -1), w["w1"]))
    hidden = _tanh(torch.baddbmm(w["b2"], hidden, w["w2"]))
    return torch.baddbmm(w["b3"], hidden, w["w3"])


def _tanh(x: Tensor) -> Tensor:
    """In double precision, torch's sigmoid takes half the time of its tanh."""
    return x.mul_(2).sigmoid_().mul_(2).sub_(1) if x.dtype == torch.float64 else x.tanh_()


def convolutional(w: Weights, x: Tensor, training: bool = False) -> Tensor:
    """Two blocks of convolution and pooling, CBAM where there are weights for it, and a dense layer's activations."""
    maps = x.unsqueeze(2)  # (rows, positions, channels)
    for block in "12":
        maps = _convolve(maps, w[f"conv{block}"], w[f"bias{block}"])
        maps = F.max_pool2d(maps, (2, 1), ceil_mode=True).relu_()
    if "spatial" in w:
        maps = _attend(w, maps, training)
    return torch.addmm(w["dense_bias"], maps.flatten(1), w["dense"]).relu_()


def taps(kernel: int, length: int) -> range:
    """The offsets of a kernel with "same" padding, less those that only ever meet the padding."""
    return range(max(-((kernel - 1) // 2), 1 - length), min(kernel // 2, length - 1) + 1)


def _attend(w: Weights, maps: Tensor, training: bool) -> Tensor:
    """CBAM (Woo et al. 2018): attention over channels, then over positions."""
    pooled = torch.cat([maps.mean(1), maps.max(1).values])
    gates = torch.addmm(w["excite_bias"], torch.addmm(w["squeeze_bias"], pooled, w["squeeze"]).relu_(), w["excite"])
    maps = maps * gates.view(2, len(maps), 1, -1).sum(0).sigmoid_()
    gates = _convolve(torch.stack([maps.max(2).values, maps.mean(2)], 2), w["spatial"], None).view(-1, 1)
    gates = F.batch_norm(gates, w["running_mean"], w["running_var"], w["norm_scale"], w["norm_bias"], training)
    return maps * gates.view(len(maps), -1, 1).sigmoid()


def _convolve(maps: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    """A convolution as one matrix product. `kernel` is (taps × channels in, channels out)."""
    rows, length, channels = maps.shape
    width = len(kernel) // channels
    padded = F.pad(maps, (0, 0, (width - 1) // 2, width // 2))
    windows = padded.index_select(1, _windows(length, width, maps.device)).view(rows * length, -1)
    return (windows @ kernel if bias is None else torch.addmm(bias, windows, kernel)).view(rows, length, -1)


@lru_cache(maxsize=64)
def _windows(length: int, width: int, device: torch.device) -> Tensor:
    return torch.arange(length + width - 1, device=device).unfold(0, width, 1).flatten()


FORWARD: dict[str, Callable[[Weights, Tensor], Tensor]] = {
    "perceptron": lambda w, x: perceptron(w, x)[0],
    "convolutional": convolutional,
}


def evaluate(architecture: str, weights: dict[str, np.ndarray], X: np.ndarray) -> np.ndarray:
    """Predict in double precision, so that a row's result does not depend on the rows beside it."""
    w = {name: torch.from_numpy(array.astype(float)) for name, array in weights.items()}
    with one_thread():
        blocks = torch.from_numpy(np.require(X, float, ["C", "W"])).split(max(1, EVALUATED_CELLS // X.shape[1]))
        return torch.cat([FORWARD[architecture](w, block) for block in blocks]).numpy()
