defaults: [auto, _self_]

kind: kfold
