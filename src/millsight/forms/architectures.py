"""The networks' forward passes, as plain functions of their weights. The weights' names are in the saved format."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from millsight.sampling import row_blocks

Weights = dict[str, Tensor]

# Of the matrix, evaluated at once, so that the layers' values stay in the processor's cache.
PERCEPTRON_BLOCK_ROWS = 2_000
CONVOLUTION_BLOCK_CELLS = 4_000  # Each cell becomes many channels.


@contextmanager
def one_thread() -> Iterator[None]:
    """These networks are too small to share among threads, and one thread gives the same sums on every run."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def perceptron(weights: Weights, x: Tensor) -> Tensor:
    """Two hidden layers. The weights' first axis stacks networks, and the result is (networks, rows, outputs)."""
    n_networks = len(weights["w1"])
    stacked = x.expand(n_networks, -1, -1)
    first = _tanh(torch.baddbmm(weights["b1"], stacked, weights["w1"]))
    second = _tanh(torch.baddbmm(weights["b2"], first, weights["w2"]))
    return torch.baddbmm(weights["b3"], second, weights["w3"])


def _tanh(x: Tensor) -> Tensor:
    """In place. In double precision, torch's sigmoid takes half the time of its tanh."""
    if x.dtype == torch.float64:
        return x.mul_(2).sigmoid_().mul_(2).sub_(1)
    return x.tanh_()


def convolutional(weights: Weights, x: Tensor, *, training: bool = False) -> Tensor:
    """Two blocks of convolution and pooling, CBAM where there are weights for it, and a dense layer's activations."""
    maps = x.unsqueeze(2)  # (rows, positions, channels)
    for block in (1, 2):
        maps = _convolve(maps, weights[f"conv{block}"], weights[f"bias{block}"])
        maps = F.max_pool2d(maps, (2, 1), ceil_mode=True).relu_()
    if "spatial" in weights:  # CBAM (Woo et al. 2018).
        maps = _channel_attention(weights, maps)
        maps = _spatial_attention(weights, maps, training=training)
    return torch.addmm(weights["dense_bias"], maps.flatten(1), weights["dense"]).relu_()


def taps(kernel: int, length: int) -> range:
    """The offsets of a kernel with "same" padding, less those that only ever meet the padding.

    >>> list(taps(4, length=9)), list(taps(7, length=2))
    ([-1, 0, 1, 2], [-1, 0, 1])
    """
    before = min((kernel - 1) // 2, length - 1)
    after = min(kernel // 2, length - 1)
    return range(-before, after + 1)


def _channel_attention(weights: Weights, maps: Tensor) -> Tensor:
    """Scale each channel by a gate, which one small network computes from the channels' means and maxima."""
    pooled = torch.cat([maps.mean(1), maps.max(1).values])
    squeezed = torch.addmm(weights["squeeze_bias"], pooled, weights["squeeze"]).relu_()
    excited = torch.addmm(weights["excite_bias"], squeezed, weights["excite"])
    gates = excited.view(2, len(maps), 1, -1).sum(0).sigmoid_()
    return maps * gates


def _spatial_attention(weights: Weights, maps: Tensor, *, training: bool) -> Tensor:
    """Scale each position by a gate, which a convolution computes from the positions' maxima and means."""
    pooled = torch.stack([maps.max(2).values, maps.mean(2)], 2)
    convolved = _convolve(pooled, weights["spatial"], bias=None).view(-1, 1)
    normalised = F.batch_norm(
        convolved,
        running_mean=weights["running_mean"],
        running_var=weights["running_var"],
        weight=weights["norm_scale"],
        bias=weights["norm_bias"],
        training=training,
    )
    return maps * normalised.view(len(maps), -1, 1).sigmoid()


def _convolve(maps: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    """A convolution as one matrix product. `kernel` is (taps × channels in, channels out)."""
    rows, length, channels = maps.shape
    width = len(kernel) // channels
    padded = F.pad(maps, (0, 0, (width - 1) // 2, width // 2))
    windows = padded.index_select(1, _window_positions(length, width, maps.device)).view(rows * length, -1)
    convolved = windows @ kernel if bias is None else torch.addmm(bias, windows, kernel)
    return convolved.view(rows, length, -1)


@lru_cache(maxsize=64)
def _window_positions(length: int, width: int, device: torch.device) -> Tensor:
    return torch.arange(length + width - 1, device=device).unfold(0, width, 1).flatten()


def _one_perceptron(weights: Weights, x: Tensor) -> Tensor:
    return perceptron(weights, x)[0]


FORWARD_PASSES: dict[str, Callable[[Weights, Tensor], Tensor]] = {
    "perceptron": _one_perceptron,
    "convolutional": convolutional,
}


def evaluate(architecture: str, weights: dict[str, np.ndarray], X: np.ndarray) -> np.ndarray:
    """Predict, with weights in double precision."""
    forward = FORWARD_PASSES[architecture]
    tensors = {name: torch.from_numpy(array) for name, array in weights.items()}
    rows = np.require(X, float, ["C_CONTIGUOUS", "WRITEABLE"])
    blocks = row_blocks(len(rows), _block_rows(architecture, n_columns=rows.shape[1]))
    with one_thread():
        return np.concatenate([forward(tensors, torch.from_numpy(rows[block])).numpy() for block in blocks])


def _block_rows(architecture: str, n_columns: int) -> int:
    if architecture == "perceptron":
        return PERCEPTRON_BLOCK_ROWS
    return max(1, CONVOLUTION_BLOCK_CELLS // n_columns)
