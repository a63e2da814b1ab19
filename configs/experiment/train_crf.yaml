defaults:
  - parts/reader_examples@examples
  - parts/trainer@trainer
  - _self_

_target_: irseg.experiments.train_crf.run
examples:
  severity: 0.6 # Heavier damage mostly leaves no component that is a character.
trainer:
  rounds: 4
  examples: 12288
  passes: 8
  batch_size: 64
  learning_rate: 2e-2
  weight_decay: 0.01
