# One of five parts tests, and one of eight parts of the rest tunes: 7:1:2.
defaults: [auto, _self_]

kind: holdout
inner_folds: 8
