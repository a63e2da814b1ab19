defaults:
  - parts/reader_examples@examples
  - _self_

_target_: irseg.experiments.train_ctc.run
trainer:
  _target_: irseg.experiments.training.loop.Trainer
  rounds: 36
  examples: 16384
  passes: 2
  batch_size: 64
  learning_rate: 4e-3
  weight_decay: 0.05
  precision: float32
