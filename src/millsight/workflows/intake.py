"""Read, assemble and check: the steps that `check` and `train` share."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from hydra.utils import instantiate

from millsight.assembly.assembly import Assembly
from millsight.assembly.joins import join_tables, joined_file
from millsight.dataset.assembled_roles import assemble_for
from millsight.dataset.bounds import parse_bounds
from millsight.dataset.dataset import Dataset, Roles
from millsight.dataset.roles import examine
from millsight.errors import UserError
from millsight.findings import Finding
from millsight.names import fitting, match_column
from millsight.tables.reading import ReadOptions, Source, read_source, source_from_frame

SIMULATED = Finding("simulated", "These data are simulated: no mill produced them.")


@dataclass(frozen=True)
class Intake:
    source: Source
    assembly: Assembly | None
    data: Dataset
    origin: str  # The file's name, or that the data are simulated.
    simulated: bool

    @property
    def data_hash(self) -> str:
        """Of the table's content as it was read, whatever the file's name or dialect."""
        table = self.source.table
        cells = pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()
        return hashlib.sha256("\0".join(table.columns).encode() + cells).hexdigest()


def take_in(settings: dict[str, Any], option: str, table: pd.DataFrame | None = None) -> Intake:
    """`settings` is the `data` group, and `option` its name."""
    simulated = table is None and settings["file"] is None
    source = read(settings, table)
    if settings["target"] is None:
        raise UserError(
            f"Name the column to predict with --target. The columns are: {', '.join(source.table.columns[:40])}."
        )
    roles, assembly = _roles(settings), _assembly(settings)
    assembled, roles, notes = assemble_for(source.table, assembly, roles) if assembly else (source.table, roles, [])
    percent_columns = [name for name, column_format in source.formats.items() if column_format.get("unit") == "%"]
    data = examine(assembled, roles, (*[SIMULATED] * simulated, *source.findings, *notes), percent_columns)
    origin = f"simulated {option}" if simulated else "a DataFrame" if table is not None else Path(settings["file"]).name
    return Intake(source, assembly, data, origin, simulated)


def read(settings: dict[str, Any], table: pd.DataFrame | None = None) -> Source:
    ignore = [*names(settings["ignore"]), *names(settings["outcomes"])]
    ignore = [name for name in ignore if name != str(settings["target"])]
    options = build(ReadOptions, settings["read"], "data.read")
    said: dict[str, Any] = {"ignore": ignore, "categories": names(settings["categories"])}
    said["results"] = [  # A zero in these is what happened, and never a sensor's dropout.
        *names(settings["target"]),
        *names(settings["outcomes"]),
        *names(settings["assembly"].get("weight")),
        *names(settings["assembly"].get("amounts")),
    ]
    if table is not None:
        source = source_from_frame(table, options, **said)
    elif settings["file"] is not None:
        source = read_source(settings["file"], options, **said)
    elif settings["simulator"]:
        source = source_from_frame(instantiate(settings["simulator"]), options, **said)
    else:
        raise UserError("Name a file to read, or choose simulated data: data=yarn, data=carpet or data=nozzle.")
    files, keys = names(settings["join"]), names(settings["join_on"])
    if files and len(keys) not in (1, len(files)):
        raise UserError("Name the column to join on with --on: once, or once for each --join.")
    for number, file in enumerate(files):
        key = match_column(typed := keys[number % len(keys)], source.table.columns)
        with joined_file(file):
            other = read_source(file, options.for_joined(), **said)
            theirs = match_column(typed, other.table.columns)
        other = replace(other, table=other.table.rename(columns={theirs: key}))
        source = _joined(source, other, key, number, [*ignore, *names(settings["target"])])
    return source


def names(value: Any) -> tuple[str, ...]:
    return (
        ()
        if value is None
        else tuple(map(str, value if isinstance(value, Sequence) and not isinstance(value, str) else [value]))
    )


def build(kind: Any, settings: dict[str, Any], where: str) -> Any:
    try:
        return kind(**settings)
    except TypeError as error:
        raise UserError(f"{where} is wrong: {re.sub(r'^.*?[(][)] ', 'it ', str(error))}.") from error


def _joined(source: Source, other: Source, key: str, number: int, no_inputs: list[str]) -> Source:
    """Each added column's format says where it came from, so that prediction can make the same join."""
    results = [fit for name in no_inputs for fit in fitting(name, source.table.columns)]
    results = [name for name in results if not fitting(f"{name} (joined)", no_inputs)]
    table = join_tables(source.table, other.table, key, results)
    formats = dict(source.formats)
    for name in table.columns.difference(source.table.columns):
        own = name if name in other.formats else name.replace(" (joined)", "")
        origin = {"file": number, "column": own, "key": key, "key_format": source.formats[key]}
        formats[name] = other.formats[own] | {"joined": origin}
    note = Finding("join", f"Joined {table.shape[1] - source.table.shape[1]} columns of {other.path} on {key!r}.")
    return replace(source, table=table, formats=formats, findings=(*source.findings, *other.findings, note))


def _roles(settings: dict[str, Any]) -> Roles:
    lists = {role: names(settings[role]) for role in ("outcomes", "ignore", "inputs", "categories", "keep_classes")}
    singles = {role: settings[role] for role in ("target", "group", "time", "baseline", "product", "task", "defect")}
    said = {role: str(value) for role, value in singles.items() if value is not None}
    return Roles(**lists, **said, bounds=parse_bounds(settings["bounds"]))  # type: ignore[arg-type]


def _assembly(settings: dict[str, Any]) -> Assembly | None:
    assembly = build(Assembly, settings["assembly"], "data.assembly")
    return assembly if assembly.key or assembly.formulas else None
