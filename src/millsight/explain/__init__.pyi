from .rules.extract import extract_rules as extract_rules
from .shapley.api import interaction_values as interaction_values
from .shapley.api import shap_values as shap_values
