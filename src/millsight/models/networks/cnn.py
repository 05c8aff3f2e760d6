"""The nozzle paper's family: a convolutional network, with or without CBAM, ending in a linear head or an SVR."""

from threading import Lock
from typing import ClassVar

import joblib
import numpy as np
import torch
from cachetools import LRUCache
from torch import Tensor
from torch.nn import functional as F

from millsight.forms import Chain, Linear, Network
from millsight.forms.architectures import Weights, convolutional
from millsight.models.base import Regressor, mean_and_spread
from millsight.models.networks.cnn_weights import DENSE_UNITS, initial_weights
from millsight.models.networks.training import check_device, choose_device, train
from millsight.models.parameters import NOT_NEGATIVE, ONE_OR_MORE, POSITIVE, SHARE_BELOW_ONE, Constraints
from millsight.models.svr import SVRegressor

PASSES_PER_COLUMN = 1.5  # Of the second convolution in a step: three passes, over half as many positions as columns.

# Late in a search, most trials change only the SVR's settings, and can use a network that is already trained.
_TRAINED: LRUCache[str, dict[str, np.ndarray]] = LRUCache(maxsize=128)
_TRAINED_LOCK = Lock()


class CNNRegressor(Regressor):
    """Two blocks of convolution and pooling, a dense layer and a linear head, with the nozzle paper's defaults.

    It reads a row as a sequence with one channel, so the columns should share a scale.

    Parameters
    ----------
    kernel1, kernel2 : int, default=2
        The widths of the two convolutions.
    channels1 : int, default=64
        The channels of the first convolution.
    channels2 : int, default=32
        The channels of the second.
    dropout : float, default=0.2
        The share of the dense layer's units that is dropped in each step.
    cbam : bool, default=False
        Whether attention over channels and positions follows the convolutions.
    epochs : int, default=100
        The passes over the rows.
    batch_size : int, default=32
        The rows in each step.
    learning_rate : float, default=0.01
        Adam's step size.
    device : str, default="auto"
        A torch device, such as "cpu" or "cuda". "auto" takes a GPU only for work that is large enough to gain by it.
    random_state : int or None, default=0
        Seeds the first weights, the batches and the dropout.

    Attributes
    ----------
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).random((64, 4))
    >>> model = CNNRegressor(channels1=8, channels2=8, epochs=30).fit(X, X.sum(axis=1))
    >>> model.score(X, X.sum(axis=1)) > 0.7
    True
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "kernel1": [ONE_OR_MORE],
        "kernel2": [ONE_OR_MORE],
        "channels1": [ONE_OR_MORE],
        "channels2": [ONE_OR_MORE],
        "dropout": [SHARE_BELOW_ONE],
        "cbam": ["boolean"],
        "epochs": [ONE_OR_MORE],
        "batch_size": [ONE_OR_MORE],
        "learning_rate": [POSITIVE],
        "device": [str],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        kernel1: int = 2,
        kernel2: int = 2,
        channels1: int = 64,
        channels2: int = 32,
        *,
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

    def _validate_params(self) -> None:
        super()._validate_params()
        check_device(self)

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Chain:
        if len(X) < 2:
            raise ValueError("A network cannot be trained on 1 sample.")
        weights = dict(self._trained_weights(X, y))
        mean, spread = mean_and_spread(y)
        head = Linear(
            weights=weights.pop("head").astype(float) * spread,
            intercept=weights.pop("head_bias").astype(float) * spread + mean,
        )
        return Chain(Network("convolutional", weights), head)

    def _trained_weights(self, X: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
        """Train, or reuse the result of the same seeded training."""
        if self.random_state is None:
            return self._train(X, y)
        network_params = [getattr(self, name) for name in CNNRegressor._get_param_names()]
        key = joblib.hash((network_params, X, y))
        with _TRAINED_LOCK:
            weights = _TRAINED.get(key)
        if weights is None:
            weights = self._train(X, y)
            with _TRAINED_LOCK:
                _TRAINED[key] = weights
        return weights

    def _train(self, X: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
        """The weights of a network that predicts the standardised target."""
        mean, spread = mean_and_spread(y)
        rng = np.random.default_rng(self.random_state)
        start = self._initial_weights(X.shape[1], rng)
        device = choose_device(self.device, PASSES_PER_COLUMN * self.batch_size * X.shape[1] * start["conv2"].size)
        kept_share = 1 - self.dropout

        def loss(weights: Weights, x: Tensor, target: Tensor) -> Tensor:
            is_kept = rng.random((len(x), DENSE_UNITS), dtype=np.float32) < kept_share
            hidden = convolutional(weights, x, training=True) * torch.from_numpy(is_kept).to(device)
            predicted = torch.addmm(weights["head_bias"], hidden, weights["head"], alpha=1 / kept_share)
            return F.mse_loss(predicted, target)

        return train(
            start,
            loss,
            (X, (y[:, None] - mean) / spread),
            epochs=self.epochs,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            rng=rng,
            device=device,
        )

    def _initial_weights(self, n_columns: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        kernels = (self.kernel1, self.kernel2)
        channels = (self.channels1, self.channels2)
        return initial_weights(n_columns, kernels=kernels, channels=channels, cbam=self.cbam, rng=rng)


class CNNSVRegressor(CNNRegressor):
    """The network of `CNNRegressor`, trained with a temporary linear head, and then an SVR on its dense layer.

    It reads a row as a sequence with one channel, so the columns should share a scale.

    Parameters
    ----------
    kernel1, kernel2 : int, default=2
        The widths of the two convolutions.
    channels1 : int, default=64
        The channels of the first convolution.
    channels2 : int, default=32
        The channels of the second.
    dropout : float, default=0.2
        The share of the dense layer's units that is dropped in each step.
    C : float, default=1.0
        The most weight that one row may have in the SVR, in the target's standard deviations.
    epsilon : float, default=0.1
        The largest error that costs the SVR nothing, in the target's standard deviations.
    cbam : bool, default=False
        Whether attention over channels and positions follows the convolutions.
    epochs : int, default=100
        The passes over the rows.
    batch_size : int, default=32
        The rows in each step.
    learning_rate : float, default=0.01
        Adam's step size.
    device : str, default="auto"
        A torch device, such as "cpu" or "cuda". "auto" takes a GPU only for work that is large enough to gain by it.
    random_state : int or None, default=0
        Seeds the first weights, the batches and the dropout.

    Attributes
    ----------
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).random((64, 4))
    >>> model = CNNSVRegressor(channels1=8, channels2=8, cbam=True, epochs=15).fit(X, X.sum(axis=1))
    >>> model.score(X, X.sum(axis=1)) > 0.7
    True
    """

    _parameter_constraints: ClassVar[Constraints] = CNNRegressor._parameter_constraints | {
        "C": [POSITIVE],
        "epsilon": [NOT_NEGATIVE],
    }

    def __init__(
        self,
        kernel1: int = 2,
        kernel2: int = 2,
        channels1: int = 64,
        channels2: int = 32,
        *,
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
            kernel1=kernel1,
            kernel2=kernel2,
            channels1=channels1,
            channels2=channels2,
            dropout=dropout,
            cbam=cbam,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            device=device,
            random_state=random_state,
        )
        self.C = C
        self.epsilon = epsilon

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Chain:
        network = super()._learn(X, y).first
        hidden = network(X)
        variances = hidden.var(axis=0)
        # scikit-learn's gamma="scale", 1 / (units × variance of all activations), in SVRegressor's terms.
        gamma = variances.mean() / hidden.var() if variances.any() else 1.0
        machine = SVRegressor(C=self.C, epsilon=self.epsilon, gamma=gamma).fit(hidden, y)
        return Chain(network, machine.form_)
