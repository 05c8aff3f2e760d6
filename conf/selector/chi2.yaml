_target_: millsight.selectors.Chi2
k: 20
tasks: [classification]
