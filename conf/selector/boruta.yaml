_target_: millsight.selectors.Boruta
max_iter: 100
max_depth: 5
alpha: 0.05
engine: millsight  # Or boruta_py, for the boruta package.
