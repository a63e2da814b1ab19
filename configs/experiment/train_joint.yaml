# `train_prior` with the real words and the schedule of the shipped networks.
defaults:
  - train_prior
  - _self_

start: prior
examples:
  photo_textures: true
  real: # null leaves a set out
    icdar2015:
      _target_: irseg.experiments.training.real_words.RealWords
      data: {_target_: irseg.data.folder.WordFolder, root: "${data_folder}/icdar2015-words/train"}
      share: 0.45
    iiit5k:
      _target_: irseg.experiments.training.real_words.RealWords
      data: {_target_: irseg.data.folder.WordFolder, root: "${data_folder}/iiit5k-words/train"}
      share: 0.2
    icdar2003:
      _target_: irseg.experiments.training.real_words.RealWords
      data: {_target_: irseg.data.boxed_words.icdar2003, root: "${data_folder}/icdar2003", split: fitting}
      share: 0.1
    kaist:
      _target_: irseg.experiments.training.real_words.RealWords
      data: {_target_: irseg.data.photo_folder.PhotoFolder, root: "${data_folder}/kaist-photos/train"}
      share: 0.25
      bias: -1
  validation:
    svt: {_target_: irseg.data.boxed_words.svt, root: "${data_folder}/svt", split: train}
  left_out:
    icdar2015: {_target_: irseg.data.photo_folder.PhotoFolder, root: "${data_folder}/icdar2015-photos/validation"}
trainer:
  rounds: 14
  examples: 4096
  passes: 2
  learning_rate: 1.5e-3
