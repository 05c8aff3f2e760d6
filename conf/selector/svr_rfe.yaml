_target_: millsight.selectors.SVRRFE
