defaults:
  - parts/reader_examples@examples
  - parts/trainer@trainer
  - _self_

_target_: irseg.experiments.train_ctc.run
trainer:
  rounds: 36
  examples: 16384
  passes: 2
  batch_size: 64
  learning_rate: 4e-3
