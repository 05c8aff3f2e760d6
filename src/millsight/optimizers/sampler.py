"""The one adapter between Optuna and the swarms."""

from collections.abc import Mapping, Sequence
from math import inf
from threading import RLock
from typing import ClassVar
from zlib import crc32

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalChoiceType
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from millsight.errors import UserError
from millsight.optimizers.options import check_count
from millsight.optimizers.space import decode, encode
from millsight.optimizers.swarm import BOUND, Swarm
from millsight.optimizers.waves import Ticket, Waves

# A trial that breaks a constraint scores this many times its violation, which is above any objective's value.
PENALTY_PER_VIOLATION = 1e150
VIOLATION_RANGE = (1e-50, 1e50)
STEP_ASIDE_SD = 0.02 * BOUND  # In the box's units.
MAX_STEPS_ASIDE = 20  # A small discrete space may have no free point.
N_SEEDS = 2**63


class SwarmSampler(BaseSampler):
    """Runs a swarm inside a study. `n_trials` sets the pace from exploring to refining; it stops nothing.

    Each trial holds one point, and each parameter name one of its coordinates. The sampler stores nothing in the
    study: on meeting a study, a new parameter or another process's trials, it replays the trials so far through a
    fresh swarm. At all other times a process that works alone reads no history.

    Constraints given with `Trial.set_constraint` come first: a feasible trial beats an infeasible one, and of two
    infeasible trials the one with the smaller total violation is the better (Deb 2000).
    """

    algorithm: ClassVar[type[Swarm]]
    options: Mapping[str, object] = {}  # The algorithm's own keyword arguments. A subclass sets them before `__init__`.

    def __init__(self, n_trials: int = 100, seed: int | None = None, n_agents: int = 10) -> None:
        self.n_trials = n_trials
        self.n_agents = n_agents
        self.seed = int(np.random.default_rng().integers(N_SEEDS)) if seed is None else seed
        check_count("seed", self.seed, least=0)
        self._lock = RLock()
        self._study_name: str | None = None  # None until the first replay, and whenever another is due.
        self._trials_met = 0
        self._has_company = False  # Whether another process has added trials since this one began.
        self._start([])

    def batch_size(self, study: Study) -> int:
        """How many trials can be asked for now with the same outcome as asking one at a time."""
        with self._lock:
            self._follow(study)
            return max(self._waves.available, 1)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        """Catch up with the study if that is due, and give the trial its point."""
        with self._lock:
            missed_trials = trial.number > self._trials_met
            if trial.number == 0:
                self._has_company = False
            elif missed_trials and self._study_name == study.study_name:
                self._has_company = True
            # Other processes' trials join between waves. The first wave may be the same points for every seed, so
            # there they join at once.
            can_join = not self._waves.issued or not self._waves.swarm.started
            space_unknown = not self._columns and trial.number < self.n_agents
            if trial.number == 0 or (missed_trials and can_join) or space_unknown:
                self._study_name = None
            self._trials_met += 1
            if self._follow(study):
                self._trials_met = trial.number + 1
            ticket = self._ticket(study, trial)
            if self._has_company:
                self._step_aside(study, trial, ticket)

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        """No space: coordinates are drawn together but decoded one by one, so ranges may change between trials."""
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, CategoricalChoiceType]:
        """The values of several parameters at the trial's point."""
        self._refuse_several_objectives(study)
        return {name: self.sample_independent(study, trial, name, space) for name, space in search_space.items()}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> CategoricalChoiceType:
        """A parameter's value at the trial's point. One that the swarm has not met yet is drawn uniformly."""
        with self._lock:
            point = self._ticket(study, trial).point
            if param_name in self._columns:
                return decode(point[self._columns[param_name]], param_distribution)
            self._study_name = None
        rng = np.random.default_rng([self.seed, trial.number, crc32(param_name.encode())])
        return decode(rng.uniform(-BOUND, BOUND), param_distribution)

    def after_trial(self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None) -> None:
        """Give the trial's result to the swarm."""
        with self._lock:
            if not self._columns.keys() >= _varying(trial):
                self._study_name = None
            self._follow(study)
            self._record(study, trial, state=state, values=values)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=RLock())

    def _start(self, names: list[str]) -> None:
        self._columns = {name: column for column, name in enumerate(names)}
        dimension = max(len(names), 1)
        swarm = self.algorithm(dimension, self.n_trials, n_agents=self.n_agents, seed=self.seed, **self.options)
        self._waves = Waves(swarm, self.seed)
        self._tickets: dict[int, Ticket] = {}

    def _follow(self, study: Study) -> bool:
        """Replay the study if that is due, and say whether it was."""
        if self._study_name == study.study_name:
            return False
        self._refuse_several_objectives(study)
        trials = [trial for trial in study.get_trials(deepcopy=False) if trial.state != TrialState.WAITING]
        self._start(sorted(set().union(*map(_varying, trials))))
        self._study_name = study.study_name
        self._trials_met = len(trials)
        for trial in trials:
            self._ticket(study, trial)
            if trial.state.is_finished():
                self._record(study, trial, state=trial.state, values=trial.values)
        return True

    def _ticket(self, study: Study, trial: FrozenTrial) -> Ticket:
        if trial.number not in self._tickets:
            self._follow(study)
        if trial.number not in self._tickets:
            self._tickets[trial.number] = self._waves.issue()
        return self._tickets[trial.number]

    def _step_aside(self, study: Study, trial: FrozenTrial, ticket: Ticket) -> None:
        """Move the ticket's point if another trial has had it. Processes would meet in the box's corners, for one."""
        others = [other for other in study.get_trials(deepcopy=False) if other.params]
        rng = np.random.default_rng([self.seed, trial.number])
        for _ in range(MAX_STEPS_ASIDE):
            if not any(self._is_at(other, ticket.point) for other in others):
                return
            ticket.point[:] = np.clip(rng.normal(ticket.point, STEP_ASIDE_SD), -BOUND, BOUND)

    def _is_at(self, trial: FrozenTrial, point: np.ndarray) -> bool:
        return all(
            decode(point[self._columns[name]], trial.distributions[name]) == value
            for name, value in trial.params.items()
            if name in self._columns
        )

    def _record(self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None) -> None:
        ticket = self._ticket(study, trial)
        del self._tickets[trial.number]
        for name, value in trial.params.items():
            column = self._columns.get(name)
            distribution = trial.distributions[name]
            if column is None or distribution.single():
                continue
            if decode(ticket.point[column], distribution) != value:
                ticket.point[column] = encode(value, distribution)  # Enqueued, fixed or drawn by another sampler.
        if values and state == TrialState.COMPLETE:
            self._waves.record(ticket, _loss(study, trial, values[0]))
        else:
            self._waves.record(ticket, inf)

    def _refuse_several_objectives(self, study: Study) -> None:
        if len(study.directions) > 1:
            raise UserError(
                f"{type(self).__name__} optimises one objective, and this study has {len(study.directions)}. "
                "Combine them into one, or use Optuna's TPESampler or NSGAIISampler."
            )


def _loss(study: Study, trial: FrozenTrial, value: float) -> float:
    """What the swarm minimises for a completed trial."""
    violation = sum(excess for excess in trial.constraints.values() if excess > 0)
    if violation > 0:
        return PENALTY_PER_VIOLATION * float(np.clip(violation, *VIOLATION_RANGE))
    return -value if study.direction == StudyDirection.MAXIMIZE else value


def _varying(trial: FrozenTrial) -> set[str]:
    return {name for name, distribution in trial.distributions.items() if not distribution.single()}
