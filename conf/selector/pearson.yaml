_target_: millsight.selectors.Pearson
relevance: 0.15  # The least |r| with the target.
redundancy: 0.9  # The most |r| with a better input.
