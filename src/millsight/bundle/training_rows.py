"""Fingerprints of the rows that a model was trained on, so that they are never taken for a test of it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from millsight.dataset.identity import align_results, counts_rows, label_texts, match_rows
from millsight.portable import Portable
from millsight.tables.formats import Format

BLANK_STAND_IN = -1e38  # NaN has many bit patterns, so a blank is hashed as this number.
HASH_BYTES = 8
HASH_MULTIPLIER = np.uint64(31)  # Combines the hashes of several columns so that their order counts.


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingRows(Portable, tag="training_rows"):
    """In the table's order: each row's result, and a hash of its inputs and of each of its labels."""

    inputs: np.ndarray
    results: np.ndarray
    labels: dict[str, np.ndarray]  # For each column of lots, identifiers or dates.
    formats: dict[str, Format]  # How those columns were read.

    @classmethod
    def of(cls, codes: np.ndarray, y: np.ndarray, *, labels: pd.DataFrame, formats: dict[str, Format]) -> Self:
        """Only the labels are kept that are in the table's own file and do more than number its rows."""
        label_hashes = {}
        label_formats = {}
        for name, column in labels.items():
            texts = label_texts(column)
            is_own = name in formats and "joined" not in formats[name]
            if texts is not None and is_own and not counts_rows(column):
                label_hashes[name] = _hash_texts(texts)
                label_formats[name] = formats[name].copy()
                label_formats[name].pop("levels", None)
        return cls(inputs=_hash_inputs(codes), results=y.astype(float), labels=label_hashes, formats=label_formats)

    def includes(self, codes: np.ndarray, y: np.ndarray, table: pd.DataFrame) -> np.ndarray:
        """Which rows were trained on, given their inputs, their results, and the table that may hold their labels."""
        inputs = _hash_inputs(codes)
        results = align_results(self.inputs, self.results, inputs, y)
        old_rows = self.inputs + _hash_results(self.results)
        new_rows = inputs + _hash_results(results)

        labels = self._label_hashes(table)
        if not labels:
            return match_rows(old_rows, new_rows) >= 0
        old_labels = combined_hash([self.labels[name] for name in labels])
        new_labels = combined_hash(list(labels.values()))
        return match_rows(old_rows, new_rows, old_labels, new_labels) >= 0

    def _label_hashes(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        """Of the training rows' columns of labels that this table has too."""
        hashes = {}
        for name in table.columns.intersection(list(self.labels)):
            texts = label_texts(table[name])
            if texts is not None:
                hashes[name] = _hash_texts(texts)
        return hashes


def fingerprints(codes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A hash of each row's inputs and target in single precision, which survives being saved as text."""
    cells = np.nan_to_num(np.column_stack([codes, y]), nan=BLANK_STAND_IN).astype("<f4")
    cells += np.float32(0)  # Turns −0 into 0.
    return _hash(row.tobytes() for row in cells)


def hash_cells(column: pd.Series) -> np.ndarray:
    """A hash of each of a column's numbers or texts."""
    if pd.api.types.is_numeric_dtype(column):
        return _hash_results(column.to_numpy(dtype=float))
    return _hash_texts(column.astype(object).fillna("").map(str))


def _hash_inputs(codes: np.ndarray) -> np.ndarray:
    return fingerprints(codes, np.zeros(len(codes)))


def _hash_results(y: np.ndarray) -> np.ndarray:
    return fingerprints(np.zeros((len(y), 0)), y)


def _hash_texts(texts: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(texts)
    return _hash(text.encode() for text in distinct)[codes]


def _hash(contents: Iterable[bytes]) -> np.ndarray:
    digests = (hashlib.blake2b(content, digest_size=HASH_BYTES).digest() for content in contents)
    return np.frombuffer(b"".join(digests), f"<u{HASH_BYTES}")


def combined_hash(columns: list[np.ndarray]) -> np.ndarray:
    """One hash for each row, from one for each of its cells."""
    combined = np.zeros_like(columns[0])
    for hashes in columns:
        combined = combined * HASH_MULTIPLIER + hashes
    return combined
