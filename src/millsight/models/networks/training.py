"""The one trainer of every network: Adam on mini-batches, with all weights in a single vector."""

import re
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import torch
from sklearn.base import BaseEstimator
from torch import Tensor

from millsight.errors import UserError
from millsight.findings import Remedy
from millsight.forms.architectures import Weights, one_thread
from millsight.models.parameters import invalid_parameter

MIN_MULTIPLICATIONS_FOR_CUDA = 200_000_000  # In one step. Below this, launching kernels eats much of the gain.
DEVICE_NAME = re.compile(r"auto|(cpu|cuda|mps|xpu)(:\d+)?")

# Adam's usual settings (Kingma and Ba 2015). Each rate is 1 − β.
MEAN_RATE = 0.1
SQUARE_RATE = 0.001
EPSILON = 1e-8


def check_device(model: BaseEstimator) -> None:
    """Refuse a `device` parameter that names no device."""
    if not DEVICE_NAME.fullmatch(model.device):
        raise invalid_parameter(model, "device", "'auto', or a device such as 'cpu', 'cuda' or 'cuda:1'")


def choose_device(device: str, multiplications: float) -> str:
    """The device that was asked for, or for "auto" the quicker one for this many multiplications a step."""
    if device == "auto":
        cuda_pays = multiplications >= MIN_MULTIPLICATIONS_FOR_CUDA and torch.cuda.is_available()
        return "cuda" if cuda_pays else "cpu"
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise UserError(
            f"The device {device!r} was asked for, but torch finds no CUDA device here.",
            [Remedy("To train without one", "device", "cpu")],
        )
    return device


class _Adam:
    """Adam on one vector, in place.

    On the nozzle paper's network, a fit with `torch.optim.Adam` takes 10% longer (5% if fused), and its first use
    costs every process over a second of imports.
    """

    def __init__(self, vector: Tensor, learning_rate: float) -> None:
        self.vector = vector
        self.learning_rate = learning_rate
        self.mean = torch.zeros_like(vector)
        self.square = torch.zeros_like(vector)
        self.denominator = torch.zeros_like(vector)
        self.n_steps = 0

    def step(self, gradient: Tensor) -> None:
        """Move the vector. The gradient is overwritten."""
        self.n_steps += 1
        self.mean.lerp_(gradient, MEAN_RATE)
        self.square.lerp_(gradient.square_(), SQUARE_RATE)
        mean_correction = 1 - (1 - MEAN_RATE) ** self.n_steps
        root_correction = (1 - (1 - SQUARE_RATE) ** self.n_steps) ** 0.5
        torch.sqrt(self.square, out=self.denominator).add_(EPSILON * root_correction)
        step_size = self.learning_rate * root_correction / mean_correction
        self.vector.addcdiv_(self.mean, self.denominator, value=-step_size)


def train(
    start: Mapping[str, np.ndarray],
    loss: Callable[..., Tensor],
    data: tuple[np.ndarray, ...],
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    rng: np.random.Generator,
    device: str = "cpu",
    decay: Mapping[str, float] | None = None,
) -> dict[str, np.ndarray]:
    """Minimise `loss(weights, *batch)` from `start`. Weights named `running_*` are statistics, and get no gradient.

    `decay` gives some weights an L2 penalty. A diverged run raises `FloatingPointError`.
    """
    initial = {name: array for name, array in start.items() if not name.startswith("running_")}
    statistics = {name: _tensor(array, device) for name, array in start.items() if name not in initial}
    vector, learned = _as_one_vector(initial, device)
    weights = statistics | learned
    leaves = list(learned.values())
    penalty = _penalty_vector(initial, decay, device) if decay else None
    tensors = [_tensor(array, device) for array in data]

    gradient = torch.zeros_like(vector)
    adam = _Adam(vector, learning_rate)
    with one_thread():
        for _ in range(epochs):
            for batch in _shuffled_batches(tensors, batch_size, rng):
                gradients = torch.autograd.grad(loss(weights, *batch), leaves)
                torch.cat([part.reshape(-1) for part in gradients], out=gradient)
                if penalty is not None:
                    gradient.addcmul_(vector, penalty)
                adam.step(gradient)
    if not vector.isfinite().all():
        raise FloatingPointError("The network diverged.")
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in weights.items()}


def _as_one_vector(arrays: Mapping[str, np.ndarray], device: str) -> tuple[Tensor, Weights]:
    """All the arrays end to end, and a view of each in its own shape that autograd can differentiate by."""
    vector = _tensor(np.concatenate([array.ravel() for array in arrays.values()]), device)
    pieces = vector.split([array.size for array in arrays.values()])
    views = {
        name: piece.view(array.shape).detach().requires_grad_()
        for (name, array), piece in zip(arrays.items(), pieces, strict=True)
    }
    return vector, views


def _penalty_vector(arrays: Mapping[str, np.ndarray], decay: Mapping[str, float], device: str) -> Tensor:
    penalties = [np.full(array.size, decay.get(name, 0.0)) for name, array in arrays.items()]
    return _tensor(np.concatenate(penalties), device)


def _shuffled_batches(tensors: list[Tensor], batch_size: int, rng: np.random.Generator) -> Iterator[tuple[Tensor, ...]]:
    """One epoch's batches. A last row alone joins the batch before it."""
    n_rows = len(tensors[0])
    order = torch.from_numpy(rng.permutation(n_rows)).to(tensors[0].device)
    cuts = list(range(batch_size, n_rows - 1, batch_size))
    return zip(*(tensor[order].tensor_split(cuts) for tensor in tensors), strict=True)


def _tensor(array: np.ndarray, device: str) -> Tensor:
    return torch.tensor(array, dtype=torch.float32, device=device)
