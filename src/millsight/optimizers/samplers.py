"""The five algorithms as Optuna samplers."""

from millsight.optimizers.aoa import AOA
from millsight.optimizers.goose import Goose
from millsight.optimizers.hho import HHO
from millsight.optimizers.iaoa import IAOA
from millsight.optimizers.sampler import SwarmSampler
from millsight.optimizers.woa import WOA


class AOASampler(SwarmSampler):
    """The Archimedes optimization algorithm (Hashim et al. 2021).

    Parameters
    ----------
    n_trials : int, default=100
        The study's budget. It sets the pace from exploring to refining, and stops nothing.
    seed : int, optional
        Fixes the search. Give each process that shares a study its own.
    n_agents : int, default=10
        The size of the population, 2 or more.
    preset : {"article", "code"}, default="article"
        When exploring ends: as in the nozzle article's prose, or sooner, as in the program of AOA's authors.
    c3 : float, default=2.0
        Scales the best point in the refining move.
    c4 : float, default=0.5
        Sets how often the refining move goes forwards: from a quarter of the time at 0, to always at 1.5.

    Attributes
    ----------
    seed : int
        The seed in use, which is drawn at random if none was given.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=AOASampler(n_trials=60, seed=0))
    >>> study.optimize(lambda trial: (trial.suggest_float("x", -5, 5) - 2) ** 2, n_trials=60)
    >>> round(study.best_params["x"])
    2
    """

    algorithm = AOA

    def __init__(
        self,
        n_trials: int = 100,
        seed: int | None = None,
        n_agents: int = 10,
        *,
        preset: str = "article",
        c3: float = 2.0,
        c4: float = 0.5,
    ) -> None:
        self.options = {"preset": preset, "c3": c3, "c4": c4}
        super().__init__(n_trials, seed, n_agents)


class IAOASampler(SwarmSampler):
    """The nozzle paper's improved Archimedes algorithm, reconstructed from its prose.

    Parameters
    ----------
    n_trials : int, default=100
        The study's budget. It sets the pace from exploring to refining, and stops nothing.
    seed : int, optional
        Fixes the search. Give each process that shares a study its own.
    n_agents : int, default=10
        The size of the population, 2 or more.
    preset : {"article", "code"}, default="article"
        When exploring ends: as in the nozzle article's prose, or sooner, as in the program of AOA's authors.
    c3 : float, default=2.0
        Scales the best point in the refining move.
    c4 : float, default=0.5
        Sets how often the refining move goes forwards: from a quarter of the time at 0, to always at 1.5.
    good_points : bool, default=True
        Whether the agents start on evenly spread points, which ignore the seed.
    feedback : bool, default=True
        Whether poor agents take longer steps.
    rotation : bool, default=True
        Whether each iteration has a second wave, at Lévy-distributed distances from the best point.

    Attributes
    ----------
    seed : int
        The seed in use, which is drawn at random if none was given.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=IAOASampler(n_trials=60, seed=0))
    >>> study.optimize(lambda trial: (trial.suggest_float("x", -5, 5) - 2) ** 2, n_trials=60)
    >>> round(study.best_params["x"])
    2
    """

    algorithm = IAOA

    def __init__(
        self,
        n_trials: int = 100,
        seed: int | None = None,
        n_agents: int = 10,
        *,
        preset: str = "article",
        c3: float = 2.0,
        c4: float = 0.5,
        good_points: bool = True,
        feedback: bool = True,
        rotation: bool = True,
    ) -> None:
        improvements = {"good_points": good_points, "feedback": feedback, "rotation": rotation}
        self.options = {"preset": preset, "c3": c3, "c4": c4, **improvements}
        super().__init__(n_trials, seed, n_agents)


class WOASampler(SwarmSampler):
    """The whale optimization algorithm (Mirjalili and Lewis 2016).

    Parameters
    ----------
    n_trials : int, default=100
        The study's budget. It sets the pace from exploring to refining, and stops nothing.
    seed : int, optional
        Fixes the search. Give each process that shares a study its own.
    n_agents : int, default=10
        The size of the population, 2 or more.

    Attributes
    ----------
    seed : int
        The seed in use, which is drawn at random if none was given.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=WOASampler(n_trials=60, seed=0))
    >>> study.optimize(lambda trial: (trial.suggest_float("x", -5, 5) - 2) ** 2, n_trials=60)
    >>> round(study.best_params["x"])
    2
    """

    algorithm = WOA


class HHOSampler(SwarmSampler):
    """Harris hawks optimization (Heidari et al. 2019).

    Parameters
    ----------
    n_trials : int, default=100
        The study's budget. It sets the pace from exploring to refining, and stops nothing.
    seed : int, optional
        Fixes the search. Give each process that shares a study its own.
    n_agents : int, default=10
        The size of the population, 2 or more.

    Attributes
    ----------
    seed : int
        The seed in use, which is drawn at random if none was given.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=HHOSampler(n_trials=60, seed=0))
    >>> study.optimize(lambda trial: (trial.suggest_float("x", -5, 5) - 2) ** 2, n_trials=60)
    >>> round(study.best_params["x"])
    2
    """

    algorithm = HHO


class GooseSampler(SwarmSampler):
    """The GOOSE algorithm (Hamad and Rashid 2024), with its choice among moves reconstructed.

    Parameters
    ----------
    n_trials : int, default=100
        The study's budget. It sets the pace from exploring to refining, and stops nothing.
    seed : int, optional
        Fixes the search. Give each process that shares a study its own.
    n_agents : int, default=10
        The size of the population, 2 or more.

    Attributes
    ----------
    seed : int
        The seed in use, which is drawn at random if none was given.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=GooseSampler(n_trials=60, seed=0))
    >>> study.optimize(lambda trial: (trial.suggest_float("x", -5, 5) - 2) ** 2, n_trials=60)
    >>> round(study.best_params["x"])
    2
    """

    algorithm = Goose
