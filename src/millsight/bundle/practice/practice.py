"""How a plant has been run, learned from its raw rows alone. It needs no model."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from millsight.bundle.practice.links import Link, find_link
from millsight.bundle.practice.pieces import piece_of, visited_pieces
from millsight.bundle.practice.totals import Total, find_batch_totals, find_totals
from millsight.bundle.ranges import Range, ranges_of
from millsight.portable import Portable
from millsight.preparation.encoder import as_category
from millsight.sampling import sample_rows
from millsight.tables.formats import Format

MAX_STUDIED_ROWS = 5000  # For totals and links.
MAX_KEPT_ROWS = 1000
MIN_KEPT_ROWS = 100
MAX_KEPT_CELLS = 50_000
MIN_STATE_ROWS = 5  # A number is a key only if two of its pieces have this many rows.
MAX_KEYS = 40


@dataclass(frozen=True, eq=False, kw_only=True)
class Practice(Portable, tag="practice"):
    """The values that each column has taken, how the columns go together, and some of the rows themselves."""

    ranges: dict[str, Range] = field(default_factory=dict)  # Of every column that it knows.
    pieces: dict[str, np.ndarray] = field(default_factory=dict)  # For the numbers that did not fill their range.
    totals: tuple[Total, ...] = ()
    links: tuple[Link, ...] = ()
    batch_totals: tuple[Total, ...] = ()  # Each of one column, over the components of a batch.
    codes: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # A category's are positions in its levels.
    formats: dict[str, Format] = field(default_factory=dict)  # How to read the columns that its model does not use.

    @property
    def rows(self) -> pd.DataFrame:
        """Production's rows, or a sample of many. Categories are text, and blanks are NaN."""
        columns = {}
        for (name, seen), codes in zip(self.ranges.items(), self.codes.T, strict=True):
            columns[name] = pd.Series(codes).map(dict(enumerate(seen["levels"]))) if "levels" in seen else codes
        return pd.DataFrame(columns)


def learn_practice(
    raw: pd.DataFrame,
    *,
    categories: Collection[str] = (),
    used: Collection[str] | None = None,
    batches: np.ndarray | None = None,
) -> Practice:
    """`categories` are numbers that stand for names. Of the columns not `used`, it keeps those that the others need.

    `batches` numbers each row's batch, where rows are components.

    >>> parts = np.random.default_rng(0).dirichlet([2, 2, 2], 40) * 100
    >>> [str(total) for total in learn_practice(pd.DataFrame(parts, columns=["a", "b", "c"])).totals]
    ['a + b + c is 100']
    """
    names = {name for name, column in raw.items() if name in categories or not pd.api.types.is_numeric_dtype(column)}
    table = pd.DataFrame({name: as_category(column) if name in names else column for name, column in raw.items()})
    ranges = ranges_of(table)
    codes = pd.DataFrame({name: _codes(table[name], seen) for name, seen in ranges.items()})
    numbers = [name for name, seen in ranges.items() if "levels" not in seen]
    studied = codes.iloc[sample_rows(len(codes), MAX_STUDIED_ROWS)]

    wanted = set(ranges if used is None else used)
    totals = [total for total in find_totals(studied[numbers].to_numpy(), numbers) if wanted & set(total.parts)]
    wanted.update(part for total in totals for part in total.parts)
    pieces = {name: visited_pieces(codes[name].to_numpy()) for name in numbers if name in wanted}
    links = _links(studied, ranges, pieces=pieces, wanted=wanted)
    wanted.update(link.key for link in links)

    kept = [name for name in ranges if name in wanted]
    n_rows = int(np.clip(MAX_KEPT_CELLS // max(len(kept), 1), MIN_KEPT_ROWS, MAX_KEPT_ROWS))
    return Practice(
        ranges={name: ranges[name] for name in kept},
        pieces={name: own for name, own in pieces.items() if own.tolist() != [[codes[name].min(), codes[name].max()]]},
        totals=tuple(totals),
        links=tuple(links),
        batch_totals=()
        if batches is None
        else find_batch_totals(codes[[name for name in numbers if name in wanted]], batches),
        codes=codes[kept].to_numpy()[sample_rows(len(codes), n_rows)],
    )


def _codes(column: pd.Series, seen: Range) -> np.ndarray:
    if "levels" in seen:
        column = column.map({level: position for position, level in enumerate(seen["levels"])})
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _links(
    codes: pd.DataFrame, ranges: dict[str, Range], *, pieces: dict[str, np.ndarray], wanted: set[str]
) -> list[Link]:
    """Named keys come first. Where two columns follow each other, the earlier link leads."""
    keys = {name: (codes[name].to_numpy(), len(seen["levels"])) for name, seen in ranges.items() if "levels" in seen}
    categories = set(keys)
    for name, own in pieces.items():
        values = codes[name].to_numpy()
        positions = piece_of(values, own)
        if np.sum(np.bincount(positions[np.isfinite(values)]) >= MIN_STATE_ROWS) > 1:
            keys[name] = (np.where(np.isfinite(values), positions, np.nan), len(own))

    links: list[Link] = []
    for key, (states, n_states) in list(keys.items())[:MAX_KEYS]:
        # Two columns that follow one name need no link of their own.
        named = [link for link in links if link.key in categories and key in link.columns and key not in categories]
        settled = {name for link in named for name in (link.key, *link.columns)}
        others = codes[[name for name in codes if name in wanted and name != key and name not in settled]]
        if n_states < 2 or not others.shape[1]:
            continue
        link = find_link(key, states, others, categories=categories, n_states=n_states)
        if link is not None:
            links.append(link)
    return links
