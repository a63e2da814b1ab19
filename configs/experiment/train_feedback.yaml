defaults:
  - parts/sign_examples@examples
  - parts/trainer@trainer
  - _self_

_target_: irseg.experiments.train_feedback.run
start: null # weights to go on from: prior for those that came with the prior, or a file
trainer:
  rounds: 6
  examples: 6144
  passes: 4
  batch_size: 24
  learning_rate: 5e-3
  weight_decay: 0.03
