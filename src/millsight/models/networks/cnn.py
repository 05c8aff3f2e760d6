"""The nozzle paper's family: a convolutional network, with or without CBAM, ending in a linear head or an SVR."""

import joblib
import numpy as np
import torch
from cachetools import LRUCache
from torch import Tensor
from torch.nn import functional as F

from millsight.forms.architectures import Weights, convolutional, taps
from millsight.forms.base import Chain, Form, Linear, Network
from millsight.models.base import Regressor
from millsight.models.networks.training import choose_device, train
from millsight.models.svr import SVRegressor

DENSE = 32
# Late in a search, most trials change only the SVR's settings, and can use a network that is already trained.
_TRAINED: LRUCache[object, dict[str, np.ndarray]] = LRUCache(128)


class CNNRegressor(Regressor):
    """Reads a row as a one-channel sequence, so inputs should share a scale. The defaults are the paper's."""

    def __init__(
        self,
        kernel1: int = 2,
        kernel2: int = 2,
        channels1: int = 64,
        channels2: int = 32,
        dropout: float = 0.2,
        cbam: bool = False,
        epochs: int = 100,
        batch_size: int = 32,
        learning_rate: float = 0.01,
        device: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.kernel1 = kernel1
        self.kernel2 = kernel2
        self.channels1 = channels1
        self.channels2 = channels2
        self.dropout = dropout
        self.cbam = cbam
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        if len(X) < 2:
            raise ValueError("A network cannot be trained on 1 sample.")
        mean, spread = y.mean(), y.std() or 1.0
        settings = [getattr(self, name) for name in CNNRegressor._get_param_names()]
        key = joblib.hash((settings, X, y)) if self.random_state is not None else object()
        if (trained := _TRAINED.get(key)) is None:
            trained = _TRAINED[key] = self._train(X, (y[:, None] - mean) / spread)
        w = dict(trained)
        head = Linear(w.pop("head").astype(float) * spread, w.pop("head_bias").astype(float) * spread + mean)
        return Chain(Network("convolutional", w), head)

    def _train(self, X: np.ndarray, Y: np.ndarray) -> dict[str, np.ndarray]:
        rng = np.random.default_rng(self.random_state)
        start = self._initial_weights(X.shape[1], rng)
        device = choose_device(self.device, 1.5 * self.batch_size * X.shape[1] * start["conv2"].size)
        keep = 1 - self.dropout

        def loss(w: Weights, x: Tensor, y: Tensor) -> Tensor:
            kept = torch.from_numpy(rng.random((len(x), DENSE), dtype=np.float32) < keep).to(device)
            hidden = convolutional(w, x, training=True) * kept
            return F.mse_loss(torch.addmm(w["head_bias"], hidden, w["head"], alpha=1 / keep), y)

        return train(
            start,
            loss,
            (X, Y),
            epochs=self.epochs,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            rng=rng,
            device=device,
        )

    def _initial_weights(self, inputs: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """As torch's own layers start: uniform within ±1/√(fan in)."""
        first, second, half, quarter = self.channels1, self.channels2, -(-inputs // 2), -(-inputs // 4)
        narrow = max(1, second // 16)
        layers = [  # Weight, bias, rows kept, columns and fan in.
            ("conv1", "bias1", len(taps(self.kernel1, inputs)), first, self.kernel1),
            ("conv2", "bias2", len(taps(self.kernel2, half)) * first, second, self.kernel2 * first),
            ("dense", "dense_bias", quarter * second, DENSE, quarter * second),
            ("head", "head_bias", DENSE, 1, DENSE),
        ]
        w = {}
        if self.cbam:
            layers += [
                ("squeeze", "squeeze_bias", second, narrow, second),
                ("excite", "excite_bias", narrow, second, narrow),
            ]
            w["spatial"] = rng.uniform(-1, 1, (2 * len(taps(7, quarter)), 1)) / np.sqrt(2 * 7)
            w |= {
                "norm_scale": np.ones(1),
                "norm_bias": np.zeros(1),
                "running_mean": np.zeros(1),
                "running_var": np.ones(1),
            }
        for weight, bias, rows, columns, fan_in in layers:
            w[weight] = rng.uniform(-1, 1, (rows, columns)) / np.sqrt(fan_in)
            w[bias] = rng.uniform(-1, 1, columns) / np.sqrt(fan_in)
        return w


class CNNSVRegressor(CNNRegressor):
    """Trains the network with a temporary linear head, then fits an SVR on its dense activations."""

    def __init__(
        self,
        kernel1: int = 2,
        kernel2: int = 2,
        channels1: int = 64,
        channels2: int = 32,
        dropout: float = 0.2,
        C: float = 1.0,
        epsilon: float = 0.1,
        cbam: bool = False,
        epochs: int = 100,
        batch_size: int = 32,
        learning_rate: float = 0.01,
        device: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            kernel1,
            kernel2,
            channels1,
            channels2,
            dropout,
            cbam,
            epochs,
            batch_size,
            learning_rate,
            device,
            random_state,
        )
        self.C = C
        self.epsilon = epsilon

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        network = super()._learn(X, y).first  # type: ignore[attr-defined]
        hidden = network(X)
        # gamma = 1 / (features × variance), in SVRegressor's units.
        gamma = hidden.var(axis=0).mean() / hidden.var() if hidden.var(axis=0).any() else 1.0
        return Chain(network, SVRegressor(self.C, self.epsilon, gamma).fit(hidden, y).form_)
