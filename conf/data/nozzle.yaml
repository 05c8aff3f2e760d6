# Simulated auxiliary nozzles, over the nozzle paper's five ranges.
defaults: [file, _self_]

simulator: {_target_: millsight.data.nozzle.simulate, rows: 110, seed: 0}
target: flow
outcomes: []
name: nozzle
