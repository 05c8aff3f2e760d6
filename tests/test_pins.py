"""constraints.txt gives one allowed version of each requirement, wherever Millsight can be installed."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
PLATFORMS = [("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64"), ("darwin", "x86_64"), ("win32", "AMD64")]


def applying(lines, place):
    requirements = map(Requirement, lines)  # An index or another option would not parse.
    return [one for one in requirements if one.name != "millsight" and (not one.marker or one.marker.evaluate(place))]


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13"])
@pytest.mark.parametrize(("platform", "machine"), PLATFORMS)
def test_each_requirement_has_one_pin_that_it_allows(platform, machine, python):
    place = {"sys_platform": platform, "platform_machine": machine, "python_full_version": f"{python}.0"}
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    listed = applying([line for line in lines if not line.startswith("#")], place)
    pins = {pin.name: str(pin.specifier).removeprefix("==") for pin in listed}
    assert len(pins) == len(listed) and not any(pin.url for pin in listed)

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [line for name, lines in project["optional-dependencies"].items() if name != "bench" for line in lines]
    for requirement in applying(project["dependencies"] + extras, place):
        assert requirement.specifier.contains(pins[canonicalize_name(requirement.name)]), requirement
    plain = {requirement.name for requirement in applying(project["dependencies"], place)}
    assert "torch" not in plain and ("xgboost" in plain) == (platform == "darwin")
