defaults:
  - parts/sign_examples@examples
  - _self_

_target_: irseg.experiments.train_feedback.run
trainer:
  _target_: irseg.experiments.training.loop.Trainer
  rounds: 6
  examples: 6144
  passes: 4
  batch_size: 24
  learning_rate: 5e-3
  weight_decay: 0.03
  precision: float32
