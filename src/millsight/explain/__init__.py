"""Shapley values, thresholds and rules."""

from millsight.lazy import exports

__getattr__, __all__ = exports(
    __name__, {"shap_values": "explanation", "interaction_values": "explanation", "extract_rules": "rules"}
)
