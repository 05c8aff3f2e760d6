"""Load a model, read a file as training did, predict, and say whether the model still holds."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import yaml

from millsight.assembly.joins import join_tables, joined_file
from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.monitor.checkup import Checkup, check_up
from millsight.tables.reading import ReadOptions, Source, read_source, source_from_frame
from millsight.tables.writing import write_table
from millsight.tracking.registry import model_folder
from millsight.tracking.saved import load_folder

log = logging.getLogger(__name__)

# Decisions that may lose a row or a cell, or use one that the user does not see.
TOLD = ("header", "notes", "blocks", "totals", "short_rows", "encoding", "sentinels", "hidden", "strays")


@dataclass(frozen=True)
class Predicted:
    table: pd.DataFrame  # The assembled inputs.
    added: pd.DataFrame
    checkup: Checkup | None  # Where the file holds the target.


def load(model: str | os.PathLike[str] | Bundle) -> Bundle:
    """NAME (its champion), NAME@alias, NAME/3, an MLflow URI or a model's folder."""
    return model if isinstance(model, Bundle) else load_folder(model_folder(os.fspath(model)))


def read_inputs(
    bundle: Bundle,
    table: pd.DataFrame | str | os.PathLike[str],
    sheet: str | None = None,
    overrides: Sequence[str] = (),
    join: Sequence[str] = (),
    *,
    labels: bool = True,
) -> Source:
    """The columns that the model needs, and the target and the rows' `labels` if they are there.

    `join` names files as training's --join did.
    """
    settings = _settings(overrides)
    join = [*join, *np.atleast_1d(settings.pop("join", ())).tolist()]
    options = ReadOptions(sheet=settings.pop("sheet", sheet), **settings)
    formats = bundle.formats | (
        {bundle.target: bundle.target_format | {"optional": True}} if bundle.target_format else {}
    )
    if labels:
        formats |= bundle.label_formats
    elsewhere = {
        name: form["joined"]
        for name, form in bundle.formats.items()
        if form.get("joined", {}).get("file", len(join)) < len(join)
    }
    keys = {
        origin["key"]: origin["key_format"] for origin in elsewhere.values() if "joined" not in origin["key_format"]
    }
    own = keys | {name: form for name, form in formats.items() if name not in elsewhere and name not in keys}
    try:
        source = (
            source_from_frame(table, options, formats=own)
            if isinstance(table, pd.DataFrame)
            else read_source(table, options, formats=own)
        )
    except UserError as error:
        if "lacks" in str(error) and not join and any("joined" in form for form in bundle.formats.values()):
            raise UserError(f"{error} Training joined another file; name the new one with --join.") from error
        raise
    for number, file in enumerate(join):
        if wanted := {name: origin for name, origin in elsewhere.items() if origin["file"] == number}:
            first, renamed = next(iter(wanted.values())), {origin["column"]: name for name, origin in wanted.items()}
            theirs = {first["key"]: first["key_format"]} | {column: formats[name] for column, name in renamed.items()}
            with joined_file(file):
                other = read_source(file, options.for_joined(), formats=theirs).table.rename(columns=renamed)
            source = replace(source, table=join_tables(source.table, other, first["key"]))
        else:
            log.warning("The model needs no column of %s, so it was not read.", file)
    for finding in source.findings:
        if finding.kind in TOLD:
            log.warning("%s", finding.message)
    return source


def predict(
    bundle: Bundle, source: Source, output: str | None, explain: bool = False, level: float | None = None
) -> Predicted:
    try:
        table = bundle.assemble(source.table, (bundle.target, *bundle.label_formats))
    except UserError as error:  # A fault in the results costs only the check against them.
        table = bundle.assemble(source.table.drop(columns=[bundle.target, *bundle.label_formats], errors="ignore"))
        log.warning("The predictions were not checked against the results. %s", error)
    added = bundle.evaluate(table, explain, level)
    if output is not None:
        write_table(output, added, _one_row_a_batch(bundle, source) if bundle.key else source)
    return Predicted(table, added, _check_up(bundle, table) if bundle.target in table else None)


def _check_up(bundle: Bundle, table: pd.DataFrame) -> Checkup | None:
    new = table[bundle.unseen(table)]
    if new.empty:
        return None
    truth, predicted = bundle.against_truth(new)
    if bundle.calibration:
        return check_up(truth, predicted, None, bundle.calibration.decide(predicted), bundle.metrics)
    codes = bundle.encoder_.codes(new)
    forecast = bundle.forecast(codes, bundle.encoder_.expand(codes))
    lower, upper = forecast.interval()
    promised = dict(bundle.metrics)
    if forecast.added_variance is not None:  # Blanks and new categories make errors larger, and no model stale.
        room = np.sqrt(1 + forecast.added_variance.mean() / max(promised["cv_rmse"] ** 2, 1e-300))
        promised |= {name: room * promised[name] for name in ("cv_rmse", "cv_mae")}
    return check_up(truth, predicted, (lower <= truth) & (truth <= upper), None, promised)


def _one_row_a_batch(bundle: Bundle, source: Source) -> Source:
    """The file's own cells, in the columns that are the same throughout each batch."""
    assert bundle.assembly
    batch = bundle.assembly.batch_of(source.table)
    first = np.unique(batch, return_index=True)[1]
    codes = [pd.factorize(source.cells.iloc[:, j])[0] for j in range(source.cells.shape[1])]
    kept = [
        j
        for j, code in enumerate(codes)
        if j == source.positions.get(str(bundle.key)) or (code == code[first][batch]).all()
    ]
    return replace(
        source,
        table=source.table.iloc[first].reset_index(drop=True),
        cells=source.cells.iloc[first, kept],
        lines=source.lines[first],
        positions={name: kept.index(j) for name, j in source.positions.items() if j in kept},
        headings=tuple(source.headings[j] for j in kept),
    )


def _settings(overrides: Sequence[str]) -> dict[str, Any]:
    known = {f"data.read.{name}" for name in ReadOptions.__dataclass_fields__} | {"data.join"}
    settings = {}
    for key, _, value in (override.partition("=") for override in overrides):
        if key not in known:
            raise UserError(f"{key!r} is not a setting for reading a file. Those are: {', '.join(sorted(known))}.")
        try:  # Among blanks, `off` is a word and 1.10 is not 1.1.
            loader = yaml.BaseLoader if key.endswith("missing") else yaml.SafeLoader
            settings[key.rpartition(".")[2]] = yaml.load(value, loader)
        except yaml.YAMLError:
            settings[key.rpartition(".")[2]] = value
    return settings
