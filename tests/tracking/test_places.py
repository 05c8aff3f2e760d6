from pathlib import Path, PureWindowsPath

import pytest

from millsight.tracking.places import is_on_a_share, resolved


@pytest.mark.parametrize(
    ("path", "expected"), [(r"\\server\share\mlruns", True), (r"Z:\mlruns", False), (r"\\?\C:\mlruns", False)]
)
def test_only_a_folder_without_a_drive_is_on_a_share(path, expected):
    assert is_on_a_share(PureWindowsPath(path)) == expected


def test_a_mapped_drive_keeps_its_letter(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "resolve", lambda path: PureWindowsPath(r"\\server\share\mlruns"))
        found = resolved(Path("a", "..", "mlruns"))
    assert found == Path.cwd() / "mlruns"
