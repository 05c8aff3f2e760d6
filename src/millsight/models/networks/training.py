"""The one trainer of every network: Adam on mini-batches, with all weights in a single vector."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from millsight.errors import UserError
from millsight.forms.architectures import Weights, one_thread

CUDA_PAYS_FROM = 200_000_000  # Multiplications a step. Below this, launching kernels eats much of the gain.


def choose_device(device: str, multiplications: float) -> str:
    if device == "auto":
        return "cuda" if multiplications >= CUDA_PAYS_FROM and torch.cuda.is_available() else "cpu"
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise UserError(f"device={device} was asked for, but torch finds no CUDA device here. Use device=cpu.")
    return device


def train(
    start: dict[str, np.ndarray],
    loss: Callable[..., Tensor],
    data: tuple[np.ndarray, ...],
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    rng: np.random.Generator,
    device: str = "cpu",
    decay: dict[str, float] | None = None,
) -> dict[str, np.ndarray]:
    """Minimise `loss(weights, *batch)` from `start`. Weights named `running_*` are statistics, and get no gradient.

    `decay` gives some weights an L2 penalty. A diverged run raises `FloatingPointError`.
    """
    learned = [name for name in start if not name.startswith("running_")]
    flat = _tensor(np.concatenate([start[name].ravel() for name in learned]), device)
    pieces = flat.split([start[name].size for name in learned])
    leaves = [
        piece.view(start[name].shape).detach().requires_grad_() for name, piece in zip(learned, pieces, strict=True)
    ]
    weights: Weights = {name: _tensor(array, device) for name, array in start.items() if name not in learned}
    weights.update(zip(learned, leaves, strict=True))
    tensors = [_tensor(array, device) for array in data]
    cuts = list(range(batch_size, len(data[0]) - 1, batch_size))  # A last row alone joins the batch before it.
    gradient, mean, square, scratch = (torch.zeros_like(flat) for _ in range(4))
    penalty = _tensor(
        np.concatenate([np.full(start[name].size, (decay or {}).get(name, 0.0)) for name in learned]), device
    )
    step = 0
    with one_thread():
        for _ in range(epochs):
            order = torch.from_numpy(rng.permutation(len(data[0]))).to(device)
            for batch in zip(*(tensor[order].tensor_split(cuts) for tensor in tensors), strict=True):
                torch.cat(
                    [part.reshape(-1) for part in torch.autograd.grad(loss(weights, *batch), leaves)], out=gradient
                )
                if decay:
                    gradient.addcmul_(flat, penalty)
                step += 1
                mean.lerp_(gradient, 0.1)
                square.lerp_(gradient.square_(), 0.001)
                correction = (1 - 0.999**step) ** 0.5
                torch.sqrt(square, out=scratch).add_(1e-8 * correction)
                flat.addcdiv_(mean, scratch, value=-learning_rate * correction / (1 - 0.9**step))
    if not flat.isfinite().all():
        raise FloatingPointError("The network diverged.")
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in weights.items()}


def _tensor(array: np.ndarray, device: str) -> Tensor:
    return torch.tensor(array, dtype=torch.float32, device=device)
