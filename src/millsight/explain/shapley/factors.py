"""A kernel form as a sum over centres of products over players, which is what makes its game easy."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from millsight.explain.shapley.game import Game
from millsight.forms import Kernel, NearlyAdditive, Rotated
from millsight.forms.rich_kernels import rising_columns, within_reach

MIN_FACTOR = 1e-200  # Keeps a factor positive where it would underflow.


@dataclass(frozen=True, eq=False)
class Product:
    """A kernel form under the amplitude of a `Tilted`, whose `slopes` are zero where there is none."""

    form: Kernel | NearlyAdditive | Rotated
    slopes: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs)."""
        return np.exp(within_reach(X) @ self.slopes)[:, None] * self.form(X)

    def distances(self, X: np.ndarray, point: np.ndarray) -> np.ndarray:
        """How far each row is from a point, as the kernel measures it."""
        gaps = X - point
        if isinstance(self.form, Rotated):
            return np.square(gaps @ self.form.axes).sum(axis=1)
        power = self.form.power if isinstance(self.form, Kernel) else 1
        return np.abs(gaps) ** power @ self.form.rates

    def factors(self, X: np.ndarray, centres: np.ndarray, game: Game) -> np.ndarray:
        """Each player's factor, of shape (rows, players, centres), for centres of shape (columns, centres).

        A rotated kernel's leave out exp(−‖x · axes‖²), which is no product but is the same for all centres.
        """
        form = self.form
        log_amplitudes = _by_player(within_reach(X) * self.slopes, game.players, game.size)
        if isinstance(form, NearlyAdditive):
            rows = rising_columns(X * form.rates)
            others = rising_columns(centres.T * form.rates)
            return _nearly_additive(rows, others, form.shares, players=game.players, starts=np.exp(log_amplitudes))
        if isinstance(form, Rotated):
            by_column = (2 * X[..., None] - centres) * (form.axes @ form.axes.T @ centres)
            exponents = np.eye(game.size)[:, game.players] @ by_column + log_amplitudes[..., None]
        else:
            exponents = _exponents(X, centres, form.rates, form.power, players=game.players, starts=log_amplitudes)
        return np.exp(exponents, out=exponents)


@njit(cache=True, nogil=True, fastmath=True)
def _exponents(  # noqa: PLR0917 (numba has no keyword-only arguments)
    X: np.ndarray, centres: np.ndarray, rates: np.ndarray, power: int, players: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    exponents = _for_each_centre(starts, centres.shape[1])
    least = np.log(MIN_FACTOR)
    for i in range(len(X)):
        for j in range(X.shape[1]):
            totals = exponents[i, players[j]]
            cell = X[i, j]
            rate = rates[j]
            for s in range(len(totals)):
                gap = abs(cell - centres[j, s])
                distance = gap * gap if power == 2 else gap
                totals[s] = max(totals[s] - rate * distance, least)
    return exponents


@njit(cache=True, nogil=True, fastmath=True)
def _nearly_additive(
    rising: np.ndarray, centres: np.ndarray, shares: np.ndarray, players: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """The rows and centres are as `fill_nearly_additive` takes them."""
    factors = _for_each_centre(starts, centres.shape[1])
    inverses = 1 / centres
    for i in range(len(factors)):
        for j in range(len(centres)):
            totals = factors[i, players[j]]
            up = shares[j] * rising[j, i]
            down = shares[j] / rising[j, i]
            rest = 1 - shares[j]
            for s in range(len(totals)):
                totals[s] = max(totals[s] * (rest + min(up * inverses[j, s], down * centres[j, s])), MIN_FACTOR)
    return factors


@njit(cache=True, nogil=True)
def _by_player(by_column: np.ndarray, players: np.ndarray, n_players: int) -> np.ndarray:
    sums = np.zeros((len(by_column), n_players))
    for i in range(len(by_column)):
        for j in range(len(players)):
            sums[i, players[j]] += by_column[i, j]
    return sums


@njit(cache=True, nogil=True)
def _for_each_centre(values: np.ndarray, n_centres: int) -> np.ndarray:
    repeated = np.empty((*values.shape, n_centres))
    for i in range(len(values)):
        for j in range(values.shape[1]):
            for s in range(n_centres):
                repeated[i, j, s] = values[i, j]
    return repeated
