"""The files that the user has dropped. None is ever replaced, so a command that names one keeps its meaning."""

import filecmp
import itertools
import re
import threading
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from millsight.errors import UserError

FOLDER = "uploads"
MAX_STEM_BYTES = 100
MAX_SUFFIX_CHARACTERS = 10
# What Windows forbids, and the # that would name a sheet.
UNSAFE_CHARACTERS = re.compile(r'[<>:"|?*#]')
WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)\d) *(\.|$)", re.IGNORECASE)


class Uploads:
    """The folder `uploads` in the workspace."""

    def __init__(self, workspace_folder: Path) -> None:
        self.folder = workspace_folder / FOLDER
        self._naming = threading.Lock()

    def names(self) -> list[str]:
        """The newest first."""
        files = [file for file in self.folder.glob("[!.]*") if file.is_file() and not file.name.startswith("~$")]
        return [file.name for file in sorted(files, key=lambda file: file.stat().st_mtime, reverse=True)]

    def path(self, name: str) -> str:
        """A file's path from the workspace's folder, for a workflow and for the command. Other names are refused."""
        if not name:
            raise UserError("Choose a file.")
        if name not in self.names():
            raise UserError(f"The file {name!r} is no longer here. Drop it in again.")
        return f"{FOLDER}/{name}"

    @contextmanager
    def draft(self, name: str = "") -> Iterator[Path]:
        """A hidden file to write, with that name's ending. It is deleted unless `keep` takes it."""
        self.folder.mkdir(exist_ok=True)
        file = self.folder / f".{uuid.uuid4().hex}{Path(safe_name(name)).suffix}"
        try:
            yield file
        finally:
            file.unlink(missing_ok=True)

    def keep(self, draft: Path, name: str) -> str:
        """Give a draft its name, with a number if a different file has that name."""
        wanted = Path(safe_name(name))
        numbered = (f"{wanted.stem}-{count}{wanted.suffix}" for count in itertools.count(2))
        with self._naming:
            for candidate in itertools.chain([wanted.name], numbered):
                file = self.folder / candidate
                if not file.exists() and not file.is_symlink():
                    draft.rename(file)
                    break
                if candidate in self.names() and filecmp.cmp(draft, file, shallow=False):
                    break
        return file.name


def safe_name(name: str) -> str:
    r"""The last part of a name, fit for a file on any system.

    >>> safe_name("../../mill.xlsx"), safe_name("C:\\logs\\line #2.csv"), safe_name("NUL.csv"), safe_name("..")
    ('mill.xlsx', 'line _2.csv', '_NUL.csv', 'table')
    """
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    printable = "".join(character for character in last if character.isprintable())
    path = Path(UNSAFE_CHARACTERS.sub("_", printable).lstrip(". ~").rstrip(". ") or "table")
    stem = path.stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore")
    safe = f"{stem}{path.suffix[:MAX_SUFFIX_CHARACTERS]}".rstrip(". ")
    return f"_{safe}" if WINDOWS_DEVICES.match(safe) else safe
