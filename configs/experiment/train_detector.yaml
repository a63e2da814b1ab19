# @package _global_
defaults:
  - parts/trainer@experiment.trainer
  - _self_
  - override /detector: gets

experiment:
  _target_: irseg.experiments.train_detector.run
  frames: 6 # in one example, which is one step
  examples:
    _target_: irseg.experiments.training.trace_examples.TraceExamples
    fonts: /usr/share/fonts # null takes the twelve built-in fonts
    word_list: /usr/share/dict/words # null trains on random strings alone
    synthetic_share: 0.7
  trainer:
    rounds: 10
    examples: 400
    passes: 3
    batch_size: 1
    learning_rate: 4e-3
