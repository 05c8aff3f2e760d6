# Forward in time where a column dates the rows; else shuffled folds.
kind: auto
outer_folds: 5
inner_folds: 5
compare_shuffled: true  # Also find what folds that ignore lots, repeats and time would claim.
