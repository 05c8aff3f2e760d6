"""Tune the rich process of a quantity: first on a few hundred rows, and from there, briefly, on more."""

from dataclasses import replace
from functools import partial

import numpy as np

from millsight.forms import Form, Warp
from millsight.models.blend.sample import Sample
from millsight.models.gp.descent import descend
from millsight.models.gp.inference import MAX_CENTRES, Basis, Process
from millsight.models.gp.rich import RichCovariance
from millsight.models.gp.rich_posterior import RichPosterior, trend_of
from millsight.models.gp.warping import RANK_MAP, candidate_maps

FIRST_ROWS = 300
FIRST_STEPS = 30
FOLD_FIRST_STEPS = 20
FIRST_STEP_SIZE = 0.3
LATER_ROWS = 1100
FOLD_LATER_ROWS = 600
LATER_STEPS = 20
FOLD_LATER_STEPS = 10
LATER_STEP_SIZE = 0.25

MAX_LOOSENESS = 2.0  # A small table does better under tight priors, since its mode is itself uncertain.
KEPT_SHARE_OF_NOISE_SLOPES = 0.4
MAX_EXACT_ROWS = 5000
PROBED_ROWS = 200


def learn_rich(sample: Sample) -> list[Form]:
    """The rich process's posterior mean, as a blend takes a member."""
    return [tune_rich(sample, rotates=False).mean()]


def learn_rotated(sample: Sample) -> list[Form]:
    """The same with a rotated smooth kernel. Of logarithms, its axes are products and ratios of the inputs."""
    return [tune_rich(sample, rotates=True).mean()]


def tune_rich(sample: Sample, *, rotates: bool) -> Process:
    """Find the input maps and the covariance. A fold's fit, which only weighs the member, is briefer."""
    maps = candidate_maps(sample.X)
    later = sample.take(sample.draw(FOLD_LATER_ROWS if sample.is_fold else LATER_ROWS))
    mapped = np.array([warp(later.X) for warp in maps])
    trend = trend_of(mapped[RANK_MAP], later.Y[:, 0])
    looseness = np.clip(len(sample.y) / FIRST_ROWS, 1, MAX_LOOSENESS)
    posterior_of = partial(RichPosterior, trend=trend, rotates=rotates, looseness=looseness)

    rows = later.draw(FIRST_ROWS)
    posterior = posterior_of(mapped[:, rows], later.take(rows))
    n_steps = FOLD_FIRST_STEPS if sample.is_fold else FIRST_STEPS
    point = descend(posterior.gradient, posterior.origin, n_steps=n_steps, first_step=FIRST_STEP_SIZE)
    if len(rows) < len(later.y):
        posterior = posterior_of(mapped, later)
        n_steps = FOLD_LATER_STEPS if sample.is_fold else LATER_STEPS
        point = descend(posterior.gradient, point, n_steps=n_steps, first_step=LATER_STEP_SIZE)

    mixture, tuned = posterior.decode(point)
    covariance = _with_evener_noise(tuned)
    warp = Warp(maps[0].knots, np.einsum("mj,mjk->jk", mixture, np.array([warp.values for warp in maps])))
    warped = replace(sample, X=warp(sample.X))
    return Process(warp=warp, covariance=covariance, sample=warped, centres=_centres(warped, covariance))


def _with_evener_noise(covariance: RichCovariance) -> RichCovariance:
    """The likelihood would all but ignore the noisiest rows, and those are where most of the squared error lies."""
    whole_slopes = covariance.noise_slopes + 2 * covariance.tilts
    return replace(covariance, noise_slopes=KEPT_SHARE_OF_NOISE_SLOPES * whole_slopes - 2 * covariance.tilts)


def _centres(sample: Sample, covariance: RichCovariance) -> np.ndarray:
    """Every row, where some of them would miss more of the signal than the noise hides."""
    drawn = sample.draw(MAX_CENTRES)
    if not MAX_CENTRES < len(sample.y) <= MAX_EXACT_ROWS:
        return sample.X[drawn]
    probes = np.delete(sample.X, drawn, axis=0)[:PROBED_ROWS]
    basis = Basis(covariance, sample.X[drawn])
    missed = basis.unexpressed(probes, basis(probes))
    return sample.X if np.median(missed / covariance.row_noise(probes)) > 1 else sample.X[drawn]
