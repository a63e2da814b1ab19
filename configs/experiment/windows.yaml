defaults:
  - parts/trainer@trainer
  - _self_

_target_: irseg.experiments.windows.run
scored: 20000 # windows of held-out photos
frames: 3 # how many the window is timed on
strides: [1, 4, 14]
trainer:
  rounds: 10
  examples: 40000
  passes: 2
  batch_size: 256
  learning_rate: 3e-3
  weight_decay: 0.1
