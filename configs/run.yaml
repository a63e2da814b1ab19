# The settings of `irseg run`.
defaults:
  - read
  - _self_
  - data: synthetic
  - experiment: ???
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  run:
    dir: runs/${hydra.runtime.choices.experiment}/${launch:}
  sweep:
    dir: runs/${hydra.runtime.choices.experiment}/${launch:}
    subdir: ${job_folder:${hydra.job.num},${hydra.overrides.task}}
