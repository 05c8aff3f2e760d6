"""Rows with identical inputs. Where they agree with each other better than with the blend, they correct it."""

import numpy as np
from scipy.special import fdtrc

from millsight.forms import CompiledKernel, Form, Sum
from millsight.models.blend.sample import Sample

MIN_REPEATS = 10  # Rows beyond the first of their setting.
LACK_OF_FIT_ALPHA = 0.001
MAX_SETTINGS = 10_000  # Each is a centre, to be compared with every row that is predicted.
RECALL_LENGTH_SD = 1e-5  # A correction fades within about this distance of its setting.


def with_recall(blend: Sum, sample: Sample) -> Form:
    """The blend of a quantity, corrected at each training setting by as much of its mean residual as would recur.

    That is the best linear predictor of a random effect. It is added only if the repeats show a lack of fit.
    """
    settings, setting_of_row, counts = np.unique(sample.X, axis=0, return_inverse=True, return_counts=True)
    n_repeats = len(sample.y) - len(settings)
    if n_repeats < MIN_REPEATS or len(settings) > MAX_SETTINGS:
        return blend
    means = np.bincount(setting_of_row, sample.y) / counts
    misses = means - blend(settings)[:, 0]
    is_repeated = counts > 1
    pure_error = np.square(sample.y - means[setting_of_row]).sum() / n_repeats
    lack_of_fit = np.mean(counts[is_repeated] * np.square(misses[is_repeated]))
    if lack_of_fit <= pure_error:
        return blend
    if pure_error > 0 and fdtrc(is_repeated.sum(), n_repeats, lack_of_fit / pure_error) > LACK_OF_FIT_ALPHA:
        return blend

    own_variance = (lack_of_fit - pure_error) / counts[is_repeated].mean()
    corrections = misses * own_variance / (own_variance + pure_error / counts)
    spreads = settings.std(axis=0)
    recall = CompiledKernel(
        centres=settings,
        weights=corrections[:, None],
        intercept=np.zeros(1),
        rates=1 / (RECALL_LENGTH_SD * np.where(spreads > 0, spreads, 1)),
        power=1,
    )
    return Sum((*blend.parts, recall), np.append(blend.weights, 1.0), blend.intercept)
