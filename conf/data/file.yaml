# The user's own table. The command's plain arguments fill these in.
file: null
simulator: null
name: null
target: null
task: null        # regression or classification
outcomes: []
ignore: []
inputs: []
categories: []
group: null
time: null        # A column, rows for the order of the rows, or none.
designed: null    # Whether the rows are a designed experiment. null decides from the settings.
baseline: null    # A category whose mean is the baseline, or none.
product: null     # The column by which rules are broken down.
defect: null
bounds: null      # What the target can be: [low, high] or none. An end that is null is decided from the data.
spec: []          # The limits within which a result passes: ["strength=40:", "flow=45:70"].
keep_classes: []  # Rows of other classes are discarded.
join: []
join_on: []

read:             # null lets the reader decide.
  sheet: null
  header: null
  units: null
  separator: null
  decimal: null
  day_first: null
  encoding: null
  missing: []
  not_missing: []
  sentinels: null
  text: []
  numbers: []
  skip_rows: []
  totals: null
  hidden: null

assembly:
  key: null
  weight: null
  amounts: []
  per_batch: []
  block: null
  blocks: []
  formulas: {}
  batch_formulas: {}
  extremes: true
  derived: true
