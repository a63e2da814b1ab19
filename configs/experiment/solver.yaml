_target_: irseg.experiments.solver.run
size: [64, 192] # every word is resampled to this, so that all fit in one batch
solver:
  _target_: irseg.optim.LevenbergMarquardt
  max_steps: 100
  damping: 1e-3
  tolerance: 1e-6
