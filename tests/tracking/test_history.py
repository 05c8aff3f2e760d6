"""A state machine: commands, outside changes and interruptions in any order, against a list and a stack."""

import io
import json
import shutil
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from mlflow import MlflowClient

from millsight.cli.main import main
from millsight.tracking.store import open_store
from tests.samples import QUICK, mill

WRITES = ("create_", "delete_", "finalize_", "log_", "set_", "update_")
picks = st.integers(0, 5)


@st.composite
def interruptions(draw, writes):
    """None, or after how many writes it comes and whether it kills outright, leaving no chance to tidy up."""
    return draw(st.none() | st.tuples(st.integers(0, writes), st.booleans()))


@contextmanager
def interrupted(interruption):
    """Gives the names of the writes that were made."""
    made = []
    limit, is_fatal = interruption or (None, False)
    has_struck = False

    def counted(name, method):
        def write(*arguments, **options):
            nonlocal has_struck
            if len(made) == limit and (is_fatal or not has_struck):
                has_struck = True
                raise KeyboardInterrupt
            result = method(*arguments, **options)
            made.append(name)
            return result

        return write

    with pytest.MonkeyPatch.context() as patch:
        for name in filter(lambda name: name.startswith(WRITES), dir(MlflowClient)):
            patch.setattr(MlflowClient, name, counted(name, getattr(MlflowClient, name)))
        yield made


def command(*words):
    """Any error but a plain message would escape from `main`, and fail the test."""
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()):
        return main([str(word) for word in words]), output.getvalue()


class Registry(RuleBasedStateMachine):
    """The model: `events` lists every change of champion, and `stack` the champions that are not rolled back."""

    def __init__(self, template, seen):
        super().__init__()
        self.seen = seen
        self.folder = ExitStack()
        self.folder.enter_context(chdir(mkdtemp(dir=".")))
        shutil.copytree(template, "mlruns")
        mill(30).to_csv("mill.csv", index=False)
        self.plain = MlflowClient(open_store().uri)
        self.versions = [1, 2, 3]
        self.highest = 3
        self.without_run = set()
        self.champion = None
        self.events = []
        self.stack = []

    def teardown(self):
        self.folder.close()

    def change(self, action, version):
        if version == self.champion:
            return
        self.seen.add(action)
        self.events.append((action, self.champion, version))
        self.champion = version
        if action == "rollback":
            while self.stack[-1] != version:
                self.stack.pop()
        elif version is not None:
            self.stack.append(version)

    def pick(self, pick):
        return self.versions[pick % len(self.versions)]

    def attempt(self, action, words, expected, interruption):
        """`expected` is the version that the command should crown, or None if it should refuse."""
        with interrupted(interruption) as made:
            code, _ = command(action, *words)
        if code == 130:
            self.seen.add("interrupted after" if "set_registered_model_alias" in made else "interrupted before")
        else:
            assert code == (2 if expected is None else 0)
        if code == 0 or "set_registered_model_alias" in made:
            self.change(action, expected)

    @precondition(lambda self: self.highest < 5)
    @rule(interruption=interruptions(13))
    def train(self, interruption):
        with interrupted(interruption) as made:
            code, _ = command("train", "mill.csv", "--target", "y", *QUICK)
        assert code in (0, 130)
        if "create_model_version" in made:
            self.seen.add("train")
            self.highest += 1
            self.versions.append(self.highest)
            run = self.plain.get_run(self.plain.get_model_version("y", self.highest).run_id)
            if run.info.status == "RUNNING":  # As the next command does, once the process is really dead.
                open_store().end_run(run.info.run_id, "KILLED")

    @rule(pick=picks, interruption=interruptions(5))
    def promote_a_version(self, pick, interruption):
        self.attempt("promote", ["y", self.pick(pick), "--force"], self.pick(pick), interruption)

    @rule(interruption=interruptions(5))
    def promote_the_default(self, interruption):
        scored = [version for version in self.versions if version not in self.without_run]
        expected = max(scored, default=None)
        if expected == 3 and 2 in scored:  # They are one sweep, which version 2 leads.
            expected = 2
        self.attempt("promote", ["y", "--force"], expected, interruption)

    @rule(interruption=interruptions(4))
    def rollback(self, interruption):
        earlier = [version for version in self.stack if version in self.versions and version != self.champion]
        self.attempt("rollback", ["y"], earlier[-1] if earlier else None, interruption)

    @rule(pick=picks)
    def set_the_alias_outside(self, pick):
        self.plain.set_registered_model_alias("y", "champion", self.pick(pick))
        self.change("outside", self.pick(pick))

    @precondition(lambda self: self.champion)
    @rule()
    def delete_the_alias(self):
        self.plain.delete_registered_model_alias("y", "champion")
        self.change("outside", None)

    @precondition(lambda self: len(self.versions) > 2)
    @rule(pick=picks)
    def delete_a_version(self, pick):
        version = self.pick(pick)
        self.plain.delete_model_version("y", version)
        self.versions.remove(version)
        self.seen.add("deletion")
        if version == self.champion:
            self.change("outside", None)

    @rule(pick=picks)
    def delete_or_restore_a_run(self, pick):
        version = self.pick(pick)
        edit = self.plain.restore_run if version in self.without_run else self.plain.delete_run
        edit(self.plain.get_model_version("y", version).run_id)
        self.without_run ^= {version}

    @invariant()
    def alias_and_history_agree_with_the_model(self):
        assert self.plain.get_registered_model("y").aliases.get("champion") == self.champion
        code, output = command("models", "--json")
        [model] = json.loads(output)
        assert code == 0 and [version["version"] for version in model["versions"]] == self.versions
        assert [(event["action"], event["replaced"], event["version"]) for event in model["history"]] == self.events


@pytest.mark.system  # For its time: it runs some 500 whole commands.
def test_the_alias_the_history_and_rollback_agree_whatever_happens(three_versions, no_figures):
    seen = set()
    run_state_machine_as_test(
        seed(0)(lambda: Registry(three_versions, seen)),
        settings=settings(
            max_examples=12,
            stateful_step_count=25,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert seen >= {"train", "promote", "rollback", "outside", "deletion", "interrupted before", "interrupted after"}


@pytest.mark.system
@pytest.mark.parametrize("is_fatal", [False, True])
def test_an_interruption_at_any_write_of_a_promotion_leaves_the_alias_true(trained, is_fatal):
    for writes in range(1, 6):
        for version in (1, 2):
            command("promote", "y", version, "--force")
        with interrupted((writes, is_fatal)) as made:
            assert command("promote", "y", 3, "--force")[0] == 130
        expected = 2 if "set_registered_model_alias" in made else 1
        assert command("rollback", "y")[1].startswith(f"y/{expected} is the champion again")
