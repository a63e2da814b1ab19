defaults:
  - parts/trainer@trainer
  - _self_

_target_: irseg.experiments.train_eraser.run
start: null # weights to go on from: eraser for the shipped ones, or a file
network: # one that starts from nothing
  finder: [16, 32, 56]
  painter: [32, 56, 96, 128]
examples:
  _target_: irseg.experiments.training.pair_examples.PairExamples
  fonts: /usr/share/fonts # null takes the twelve built-in fonts
  word_list: /usr/share/dict/words # null trains on random strings alone
  side: 112
  backgrounds: # null leaves a set out
    icdar2003: {_target_: irseg.data.boxed_words.icdar2003, root: "${data_folder}/icdar2003", split: fitting}
    icdar2015: {_target_: irseg.data.photo_folder.PhotoFolder, root: "${data_folder}/icdar2015-photos/train"}
    kaist: {_target_: irseg.data.photo_folder.PhotoFolder, root: "${data_folder}/kaist-photos/train"}
trainer:
  rounds: 34
  examples: 2048
  passes: 3
  batch_size: 16
  learning_rate: 4e-3
  weight_decay: 0.03
