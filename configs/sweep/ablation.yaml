# @package _global_
# Each part of joint switched in turn, on the 1,057 validation words with texts and on those with masks.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      validation: words/all,kaist_words
      ablation: glob(*,exclude=[network_alone,fits_alone])
