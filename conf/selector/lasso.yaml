_target_: millsight.selectors.Lasso
