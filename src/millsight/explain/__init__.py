"""Shapley values, thresholds and rules."""

from millsight.lazy import exports

__getattr__, __all__ = exports(
    __name__, {"shap_values": "shapley.api", "interaction_values": "shapley.api", "extract_rules": "rules.extract"}
)
