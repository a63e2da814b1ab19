# The settings of `irseg run`.
defaults:
  - read
  - _self_
  - data: synthetic
  - experiment: segmentation
  - validation: null
  - ablation: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

data_folder: . # where `validation` looks for icdar2003, svt and kaist-words

hydra:
  # started.json holds the config. Hydra would overwrite its own copy before a changed config could be refused.
  output_subdir: null
  callbacks:
    report:
      _target_: irseg.experiments.application.ReportAfterSweep
  run:
    dir: runs/${hydra.runtime.choices.experiment}/${launch:}
  sweep:
    dir: runs/sweeps/${launch:}
    subdir: ${job_folder:${hydra.job.num},${hydra.overrides.task}}
