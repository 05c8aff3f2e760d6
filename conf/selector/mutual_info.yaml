_target_: millsight.selectors.MutualInfo
