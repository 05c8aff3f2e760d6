# A simulated wool carpet mill. `rows` counts batches, each of several component rows.
defaults: [file, _self_]

simulator: {_target_: millsight.data.carpet.simulate, rows: 300, seed: 0}
target: grade
outcomes: []
name: carpet
defect: off-colour
product: product

assembly:
  key: batch
  weight: kg
  per_batch: [product]
  block: treatment
  blocks: [dyed, undyed]
  amounts:
    - yellow dye (g)
    - red dye (g)
    - blue dye (g)
    - black dye (g)
    - lubricant (mL)
    - antistat (mL)
    - insect resist (g)
  formulas:
    hue: hue(yarn_X, yarn_Y, yarn_Z)
    chroma: chroma(yarn_X, yarn_Y, yarn_Z)
    depth of colour: depth(yarn_Y)
    base yellowness: base_Y - base_Z
    scoured yellowness: scoured_Y - scoured_Z
    scouring residue: delta_e(base_X, base_Y, base_Z, scoured_X, scoured_Y, scoured_Z)
    dyeing shift: delta_e(scoured_X, scoured_Y, scoured_Z, blend_X, blend_Y, blend_Z)
    setting shift: delta_e(blend_X, blend_Y, blend_Z, yarn_X, yarn_Y, yarn_Z)
  batch_formulas:
    depth contrast: "`depth of colour (dyed mean)` - `depth of colour (undyed mean)`"
    chroma contrast: "`chroma (dyed mean)` - `chroma (undyed mean)`"
  extremes: true
  derived: true
