"""Write the generated pages of docs/reference from the argument parsers, the settings and the exported docstrings.

Docstrings are read from the source and options from the parsers' own records. So nothing here needs torch, and
the pages do not depend on how a Python version or a terminal lays out `--help`.
"""

import argparse
import ast
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin
from unittest.mock import patch

from numpydoc.docscrape import NumpyDocString

from millsight.cli.parsing import COMMANDS, Parser
from millsight.workflows.settings.compose import compose
from millsight.workflows.settings.fields import Section

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "docs" / "reference"
NOTICE = "<!-- Written by `make reference`. Change the source, not this page. -->"
LINE_CHARACTERS = 100
GROUPS = ("data", "model", "selector", "optimizer", "validation", "rules", "compute")
PACKAGES = ("millsight", "millsight.models", "millsight.selectors", "millsight.optimizers", "millsight.explain")

COMMANDS_INTRODUCTION = """\
`millsight COMMAND --help` prints the same options. Put double quotes round any name that has spaces or signs.
`train` and `check` also take any [setting](settings.md) as `name=value`.
[Output](output.md) lists the columns that the commands add, and their exit codes."""
SETTINGS_INTRODUCTION = """\
Give a setting to `train` or `check` as `name=value`, before or after the other options. One that is shown with a `+`
is in no default file, so type the `+` too, unless you chose an option that has it, as `compute=dask` has
`compute.address`. `millsight train --cfg job` prints the settings of a run. Every setting is checked before any work
begins. File and column names are easier to give through the [flags](commands.md#train).

A *group* replaces several settings at once, as in `model=svr`. Its options are listed after the table. A model's
`space` holds the ranges that the optimizer searches. A parameter that you set, such as `model.regression.C=10`, is not
searched, and a model without a `space` ignores the optimizer."""
PYTHON_INTRODUCTION = """\
These are the public functions and classes. `help()` prints the same text, and [Using Python](../guides/python.md) shows
them at work. Some examples assume a champion named `strength`, trained on the simulated yarn table."""


def pages() -> dict[str, str]:
    """Each generated page's text, under its file's name."""
    blocks = {
        "commands.md": ["# Commands", COMMANDS_INTRODUCTION, *_commands()],
        "settings.md": ["# Settings", SETTINGS_INTRODUCTION, *_settings()],
        "python.md": ["# Python API", PYTHON_INTRODUCTION, *_exports()],
    }
    return {name: "\n\n".join(filter(None, [NOTICE, *page])) + "\n" for name, page in blocks.items()}


class _Built(Exception):
    """Carries a command's parser out of its `main`."""


def parser_of(command: str) -> Parser:
    """Run the command only as far as the moment when it would parse its arguments."""

    def stop(parser: Parser, *_: object) -> None:
        raise _Built(parser)

    try:
        with patch.multiple(Parser, parse_args=stop, parse_known_args=stop, parse_intermixed_args=stop):
            import_module(f"millsight.cli.{command}").main([])
    except _Built as built:
        return built.args[0]
    raise RuntimeError(f"The command {command} parsed no arguments.")


def _commands() -> Iterator[str]:
    yield _table(["Command", "What it does"], [[f"[`{name}`](#{name})", text] for name, text in COMMANDS.items()])
    for name, summary in COMMANDS.items():
        yield from _command(name, summary, parser_of(name))


def _command(name: str, summary: str, parser: argparse.ArgumentParser) -> Iterator[str]:
    yield f"## {name}"
    yield f"{summary[0].upper()}{summary[1:]}."
    actions = [action for action in parser._actions if action.dest != "help" and action.help != argparse.SUPPRESS]
    for action in actions:
        if isinstance(action, argparse._SubParsersAction):
            for choice in action._choices_actions:
                yield from _command(f"{name} {choice.dest}", choice.help, action.choices[choice.dest])
            return
    yield _fenced(" ".join(["millsight", name, *_usage(parser, actions)]), "text")
    yield _table(["Argument", "Meaning"], [[f"`{_spelling(action)}`", _meaning(action)] for action in actions])
    if parser.epilog:
        yield _fenced(parser.epilog, "text") if "\n" in parser.epilog else parser.epilog


def _usage(parser: argparse.ArgumentParser, actions: Sequence[argparse.Action]) -> Iterator[str]:
    for action in actions:
        if not action.option_strings:
            yield {"?": "[{}]", "*": "[{} ...]"}.get(action.nargs, "{}").format(_value(action))
    for action in actions:
        if action.option_strings and action.required:
            yield _spelling(action, briefly=True)
    for group in parser._mutually_exclusive_groups:
        if group.required:
            yield f"({' | '.join(_spelling(action, briefly=True) for action in group._group_actions)})"
    yield "[options]"


def _spelling(action: argparse.Action, *, briefly: bool = False) -> str:
    flags = action.option_strings[:1] if briefly else action.option_strings
    n_values = action.nargs if isinstance(action.nargs, int) else 1
    return " ".join([", ".join(flags), *[_value(action)] * n_values]).strip()


def _value(action: argparse.Action) -> str:
    return "{" + ",".join(action.choices) + "}" if action.choices else action.metavar or action.dest.upper()


def _meaning(action: argparse.Action) -> str:
    text = (action.help or "").replace("%%", "%")
    if action.nargs != 0 and action.default not in (None, "", [], ()) and "default" not in text:
        text += f" (default: {action.default})"
    if isinstance(action, argparse._AppendAction) and "repeat" not in text:
        text += "; may be repeated"
    return text


def _settings() -> Iterator[str]:
    job = compose(["data=file"])
    yield _table(["Setting", "Default", "Meaning"], _setting_rows(job.settings, job.config, prefix=""))
    chosen = (ROOT / "conf" / "config.yaml").read_text(encoding="utf-8")
    for folder in [*(ROOT / "conf" / group for group in GROUPS), ROOT / "experiments" / "experiment"]:
        yield f"## {folder.name}"
        yield f"The default is `{folder.name}={re.search(rf'- {folder.name}: (.+)', chosen)[1]}`."
        for path in sorted(folder.glob("*.yaml"), key=lambda path: path.stem):
            yield f"`{folder.name}={path.stem}`"
            yield _fenced(path.read_text(encoding="utf-8"), "yaml")


def _setting_rows(section: Section, in_files: Mapping, *, prefix: str) -> Iterator[list[str]]:
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        if field.alias or name in ("regression", "classification"):  # Each option's own file shows these.
            continue
        if isinstance(value, Section):
            yield from _setting_rows(value, in_files.get(name) or {}, prefix=f"{prefix}{name}.")
            continue
        choices = ", ".join(f"`{choice}`" for choice in _literals(field.annotation))
        meaning = f"{field.description} Takes {choices}." if choices else field.description
        yield [f"`{'' if name in in_files else '+'}{prefix}{name}`", f"`{json.dumps(value)}`".replace('"', ""), meaning]


def _literals(annotation: object) -> list[object]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _literals(part)]


def _exports() -> Iterator[str]:
    names = {package: _exported(package) for package in PACKAGES}
    links = {package: [f"[`{name}`](#{name.lower()})" for name in names[package]] for package in PACKAGES}
    yield _table(["Package", "Exports"], [[f"`{package}`", ", ".join(links[package])] for package in PACKAGES])
    for package, exported in names.items():
        yield f"## {package}"
        for name, module in exported.items():
            yield from _export(f"{package}.{name}", module)


def _exported(package: str) -> dict[str, str]:
    """The module of each name in the package's stub."""
    stub = _parsed(Path(package.replace(".", "/"), "__init__.pyi"))
    imports = [node for node in stub if isinstance(node, ast.ImportFrom)]
    return dict(sorted((alias.name, f"{package}.{node.module}") for node in imports for alias in node.names))


def _export(path: str, module: str) -> Iterator[str]:
    name = path.rpartition(".")[2]
    _, definition = _definition(module, name)
    doc = NumpyDocString(ast.get_docstring(definition))
    yield f"### {name}"
    call = f"{path}({_signature(module, name) or ''})"
    yield _fenced(textwrap.fill(call, LINE_CHARACTERS, subsequent_indent="    "), "text")
    yield "\n".join(doc["Summary"])
    yield "\n".join(doc["Extended Summary"])
    for heading in ("Parameter", "Attribute"):
        rows = [[f"`{item.name}`", item.type, " ".join(item.desc)] for item in doc[f"{heading}s"]]
        yield _table([heading, "Type", "Meaning"], rows)
    for section in ("Returns", "Raises"):
        yield from (f"**{section}** {item.type}. {' '.join(item.desc)}" for item in doc[section])
    yield "\n".join(doc["Notes"])
    yield _fenced("\n".join(doc["Examples"]), "pycon")


def _signature(module: str, name: str) -> str | None:
    """Of a function, or of the constructor that a class has or inherits."""
    found = _definition(module, name)
    if found is None:
        return None
    module, node = found
    if isinstance(node, ast.ClassDef):
        own = [part for part in node.body if isinstance(part, ast.FunctionDef) and part.name == "__init__"]
        if not own and node.decorator_list:  # A dataclass, whose docstring lists its fields.
            return "..."
        if not own:
            inherited = (_signature(module, ast.unparse(base)) for base in node.bases)
            return next(filter(None, inherited), None)
        node = own[0]
        del node.args.args[0]  # self
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return ast.unparse(node.args)


def _definition(module: str, name: str) -> tuple[str, ast.FunctionDef | ast.ClassDef] | None:
    """Where a module's name is defined within Millsight. The last definition counts, as after overloads."""
    for node in reversed(_parsed(Path(module.replace(".", "/")).with_suffix(".py"))):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            return module, node
        is_own_import = isinstance(node, ast.ImportFrom) and node.module.startswith("millsight.")
        if is_own_import and name in [alias.name for alias in node.names]:
            return _definition(node.module, name)
    return None


def _parsed(path: Path) -> list[ast.stmt]:
    return ast.parse((ROOT / "src" / path).read_text(encoding="utf-8")).body


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines]) if lines else ""


def _fenced(text: str, language: str) -> str:
    return f"```{language}\n{text.strip()}\n```"


if __name__ == "__main__":
    for file_name, page_text in pages().items():
        (FOLDER / file_name).write_text(page_text, encoding="utf-8", newline="\n")
