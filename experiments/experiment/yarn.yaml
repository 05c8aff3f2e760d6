# @package _global_
# The yarn paper: four selectors x BP x two targets x three seeds. Without -m: RFE-SHAP-BP on strength.
defaults:
  - override /data: yarn
  - override /model: bp
  - override /selector: rfe_shap
  - override /hydra/launcher: joblib

experiment_name: yarn
preparation:
  scale: minmax

hydra:
  sweeper:
    params:
      data.target: strength,hairiness
      seed: 0,1,2
      selector: rfe_shap,svr_rfe,lasso,mutual_info
