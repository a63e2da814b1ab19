# The settings of `irseg run`.
defaults:
  - detect
  - eraser: network
  - replacer: faithful
  - _self_
  - data: synthetic
  - experiment: segmentation
  - validation: null
  - ablation: null
  - sweep: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

data_folder: . # where `validation` and `sweep` look for icdar2003, svt, kaist-words and mnist
shards: 1 # the data is split into this many parts,
shard: 0 # and the run takes this one
deterministic: false # only deterministic kernels: slower, but on CUDA a run then repeats and resumes exactly
accept_changes: false # go on with a run although its data, weights, code or device have changed

hydra:
  # started.json holds the config. Hydra would overwrite its own copy before a changed config could be refused.
  output_subdir: null
  callbacks:
    sweep:
      _target_: irseg.experiments.runner.sweeps.Sweep
  run:
    dir: runs/${hydra.runtime.choices.experiment}/${launch:}
  sweep:
    dir: runs/sweeps/${launch:}
    subdir: ${job_folder:${hydra.job.num},${hydra.overrides.task}}
