"""Shapley values, thresholds and rules. Each export loads on first use, and is listed again in the stub."""

import lazy_loader

# A saved model imports this package from its own zip archive, in which `attach_stub` could not open the stub.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={"rules.extract": ["extract_rules"], "shapley.api": ["interaction_values", "shap_values"]},
)
