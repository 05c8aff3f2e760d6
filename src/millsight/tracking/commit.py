"""The git commit that a run is made from."""

import subprocess
from pathlib import Path

GIT_TIMEOUT_SECONDS = 5


def commit_of(folder: Path) -> str | None:
    """That of the folder's repository, or else of Millsight's own checkout."""
    if commit := _git(folder, "rev-parse", "HEAD"):
        return commit
    source = Path(__file__)
    is_checkout = _git(source.parent, "ls-files", source.name)  # And no environment inside another repository.
    return _git(source.parent, "rev-parse", "HEAD") if is_checkout else None


def _git(folder: Path, *words: str) -> str | None:
    try:
        done = subprocess.run(["git", *words], cwd=folder, capture_output=True, check=True, timeout=GIT_TIMEOUT_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip() or None
