"""A user's own estimator as a form. It is saved through skops, with no promise across library versions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from millsight.errors import UserError
from millsight.forms.base import Form, as_outputs

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


@dataclass(frozen=True, eq=False)
class Foreign(Form, tag="foreign"):
    """A fitted estimator, and the names of the types that skops may load for it."""

    estimator: "BaseEstimator"
    trusted: tuple[str, ...] = ()

    @property
    def output_scale(self) -> str:
        """The scale of the scores: "prediction", "probability" or "margin"."""
        if not hasattr(self.estimator, "classes_"):
            return "prediction"
        if hasattr(self.estimator, "predict_proba"):
            return "probability"
        if hasattr(self.estimator, "decision_function"):
            return "margin"
        return "probability"

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Scores of shape (rows, outputs), for rows in any container that the estimator takes."""
        scale = self.output_scale
        if scale == "probability":
            return np.asarray(as_outputs(self._proba(X)), dtype=float)
        scores = self.estimator.decision_function(X) if scale == "margin" else self.estimator.predict(X)
        return np.asarray(scores, dtype=float).reshape(len(X), -1)

    def _proba(self, X: np.ndarray) -> np.ndarray:
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(X)
        return self.estimator.predict(X)[:, None] == self.estimator.classes_

    def state(self) -> dict[str, Any]:
        """The fields that are saved, with the estimator as the bytes that skops writes."""
        from skops import io

        saved = io.dumps(self.estimator)
        unlisted = sorted(set(io.get_untrusted_types(data=saved)) - set(self.trusted))
        if unlisted:
            raise UserError(f"This model cannot be saved until its YAML file trusts these types:\ntrusted: {unlisted}")
        return {"skops": np.frombuffer(saved, dtype=np.uint8), "trusted": self.trusted}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Foreign":
        """The inverse of `state`."""
        from skops import io

        estimator = io.loads(state["skops"].tobytes(), trusted=list(state["trusted"]))
        return cls(estimator, state["trusted"])
