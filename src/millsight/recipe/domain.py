"""Which rows are unlike those that the model was trained on."""

from dataclasses import dataclass, replace

import numpy as np

from millsight.data.encoder import UNSEEN, Encoder
from millsight.data.portable import Portable
from millsight.evaluation.intervals import conformal_quantile

ORDINARY = 0.98  # The share of ordinary new rows that are not flagged.
REFERENCE_ROWS = 1000
BLOCK = 512
CLIP = 5.0


@dataclass(frozen=True, eq=False)
class Domain(Portable, tag="domain"):
    """Three signals: a value beyond its range, a broken tie between correlated inputs, and a lack of near rows.

    Each is divided by its usual held-out size, and the largest meets one threshold, which is 1.
    """

    low: np.ndarray  # For each column of codes; infinite for a category.
    high: np.ndarray
    centre: np.ndarray  # The rest are for the columns of the model's matrix.
    spread: np.ndarray
    tied: np.ndarray  # Columns that others predict well.
    ties: np.ndarray  # (columns, tied): turns a standardised row into its tied columns' scaled residuals.
    reference: np.ndarray  # Standardised training rows.
    limits: np.ndarray  # One for each signal.

    def strangeness(self, codes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Above 1 is out of range. An unseen category is infinitely strange."""
        return (self._signals(codes, matrix) / self.limits).max(axis=1)

    def culprits(self, encoder: Encoder, codes: np.ndarray, matrix: np.ndarray) -> list[str]:
        """For each row, which inputs put it out of range."""
        names, z = np.array(encoder.columns, dtype=object), self._standard(matrix)
        beyond, broken = self._beyond(codes) / self.limits[0], np.abs(z @ self.ties) / self.limits[1]
        found = []
        for row in range(len(codes)):
            if beyond[row].max() > 1:
                worst = [j for j in np.argsort(-beyond[row])[:5] if beyond[row, j] > 1]
                kinds = np.where(encoder.categorical[worst], "an unseen category", "outside the training range")
                found.append("; ".join(f"{name} is {kind}" for name, kind in zip(names[worst], kinds, strict=True)))
                continue
            if broken[row].max(initial=0) > 1:
                weights = np.abs(self.ties[:, broken[row].argmax()])
            else:
                gaps = np.square(self.reference - z[row])
                weights = gaps[gaps.sum(axis=1).argmin()]
            weights = np.bincount(encoder.players, weights)
            worst = [j for j in np.argsort(-weights)[:3] if weights[j] > 0.25 * weights.max()]
            found.append(f"an unusual combination of {', '.join(names[worst])}")
        return found

    def _signals(self, codes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        signals = np.empty((len(codes), 3))
        lengths = np.square(self.reference).sum(axis=1) / 2
        for start in range(0, len(codes), BLOCK):
            rows = slice(start, start + BLOCK)
            z = self._standard(matrix[rows])
            closeness = z @ self.reference.T
            closeness -= lengths
            nearest = self.reference[closeness.argmax(axis=1)]
            nearest -= z
            signals[rows, 0] = self._beyond(codes[rows]).max(axis=1)
            signals[rows, 1] = np.abs(z @ self.ties).max(axis=1, initial=0)
            signals[rows, 2] = np.sqrt(np.einsum("ij,ij->i", nearest, nearest))
        return signals

    def _standard(self, matrix: np.ndarray) -> np.ndarray:
        return ((matrix - self.centre) / self.spread).clip(-CLIP, CLIP).astype(np.float32)

    def _beyond(self, codes: np.ndarray) -> np.ndarray:
        """How far each cell is outside its column's range, as a share of that range."""
        category = np.isinf(self.low)
        span = np.where(category | (self.high == self.low), 1.0, self.high - self.low)
        beyond = np.fmax(np.maximum(self.low - codes, codes - self.high), 0) / span
        beyond[:, category] = np.where(codes[:, category] == UNSEEN, np.inf, 0)
        return beyond


def learn_domain(encoder: Encoder, codes: np.ndarray, splits: list[tuple[np.ndarray, np.ndarray]]) -> Domain:
    """Thresholds come from rows held out of each split, so that they suit new rows however many the columns."""
    matrix = encoder.expand(codes)
    signals = [_describe(encoder, codes[a], matrix[a])._signals(codes[b], matrix[b]) for a, b in splits]
    held = np.concatenate(signals)
    usual = np.maximum(np.quantile(held, ORDINARY, axis=0), [0.05, 1.0, 0.5])
    threshold = max(conformal_quantile(np.sort((held / usual).max(axis=1)), ORDINARY), 1.0) * (1 + 1e-5)
    return replace(_describe(encoder, codes, matrix), limits=usual * threshold)


def _describe(encoder: Encoder, codes: np.ndarray, matrix: np.ndarray) -> Domain:
    filled, numeric = np.where(np.isfinite(codes), codes, encoder.fill), ~encoder.categorical[encoder.players]
    low, high = np.where(encoder.categorical, [[-np.inf], [np.inf]], [filled.min(axis=0), filled.max(axis=0)])
    spread = np.where(numeric & (np.ptp(matrix, axis=0) > 0), matrix.std(axis=0), 1.0)
    none = np.zeros(0)
    domain = Domain(low, high, matrix.mean(axis=0), spread, none, none, none, np.ones(3))
    z = domain._standard(matrix)
    tied, ties = _ties(z.astype(float), numeric)
    distinct = z[np.sort(np.unique(z @ np.random.default_rng(0).normal(size=z.shape[1]), return_index=True)[1])]
    reference = np.random.default_rng(0).permutation(distinct)[:REFERENCE_ROWS]
    return replace(domain, tied=tied, ties=ties.astype(np.float32), reference=reference)


def _ties(z: np.ndarray, numeric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Regress each number on its closest partner and, given rows enough, on all the other columns."""
    count, width = z.shape
    moments = z.T @ z / count + 1e-4 * np.eye(width)
    scale = np.sqrt(moments.diagonal())
    partner = np.abs(moments / np.outer(scale, scale) - np.eye(width)).argmax(axis=0)
    own = np.arange(width)
    ties = np.eye(width)
    ties[partner, own] -= np.where(partner == own, 0, moments[partner, own] / moments[partner, partner])
    if count >= 4 * width > 8:
        precision = np.linalg.inv(moments + 1e-3 * np.eye(width))
        ties, own = np.hstack([ties, precision / precision.diagonal()]), np.tile(own, 2)
    residuals = np.abs(z @ ties)
    useful = numeric[own] & (np.square(residuals).mean(axis=0) < 0.5 * moments[own, own])
    return own[useful], ties[:, useful] / np.maximum(np.quantile(residuals[:, useful], 0.995, axis=0), 0.1)
