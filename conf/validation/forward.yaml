defaults: [auto, _self_]

kind: forward
