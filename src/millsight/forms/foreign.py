"""A user's own estimator as a form. It is saved through skops, with no promise across library versions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from millsight.errors import UserError
from millsight.forms.base import Form


@dataclass(frozen=True, eq=False)
class Foreign(Form, tag="foreign"):
    estimator: Any
    trusted: tuple[str, ...] = ()

    @property
    def output_scale(self) -> str:
        if not hasattr(self.estimator, "classes_"):
            return "prediction"
        if hasattr(self.estimator, "predict_proba"):
            return "probability"
        return "margin" if hasattr(self.estimator, "decision_function") else "probability"

    def __call__(self, X: Any) -> np.ndarray:
        model = self.estimator
        if self.output_scale != "probability":
            scores = model.decision_function(X) if self.output_scale == "margin" else model.predict(X)
            return np.asarray(scores, dtype=float).reshape(len(X), -1)
        shares = (
            model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)[:, None] == model.classes_
        )
        return np.asarray(shares[:, 1:] if shares.shape[1] == 2 else shares, dtype=float)

    def state(self) -> dict[str, Any]:
        from skops import io

        saved = io.dumps(self.estimator)
        if unlisted := sorted(set(io.get_untrusted_types(data=saved)) - set(self.trusted)):
            raise UserError(f"This model cannot be saved until its YAML file trusts these types:\ntrusted: {unlisted}")
        return {"skops": np.frombuffer(saved, dtype=np.uint8), "trusted": self.trusted}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Foreign":
        from skops import io

        return cls(io.loads(state["skops"].tobytes(), trusted=list(state["trusted"])), state["trusted"])
