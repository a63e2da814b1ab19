# @package _global_
# Each part of joint switched in turn, on the three validation sets.
defaults:
  - override /reader: tesseract

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      validation: glob(*)
      ablation: glob(*,exclude=[network_alone,fits_alone])
