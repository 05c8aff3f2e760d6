"""The yarn paper's four-layer back-propagation network, with its two hidden widths chosen by grid search."""

from itertools import product
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, check_cv
from torch import Tensor, from_numpy
from torch.nn import functional as F

from millsight.forms.architectures import Weights, perceptron
from millsight.forms.base import Form, Network, Sum
from millsight.models.base import Classifier, Model, Regressor, indicators
from millsight.models.networks.training import choose_device, train

BATCH = 200
GRID_ROWS = 2000


class _BP(Model):
    """Every pair of `widths` is trained on every fold of `cv`, all as one stack of networks.

    `alpha` is the L2 penalty for the whole table, and `steps` the number of Adam steps on one batch of rows;
    it grows with the square root of the number of batches.
    """

    def __init__(
        self,
        widths: tuple[int, ...] = (4, 8, 16, 32),
        alpha: float = 1.0,
        steps: int = 150,
        learning_rate: float = 0.02,
        cv: Any = None,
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

    def _errors(self, scores: Tensor, Y: Tensor) -> Tensor:
        """The loss of each network on each row."""
        raise NotImplementedError

    def _network(self, X: np.ndarray, Y: np.ndarray) -> Network:
        rng = np.random.default_rng(self.random_state)
        centre, spread = X.mean(axis=0), np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)
        X = (X - centre) / spread
        grid = list(product(self.widths, repeat=2))
        self.widths_ = grid[0] if len(grid) == 1 or len(X) < 5 else self._search(X, Y, grid, rng)
        w = self._train(X, Y, [self.widths_], np.ones((len(X), 1)), rng)
        w["w1"] = w["w1"] / spread[:, None]
        w["b1"] = w["b1"] - centre @ w["w1"]
        return Network("perceptron", w)

    def _search(self, X: np.ndarray, Y: np.ndarray, grid: list[Any], rng: np.random.Generator) -> Any:
        cv = KFold(5, shuffle=True, random_state=self.random_state) if self.cv is None else check_cv(self.cv)
        folds = list(cv.split(X, Y[:, 0]))
        rows = np.sort(rng.permutation(len(X))[:GRID_ROWS])
        fitted, scored = (np.column_stack([np.isin(rows, fold[k]) for fold in folds]) for k in (0, 1))
        X, Y = X[rows], Y[rows]
        w = self._train(X, Y, [pair for pair in grid for _ in folds], np.tile(fitted, len(grid)), rng)
        scores = perceptron({name: from_numpy(array) for name, array in w.items()}, from_numpy(X).float())
        errors = self._errors(scores, from_numpy(Y).float()).numpy().reshape(len(grid), len(folds), -1)
        return grid[int((errors * scored.T).sum(axis=(1, 2)).argmin())]

    def _train(
        self, X: np.ndarray, Y: np.ndarray, shapes: list[Any], fitted: np.ndarray, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """Narrow networks are padded with zeros: a unit with no weights in or out gets no gradient, and stays out."""
        sizes = np.array([(X.shape[1], *pair, Y.shape[1]) for pair in shapes])
        start = {}
        for layer in (1, 2, 3):
            start[f"w{layer}"] = np.zeros((len(shapes), *sizes[:, layer - 1 : layer + 1].max(axis=0)))
            start[f"b{layer}"] = np.zeros((len(shapes), 1, sizes[:, layer].max()))
            for network, (inputs, outputs) in enumerate(sizes[:, layer - 1 : layer + 1]):
                bound = np.sqrt(6 / (inputs + outputs))
                start[f"w{layer}"][network, :inputs, :outputs] = rng.uniform(-bound, bound, (inputs, outputs))
                start[f"b{layer}"][network, :, :outputs] = rng.uniform(-bound, bound, outputs)

        def loss(w: Weights, x: Tensor, y: Tensor, share: Tensor) -> Tensor:
            return (self._errors(perceptron(w, x), y) * share.T).sum() / len(x)

        return train(
            start,
            loss,
            (X, Y, fitted * len(X) / fitted.sum(axis=0).clip(1)),
            epochs=max(1, int(self.steps / np.sqrt(-(-len(X) // BATCH)))),
            batch_size=BATCH,
            learning_rate=self.learning_rate,
            decay=dict.fromkeys(("w1", "w2", "w3"), self.alpha / len(X)),
            rng=rng,
            device=choose_device(self.device, 3 * min(BATCH, len(X)) * sum(w.size for w in start.values())),
        )


class BPRegressor(Regressor, _BP):
    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        mean, spread = y.mean(), y.std() or 1.0
        return Sum((self._network(X, (y[:, None] - mean) / spread),), np.array([spread]), np.array([mean]))

    def _errors(self, scores: Tensor, Y: Tensor) -> Tensor:
        return (scores - Y).square().sum(2) / 2


class BPClassifier(Classifier, _BP):
    def _learn(self, X: np.ndarray, y: np.ndarray) -> Form:
        return self._network(X, indicators(y))

    def _errors(self, scores: Tensor, Y: Tensor) -> Tensor:
        normaliser = F.softplus(scores[..., 0]) if scores.shape[2] == 1 else scores.logsumexp(2)
        return normaliser - (scores * Y).sum(2)
