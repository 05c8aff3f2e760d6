_target_: millsight.selectors.RFESHAP
rerank: false  # Rank again after each elimination.
