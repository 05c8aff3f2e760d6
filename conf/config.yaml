defaults:
  - _self_
  - data: yarn
  - model: auto
  - selector: none
  - optimizer: tpe
  - validation: auto
  - rules: distill
  - compute: local
  - experiment: null
  - variant: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
experiment_name: null  # The MLflow experiment; by default the model's name.
device: auto           # For networks: auto, cpu or cuda.

preparation:
  scale: standard      # Or minmax, for 0 to 1.
  max_missing: 0.55    # Columns with a larger share of blanks are dropped.
  cap_outliers: null   # Cap values this many interquartile ranges beyond the quartiles.

intervals:
  level: 0.9

costs:                 # Give both to set the threshold by cost instead of by F1.
  miss: null
  false_alarm: null

hydra:
  searchpath: [pkg://millsight.experiments]
  output_subdir: null
