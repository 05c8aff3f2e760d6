"""Read a table and join others to it. Training and prediction both do it here, so that they agree."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

import pandas as pd

from millsight.assembly.joins import join_tables, joined_file
from millsight.findings import Finding
from millsight.names import fitting, match_column
from millsight.tables.formats import Formats
from millsight.tables.reading import read_source, source_from_frame
from millsight.tables.source import ReadOptions, Source
from millsight.workflows.settings.arguments import check_table
from millsight.workflows.workspace import PathLike, Workspace

Table: TypeAlias = pd.DataFrame | PathLike

TWIN_SUFFIX = " (joined)"  # On a joined column whose name the main table has too.


@dataclass(frozen=True, kw_only=True)
class Reader:
    """What is known of a table's columns before it is read, as `read_source` describes it."""

    workspace: Workspace
    options: ReadOptions
    ignore: Collection[str] = ()
    categories: Collection[str] = ()
    results: Collection[str] = ()
    formats: Formats | None = None

    def read(self, table: Table) -> Source:
        """Read a file, or clean a DataFrame in the same way."""
        check_table(table)
        if isinstance(table, pd.DataFrame):
            read = partial(source_from_frame, table)
        else:
            read = partial(read_source, self.workspace.resolve(table))
        return read(
            self.options, ignore=self.ignore, categories=self.categories, results=self.results, formats=self.formats
        )


@dataclass(frozen=True, kw_only=True)
class Join:
    """A file to take columns from."""

    file: str
    position: int  # Among the files that are joined.
    key: str  # The column that the two tables share, as the user typed it.
    renamed: Mapping[str, str] = field(default_factory=dict)  # From the file's names to those that a model knows.
    never_inputs: Collection[str] = ()  # The file's own figure for one of these must not become an input.

    def apply(self, source: Source, reader: Reader) -> Source:
        """Each added column's format says where it came from, so that prediction can make the same join."""
        key = match_column(self.key, source.table.columns)
        with joined_file(self.file):
            other = replace(reader, options=reader.options.for_joined()).read(self.file)
            their_key = match_column(self.key, other.table.columns)
        theirs = other.table.rename(columns={**self.renamed, their_key: key})
        joined = join_tables(source.table, theirs, key, results=self._without_twins(source))
        added = joined.table.columns.difference(source.table.columns)
        formats = dict(source.formats)
        for name in added:
            column = name if name in other.formats else name.replace(TWIN_SUFFIX, "")
            formats[name] = other.formats[column] | {
                "joined": {"file": self.position, "column": column, "key": key, "key_format": source.formats[key]}
            }
        note = Finding("join", f"Joined {len(added)} columns of {other.path} on {key!r}.")
        findings = (*source.findings, *other.findings, note, *joined.findings)
        return replace(source, table=joined.table, formats=formats, findings=findings)

    def _without_twins(self, source: Source) -> list[str]:
        """The main table's columns that are never inputs, but for those whose twin is named as one too."""
        columns = [column for name in self.never_inputs for column in fitting(name, source.table.columns)]
        return [column for column in columns if not fitting(column + TWIN_SUFFIX, self.never_inputs)]
