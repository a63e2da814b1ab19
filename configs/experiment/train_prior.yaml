defaults:
  - parts/sign_examples@examples
  - parts/trainer@trainer
  - _self_

_target_: irseg.experiments.train_prior.run
trainer:
  rounds: 24
  examples: 8192
  passes: 3
  batch_size: 24
  learning_rate: 4e-3
  weight_decay: 0.03
