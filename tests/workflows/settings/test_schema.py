"""A wrong type or value for any setting gets one message that names it."""

from copy import deepcopy
from dataclasses import replace
from importlib.resources import files

import pytest
from pydantic import BaseModel

import millsight
from millsight.errors import UserError
from millsight.extras import MissingExtra
from millsight.workflows.intake import read_and_check
from millsight.workflows.settings.build import build_plan, build_recipe
from millsight.workflows.settings.compose import compose
from millsight.workflows.settings.fields import validated
from millsight.workflows.settings.nested import walk
from millsight.workflows.settings.schema import Settings
from tests.samples import QUICK, graded, mill

NO_SETTING_IS = [[{"a": [1]}], {"a": {"b": [1]}}]
NO_NUMBER_IS = ["abc", [1, 2], -7, float("nan")]
NO_SWITCH_IS = ["abc", 2]
OPTIONS = [
    (group, file.name.removesuffix(".yaml"))
    for group in ("model", "selector", "optimizer")
    for file in sorted(files("millsight.conf").joinpath(group).iterdir(), key=str)
    if file.name != "none.yaml"
]


def wrong_values(right):
    if isinstance(right, bool):
        return NO_SETTING_IS + NO_SWITCH_IS
    return NO_SETTING_IS + NO_NUMBER_IS if isinstance(right, int | float) else NO_SETTING_IS


def with_value(job, key, value):
    """As Hydra would compose it, which takes too long for thousands of values."""
    config = deepcopy(job.config)
    *path, name = key.split(".")
    section = config
    for part in path:
        section = section.setdefault(part, {})
    section[name] = value
    return replace(job, settings=validated(Settings, config), overrides=(*job.overrides, f"{key}={value}"))


def faults(job, settings, use):
    """Each wrong value that is taken, or refused without the setting's name."""
    found = []
    for key, right in settings:
        for value in wrong_values(right):
            try:
                use(with_value(job, key, value))
                found.append(f"{key}={value} is taken")
            except MissingExtra:  # The test skips.
                raise
            except UserError as error:
                if not all(part in str(error) for part in (key.split(".")[0], key.split(".")[-1])):
                    found.append(f"{key}={value}: {error}")
    return found


def schema_settings(section, prefix=""):
    """Every setting and group of the schema, also those that no YAML file lists."""
    for name, field in type(section).model_fields.items():
        key = prefix + (field.alias or name)
        value = getattr(section, name)
        if isinstance(value, BaseModel):
            yield from schema_settings(value, f"{key}.")
        else:
            yield key, value


@pytest.fixture(scope="module")
def datasets():
    return {"regression": millsight.check(mill(), "y").data, "classification": millsight.check(graded(), "y").data}


def test_every_setting_of_the_schema():
    job = compose(["data=nozzle"])
    settings = list(schema_settings(job.settings))
    assert len(settings) > 60
    assert faults(job, settings, use=lambda job: None) == []


@pytest.mark.parametrize("group", list(Settings.model_fields))
def test_a_group_of_settings_is_no_plain_value(group):
    with pytest.raises(UserError, match=group):
        with_value(compose([]), group, [3])


@pytest.mark.parametrize(("group", "option"), OPTIONS)
def test_every_parameter_of_a_model_selector_or_optimizer(datasets, group, option):
    job = compose([f"{group}={option}"] if group == "model" else ["model=svr", f"{group}={option}"])
    if group == "model":
        parts = {task: f"model.{task}." for task in job.settings.model.by_task}
    else:
        parts = {job.settings.selector.tasks[0]: f"{group}."}
    for task, prefix in parts.items():
        settings = [(key, value) for key, value in walk(job.config) if key.startswith(prefix)]

        def build(job, data=datasets[task]):
            build_recipe(job, data)
            build_plan(job, data)

        assert faults(job, settings, use=build) == []


@pytest.mark.parametrize("simulator", ["yarn", "carpet", "nozzle"])
def test_every_parameter_of_a_simulator(simulator):
    job = compose([f"data={simulator}"])
    settings = [(key, value) for key, value in walk(job.config) if key.startswith("data.simulator.")]
    assert faults(job, settings, use=lambda job: read_and_check(job, millsight.Workspace())) == []


@pytest.mark.parametrize(
    "override",
    [
        "model.regression.max_depth=abc",
        "compute.backend=foo",
        "preparation=3",
        "data.assembly.formulas=abc",
        "data.read.decimal=both",
        "data.bounds=9:1",
    ],
)
def test_the_command_gives_one_line_that_names_the_setting(cli, override):
    code, _, messages = cli("train", "data=nozzle", "model=decision_tree", override)
    [line] = messages.splitlines()
    assert code == 2 and override.partition("=")[0] in line


def test_columns_may_come_in_any_collection():
    table = mill()
    assert millsight.check(table, "y", QUICK, ignore=table.columns[:2]).inputs == ["passes", "dust", "line"]
