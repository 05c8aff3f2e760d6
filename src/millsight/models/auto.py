"""The default model: a small blend of unlike members, weighted by their held-out predictions."""

from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data
from threadpoolctl import threadpool_limits

from millsight.errors import UserError
from millsight.models.base import Classifier, Model, Regressor
from millsight.models.blend.blending import blend
from millsight.models.blend.members import members_for
from millsight.models.blend.repeats import with_recall
from millsight.models.blend.sample import Sample
from millsight.models.blend.wild import wild_rows, without
from millsight.models.parameters import CV, Constraints, validates_parameters
from millsight.preparation.encoder import Encoder, Preparation, as_frame


class _Auto(Model):
    encoder_: Encoder | None
    medians_: np.ndarray
    wild_rows_: np.ndarray
    _parameter_constraints: ClassVar[Constraints] = {"random_state": ["random_state"], "cv": ["cv_object"]}

    def __init__(self, random_state: int | None = 0, cv: CV | None = None) -> None:
        self.random_state = random_state
        self.cv = cv

    @validates_parameters
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit each member on every fold, weigh the members, and fit those that are kept on all rows.

        Parameters
        ----------
        X : DataFrame or ndarray of shape (n_samples, n_features)
            The inputs, which may hold text and blanks.
        y : array-like of shape (n_samples,)
            The target.
        groups : array-like of shape (n_samples,), optional
            Each row's lot or batch. The rows of a group stay in one fold, and share some of their noise.

        Returns
        -------
        self
            The fitted model.
        """
        matrix, target = self._prepare(X, y)
        if isinstance(self, Classifier):
            sample = Sample.of_classes(matrix, self._encode_classes(target), seed=self.random_state, groups=groups)
        else:
            sample = Sample.of_quantity(matrix, target.astype(float), seed=self.random_state, groups=groups)
        with threadpool_limits(1):
            self.wild_rows_ = wild_rows(sample)
            sample, folds = without(self.wild_rows_, sample, sample.folds(self.cv))
            blended, self.members_ = blend(members_for(sample), sample, folds)
            recalls = groups is None and self._recalls_repeats()
            self.form_ = with_recall(blended, sample) if recalls else blended
        return self

    def _recalls_repeats(self) -> bool:
        return False

    def _prepare(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Learn how rows become the matrix that the members read, and give that matrix and the checked target."""
        is_regression = not isinstance(self, Classifier)
        if not _needs_encoding(X):
            matrix, target = validate_data(self, X, y, dtype=float, y_numeric=is_regression)
            self.encoder_ = None
            self.medians_ = np.median(matrix, axis=0)
            return matrix, target
        validate_data(self, X, y, skip_check_array=True)
        table = as_frame(X)
        self._columns = table.columns
        self.encoder_ = Preparation().learn(table)
        return check_X_y(self.encoder_(table), y, y_numeric=is_regression)

    def _matrix(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        if self.encoder_ is None:
            matrix = validate_data(self, X, reset=False, dtype=float, ensure_all_finite=False)
            return np.where(np.isfinite(matrix), matrix, self.medians_)
        table = self._table(X)
        missing = [name for name in self.encoder_.columns if name not in table]
        if missing:
            raise UserError(f"The table lacks {', '.join(missing)}. Give it every column that the model was fitted on.")
        return self.encoder_(table)

    def _table(self, X: ArrayLike) -> pd.DataFrame:
        """A DataFrame's columns are found by name, and an array's by position."""
        if isinstance(X, pd.DataFrame):
            return as_frame(X)
        cells = validate_data(self, X, reset=False, dtype=None, ensure_all_finite=False)
        return as_frame(cells).set_axis(self._columns, axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class AutoRegressor(_Auto, Regressor):
    """A weighted blend of Gaussian processes, a response surface and tree ensembles.

    It needs no tuning, and takes DataFrames with text and missing values.

    Parameters
    ----------
    random_state : int or None, default=0
        Seeds the folds and the trees.
    cv : int, splitter or list of (train, test), optional
        The folds that weigh the members. A count means folds of whole groups, and the default is five.
    recall_repeats : bool, default=True
        Whether a row whose inputs equal a training row's is drawn toward that row's result, as far as the repeats in
        training agree with each other. It applies only where `fit` is given no groups. The function then jumps at each
        training row, so turn it off for a model whose inputs are to be optimised. A run does.

    Attributes
    ----------
    members_ : dict of str to float
        Each kept member's share of the weight.
    wild_rows_ : ndarray of int
        The positions of the training rows that were left out because their target was wild.
    encoder_ : Encoder or None
        What turns a table into the matrix that `form_` reads. None if `X` was an array of numbers with no blanks.
    medians_ : ndarray of shape (n_features_in_,)
        What fills the blanks of new rows. Only set where there is no encoder.
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"twist": [1, 2, 3, None, 5, 6] * 2, "line": ["A"] * 6 + ["B"] * 6})
    >>> strength = [11, 12, 13, 13, 15, 16, 21, 22, 23, 23, 25, 26]
    >>> model = AutoRegressor(cv=3).fit(X, strength)
    >>> model.predict(pd.DataFrame({"twist": [4], "line": ["B"]})).round().tolist()
    [24.0]
    """

    _parameter_constraints: ClassVar[Constraints] = {**_Auto._parameter_constraints, "recall_repeats": ["boolean"]}

    def __init__(self, random_state: int | None = 0, cv: CV | None = None, *, recall_repeats: bool = True) -> None:
        super().__init__(random_state=random_state, cv=cv)
        self.recall_repeats = recall_repeats

    def _recalls_repeats(self) -> bool:
        return self.recall_repeats


class AutoClassifier(_Auto, Classifier):
    """A blend of Gaussian processes and tree ensembles in log-odds, with weights that calibrate it.

    It needs no tuning, and takes DataFrames with text and missing values.

    Parameters
    ----------
    random_state : int or None, default=0
        Seeds the folds and the trees.
    cv : int, splitter or list of (train, test), optional
        The folds that weigh the members. A count means folds of whole groups, and the default is five.

    Attributes
    ----------
    members_ : dict of str to float
        Each kept member's share of the weight.
    wild_rows_ : ndarray of int
        The positions of the training rows that were left out because their target was wild. Classes have none.
    encoder_ : Encoder or None
        What turns a table into the matrix that `form_` reads. None if `X` was an array of numbers with no blanks.
    medians_ : ndarray of shape (n_features_in_,)
        What fills the blanks of new rows. Only set where there is no encoder.
    classes_ : ndarray of shape (n_classes,)
        The classes, in sorted order.
    form_ : Form
        The fitted function, as plain arrays.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` was a DataFrame with text for names.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"pH": [4, 5, None, 7, 8] * 4, "dye": ["red", "blue"] * 10})
    >>> model = AutoClassifier(cv=3).fit(X, ["even", "even", "even", "streaky", "streaky"] * 4)
    >>> model.predict(pd.DataFrame({"pH": [7.5], "dye": ["red"]})).tolist()
    ['streaky']
    """


def _needs_encoding(X: ArrayLike) -> bool:
    """Whether this is a DataFrame, or a matrix with blanks or text."""
    if isinstance(X, pd.DataFrame):
        return True
    if not isinstance(X, np.ndarray) or X.ndim != 2:
        return False
    has_text = X.dtype.kind in "OU" and any(isinstance(cell, str) for cell in X.flat)
    return has_text or bool(pd.isna(X).any())
