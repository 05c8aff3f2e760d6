"""Fingerprints of the rows that a model was trained on, so that they are never taken for a test of it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from millsight.dataset.identity import align_results, counts_rows, label_texts, match_rows
from millsight.portable import Portable


@dataclass(frozen=True, eq=False)
class TrainingRows(Portable, tag="training_rows"):
    """In the table's order: each row's result, and eight bytes for its inputs and for each of its labels."""

    inputs: np.ndarray
    results: np.ndarray
    labels: dict[str, np.ndarray]  # For each column of lots, identifiers or dates.
    formats: dict[str, dict[str, Any]]  # How those columns were read.

    @classmethod
    def of(
        cls, codes: np.ndarray, y: np.ndarray, labels: pd.DataFrame, formats: dict[str, dict[str, Any]]
    ) -> "TrainingRows":
        marks = {}
        for name, column in labels.items():
            texts = label_texts(column)
            if texts is not None and name in formats and "joined" not in formats[name] and not counts_rows(column):
                marks[name] = _text_marks(texts)
        kept = {name: {key: value for key, value in formats[name].items() if key != "levels"} for name in marks}
        return cls(fingerprints(codes, np.zeros(len(y))), y.astype(float), marks, kept)

    def includes(self, codes: np.ndarray, y: np.ndarray, table: pd.DataFrame) -> np.ndarray:
        """Which rows were trained on, given their inputs, their results, and the table that may hold their labels."""
        inputs = fingerprints(codes, np.zeros(len(y)))
        y = align_results(self.inputs, self.results, inputs, y)
        old = self.inputs + fingerprints(np.zeros((len(self.results), 0)), self.results)
        new = inputs + fingerprints(codes[:, :0], y)
        old_labels = np.zeros_like(old)
        new_labels = np.zeros_like(new)
        labelled = False
        for name in table.columns.intersection(list(self.labels)):
            texts = label_texts(table[name])
            if texts is not None:
                old_labels = old_labels * np.uint64(31) + self.labels[name]
                new_labels = new_labels * np.uint64(31) + _text_marks(texts)
                labelled = True
        if labelled:
            return match_rows(old, new, old_labels, new_labels) >= 0
        return match_rows(old, new) >= 0


def fingerprints(codes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Eight bytes a row, from its inputs and target in single precision, which survives being saved as text."""
    cells = np.nan_to_num(np.column_stack([codes, y]), nan=-1e38).astype("<f4") + np.float32(0)
    return _marks(row.tobytes() for row in cells)


def _text_marks(texts: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(texts)
    return _marks(text.encode() for text in distinct)[codes]


def _marks(contents: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(hashlib.blake2b(content, digest_size=8).digest() for content in contents), "<u8")
