"""Every export is documented as scikit-learn's users expect, and editors and type checkers can see it."""

import ast
from importlib import import_module
from pathlib import Path

import pytest
from numpydoc.validate import validate

PACKAGES = ["millsight", "millsight.models", "millsight.selectors", "millsight.optimizers", "millsight.explain"]
OPTIONAL_CHECKS = {
    "SA01",  # A "See Also" section.
    "ES01",  # An extended summary.
    "GL01",  # A summary that starts on the line after the quotes.
}
EXPORTS = [f"{package}.{name}" for package in PACKAGES for name in import_module(package).__all__]


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_passes_numpydocs_validation(export):
    assert [error for error in validate(export)["errors"] if error[0] not in OPTIONAL_CHECKS] == []


@pytest.mark.parametrize("package", PACKAGES)
def test_a_packages_stub_lists_its_exports(package):
    module = import_module(package)
    stub = ast.parse(Path(module.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    # A stub exports only what it imports as `name as name`.
    exported = {node.asname for node in ast.walk(stub) if isinstance(node, ast.alias) and node.asname == node.name}
    assert exported == set(module.__all__) <= set(dir(module))
