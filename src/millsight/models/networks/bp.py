"""The yarn paper's four-layer back-propagation network, with its two hidden widths chosen by grid search."""

import math
from collections.abc import Sequence
from itertools import product
from numbers import Integral
from typing import ClassVar

import numpy as np
from sklearn.model_selection import KFold, check_cv
from torch import Tensor, from_numpy
from torch.nn import functional as F

from millsight.forms import Form, Network, Sum
from millsight.forms.architectures import Weights, perceptron
from millsight.models.base import Classifier, Model, Regressor, indicators, mean_and_spread
from millsight.models.networks.training import check_device, choose_device, train
from millsight.models.parameters import CV, NOT_NEGATIVE, ONE_OR_MORE, POSITIVE, Constraints, invalid_parameter

Widths = tuple[int, ...]  # Of the two hidden layers.

BATCH_ROWS = 200
DEFAULT_FOLDS = 5
MAX_SEARCH_ROWS = 2000
PASSES_PER_STEP = 3  # The backward pass has twice the multiplications of the forward one.


class _BP(Model):
    """Every pair of widths is trained on every fold, all as one stack of networks."""

    _parameter_constraints: ClassVar[Constraints] = {
        "widths": ["array-like"],
        "alpha": [NOT_NEGATIVE],
        "steps": [ONE_OR_MORE],
        "learning_rate": [POSITIVE],
        "cv": ["cv_object"],
        "device": [str],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        widths: Sequence[int] = (4, 8, 16, 32),
        *,
        alpha: float = 1.0,
        steps: int = 150,
        learning_rate: float = 0.02,
        cv: CV | None = None,
        device: str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.widths = widths
        self.alpha = alpha
        self.steps = steps
        self.learning_rate = learning_rate
        self.cv = cv
        self.device = device
        self.random_state = random_state

    def _validate_params(self) -> None:
        super()._validate_params()
        check_device(self)
        if len(self.widths) == 0 or not all(isinstance(width, Integral) and width > 0 for width in self.widths):
            raise invalid_parameter(self, "widths", "a list of whole numbers from 1 up")

    def _row_losses(self, scores: Tensor, Y: Tensor) -> Tensor:
        """The loss of each network on each row."""
        raise NotImplementedError

    def _network(self, X: np.ndarray, Y: np.ndarray) -> Network:
        """Choose the widths and train on standardised columns. The network that is returned reads `X` as it is."""
        rng = np.random.default_rng(self.random_state)
        centre = X.mean(axis=0)
        spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
        standard = (X - centre) / spread
        self.widths_ = self._choose_widths(standard, Y, rng)
        weights = self._train(standard, Y, stack=[self.widths_], is_training_row=np.ones((len(X), 1)), rng=rng)
        weights["w1"] = weights["w1"] / spread[:, None]
        weights["b1"] = weights["b1"] - centre @ weights["w1"]
        return Network("perceptron", weights)

    def _choose_widths(self, X: np.ndarray, Y: np.ndarray, rng: np.random.Generator) -> Widths:
        grid = list(product(self.widths, repeat=2))
        if len(grid) == 1 or len(X) < DEFAULT_FOLDS:
            return grid[0]
        cv = KFold(DEFAULT_FOLDS, shuffle=True, random_state=self.random_state) if self.cv is None else self.cv
        folds = list(check_cv(cv).split(X, Y[:, 0]))
        rows = np.sort(rng.permutation(len(X))[:MAX_SEARCH_ROWS])
        is_training_row = np.column_stack([np.isin(rows, training) for training, _ in folds])
        is_test_row = np.column_stack([np.isin(rows, test) for _, test in folds])

        stack = [widths for widths in grid for _ in folds]
        trained = self._train(
            X[rows], Y[rows], stack=stack, is_training_row=np.tile(is_training_row, len(grid)), rng=rng
        )
        weights = {name: from_numpy(array) for name, array in trained.items()}
        scores = perceptron(weights, from_numpy(X[rows]).float())
        losses = self._row_losses(scores, from_numpy(Y[rows]).float()).numpy().reshape(len(grid), len(folds), -1)
        test_losses = np.where(is_test_row.T, losses, 0).sum(axis=(1, 2))
        return grid[int(test_losses.argmin())]

    def _train(
        self,
        X: np.ndarray,
        Y: np.ndarray,
        *,
        stack: list[Widths],
        is_training_row: np.ndarray,
        rng: np.random.Generator,
    ) -> dict[str, np.ndarray]:
        """Train a network for each entry of `stack`, on the rows that its column of `is_training_row` marks."""
        n_rows = len(X)
        start = _initial_weights(np.array([(X.shape[1], *widths, Y.shape[1]) for widths in stack]), rng)
        row_weights = is_training_row * n_rows / is_training_row.sum(axis=0).clip(1)
        n_batches = math.ceil(n_rows / BATCH_ROWS)
        n_weights = sum(array.size for array in start.values())

        def loss(weights: Weights, x: Tensor, y: Tensor, batch_weights: Tensor) -> Tensor:
            return (self._row_losses(perceptron(weights, x), y) * batch_weights.T).sum() / len(x)

        return train(
            start,
            loss,
            (X, Y, row_weights),
            epochs=max(1, int(self.steps / np.sqrt(n_batches))),
            batch_size=BATCH_ROWS,
            learning_rate=self.learning_rate,
            decay=dict.fromkeys(("w1", "w2", "w3"), self.alpha / n_rows),
            rng=rng,
            device=choose_device(self.device, PASSES_PER_STEP * min(BATCH_ROWS, n_rows) * n_weights),
        )


def _initial_weights(sizes: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Glorot's uniform start for a stack of networks. `sizes` has a row of four layer sizes for each network.

    Narrow networks are padded with zeros: a unit with no weights in or out gets no gradient, and stays unused.
    """
    start = {}
    for layer in (1, 2, 3):
        fans_in, fans_out = sizes[:, layer - 1], sizes[:, layer]
        weights = np.zeros((len(sizes), fans_in.max(), fans_out.max()))
        biases = np.zeros((len(sizes), 1, fans_out.max()))
        for network, (fan_in, fan_out) in enumerate(zip(fans_in, fans_out, strict=True)):
            bound = np.sqrt(6 / (fan_in + fan_out))
            weights[network, :fan_in, :fan_out] = rng.uniform(-bound, bound, (fan_in, fan_out))
            biases[network, :, :fan_out] = rng.uniform(-bound, bound, fan_out)
        start[f"w{layer}"] = weights
        start[f"b{layer}"] = biases
    return start


class BPRegressor(Regressor, _BP):
    """A network with two hidden tanh layers for a quantity, whose widths are chosen by cross-validation.

    It standardises its columns and its target, so they may be in any units.

    Parameters
    ----------
    widths : sequence of int, default=(4, 8, 16, 32)
        The widths that each hidden layer may have.
    alpha : float, default=1.0
        The L2 penalty on the weights, for the whole table.
    steps : int, default=150
        The Adam steps on a table of one batch (200 rows). They grow with the square root of the number of batches.
    learning_rate : float, default=0.02
        Adam's step size.
    cv : int, splitter or list of (train, test), optional
        The folds that choose the widths. The default is five shuffled folds.
    device : str, default="auto"
        A torch device, such as "cpu" or "cuda". "auto" takes a GPU only for work that is large enough to gain by it.
    random_state : int or None, default=0
        Seeds the folds, the first weights and the batches.

    Attributes
    ----------
    widths_ : tuple of (int, int)
        The hidden layers' chosen widths.
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(0, 1, 30)[:, None]
    >>> model = BPRegressor(widths=(8,), steps=50).fit(X, 200 + 100 * X[:, 0])
    >>> model.predict([[0.5]]).round(-1).tolist(), model.widths_
    ([250.0], (8, 8))
    """

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        mean, spread = mean_and_spread(y)
        network = self._network(X, (y[:, None] - mean) / spread)
        return Sum((network,), weights=np.array([spread]), intercept=np.array([mean]))

    def _row_losses(self, scores: Tensor, Y: Tensor) -> Tensor:
        return (scores - Y).square().sum(2) / 2


class BPClassifier(Classifier, _BP):
    """A network with two hidden tanh layers for classes, whose widths are chosen by cross-validation.

    It standardises its columns, so they may be in any units.

    Parameters
    ----------
    widths : sequence of int, default=(4, 8, 16, 32)
        The widths that each hidden layer may have.
    alpha : float, default=1.0
        The L2 penalty on the weights, for the whole table.
    steps : int, default=150
        The Adam steps on a table of one batch (200 rows). They grow with the square root of the number of batches.
    learning_rate : float, default=0.02
        Adam's step size.
    cv : int, splitter or list of (train, test), optional
        The folds that choose the widths. The default is five shuffled folds.
    device : str, default="auto"
        A torch device, such as "cpu" or "cuda". "auto" takes a GPU only for work that is large enough to gain by it.
    random_state : int or None, default=0
        Seeds the folds, the first weights and the batches.

    Attributes
    ----------
    widths_ : tuple of (int, int)
        The hidden layers' chosen widths.
    classes_ : ndarray of shape (n_classes,)
        The classes, in sorted order.
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(0, 1, 30)[:, None]
    >>> model = BPClassifier(widths=(8,), steps=50).fit(X, X[:, 0] > 0.6)
    >>> model.predict([[0.1], [0.9]]).tolist()
    [False, True]
    """

    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        return self._network(X, indicators(y))

    def _row_losses(self, scores: Tensor, Y: Tensor) -> Tensor:
        is_binary = scores.shape[2] == 1
        log_normaliser = F.softplus(scores[..., 0]) if is_binary else scores.logsumexp(2)
        return log_normaliser - (scores * Y).sum(2)
