"""Read a table for a model, as its training table was read."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from millsight.bundle.bundle import Bundle
from millsight.errors import UserError
from millsight.findings import Finding, Remedy
from millsight.tables.formats import Format, Formats
from millsight.tables.matching import MissingColumns
from millsight.tables.source import ReadOptions, Source
from millsight.tables.writing import check_destination
from millsight.workflows.reading import Join, Reader, Table
from millsight.workflows.settings.arguments import check_table
from millsight.workflows.settings.reading import READ_PREFIX, FileSettings
from millsight.workflows.workspace import PathLike, Workspace

# The kinds of the reader's findings that may lose a row or a cell, or use one that the user does not see.
LOSSY_DECISIONS = (
    "header",
    "notes",
    "blocks",
    "totals",
    "short_rows",
    "encoding",
    "sentinels",
    "hidden",
    "strays",
    "no_partner",
    "tables_disagree",
)


@dataclass(frozen=True)
class NewRows:
    """A table to apply a model to. Joined files are named in the order that training had them."""

    table: Table
    settings: FileSettings = field(default_factory=FileSettings)

    def __post_init__(self) -> None:
        check_table(self.table)

    @property
    def path(self) -> str | None:
        """The file, as the user typed it."""
        return None if isinstance(self.table, pd.DataFrame) else os.fspath(self.table)

    @property
    def name(self) -> str:
        """Without its folder, since a page may be mailed."""
        return "a DataFrame" if self.path is None else Path(self.path).name

    def check_destination(self, output: PathLike, workspace: Workspace) -> None:
        """Refuse a place where the output cannot go, or where it would replace one of these files."""
        files: list[PathLike] = list(self.settings.join)
        if not isinstance(self.table, pd.DataFrame):
            files.append(self.table)
        check_destination(workspace.resolve(output), *map(workspace.resolve, files))

    def read(self, bundle: Bundle, workspace: Workspace, *, with_labels: bool, more: Formats | None = None) -> Source:
        """The columns that the model needs, and its target if that is there. Its findings are those that matter now.

        `with_labels` adds the lots, identifiers and dates that tell a new row from a training row. `more` are
        further columns to read.
        """
        if more:
            bundle = replace(bundle, formats=dict(more) | bundle.formats)
        joins = [_JoinedColumns.of(bundle, position) for position in range(len(self.settings.join))]
        reader = Reader(workspace=workspace, options=ReadOptions(**self.settings.read.model_dump()))
        formats = _own_formats(bundle, joins, with_labels=with_labels)
        source = self._read_main_table(bundle, replace(reader, formats=formats))
        unused = []
        for position, (file, columns) in enumerate(zip(self.settings.join, joins, strict=True)):
            if columns is None:
                unused.append(Finding("unused_file", f"The model needs no column of {file}, so it was not read."))
                continue
            join = Join(file=file, position=position, key=columns.key, renamed=columns.renamed)
            source = join.apply(source, replace(reader, formats=columns.formats))
        decisions = [_for_prediction(finding) for finding in source.findings if finding.kind in LOSSY_DECISIONS]
        return replace(source, findings=(*unused, *decisions))

    def _read_main_table(self, bundle: Bundle, reader: Reader) -> Source:
        try:
            return reader.read(self.table)
        except MissingColumns as error:
            was_joined = any("joined" in column_format for column_format in bundle.formats.values())
            if was_joined and not self.settings.join:
                join = Remedy("To name the new one", "data.join", placeholder="FILE")
                raise UserError(f"{error.message} Training joined another file.", [*error.remedies, join]) from error
            raise


@dataclass(frozen=True, kw_only=True)
class _JoinedColumns:
    """The columns that a model takes from one joined file."""

    key: str
    formats: Formats  # Under the file's own names, the key included.
    renamed: dict[str, str]  # From those names to the model's.

    @classmethod
    def of(cls, bundle: Bundle, position: int) -> "_JoinedColumns | None":
        key = None
        formats = {}
        renamed = {}
        for name, column_format in bundle.formats.items():
            origin = column_format.get("joined")
            if origin and origin["file"] == position:
                key = origin["key"]
                formats[key] = origin["key_format"]
                formats[origin["column"]] = column_format
                renamed[origin["column"]] = name
        return None if key is None else cls(key=key, formats=formats, renamed=renamed)


def _own_formats(bundle: Bundle, joins: list[_JoinedColumns | None], *, with_labels: bool) -> dict[str, Format]:
    """How to read the main table: its keys, and all that no joined file brings."""
    wanted = dict(bundle.formats)
    if bundle.target_format:
        wanted[bundle.target] = bundle.target_format | {"optional": True}
    if with_labels:
        wanted |= bundle.label_formats
    keys = {}
    for columns in filter(None, joins):
        for name in columns.renamed.values():
            del wanted[name]
        if "joined" not in columns.formats[columns.key]:
            keys[columns.key] = columns.formats[columns.key]
    return keys | {name: column_format for name, column_format in wanted.items() if name not in keys}


def _for_prediction(finding: Finding) -> Finding:
    """The columns' roles are settled, so only the reading can be changed."""
    remedies = [remedy for remedy in finding.remedies if remedy.setting.startswith(READ_PREFIX)]
    return replace(finding, remedies=tuple(remedies))
