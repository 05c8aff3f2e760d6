# A simulated spinning mill, with the yarn paper's 30 inputs.
defaults: [file, _self_]

simulator: {_target_: millsight.data.yarn.simulate, rows: 105, seed: 0}
target: strength
outcomes: [strength, hairiness]
name: yarn-${.target}
