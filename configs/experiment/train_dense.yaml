defaults:
  - parts/trainer@trainer
  - _self_

_target_: irseg.experiments.train_dense.train
start: null # weights to go on from: dense for the shipped ones, or a file
backbone: timm/mobilenetv3_large_100.ra_in1k # on the Hugging Face hub, or its .safetensors file; null starts from noise
examples:
  _target_: irseg.experiments.training.photo_examples.PhotoExamples
  fonts: /usr/share/fonts # null takes the twelve built-in fonts
  word_list: /usr/share/dict/words # null trains on random strings alone
  side: 256
  drawn_share: 0.12
  photos: # null leaves a set out
    kaist:
      _target_: irseg.experiments.training.real_text.RealPhotos
      data: {_target_: irseg.data.photo_folder.PhotoFolder, root: "${data_folder}/kaist-photos/train"}
      share: 0.38
      is_rough: true
    icdar2015:
      _target_: irseg.experiments.training.real_text.RealPhotos
      data: {_target_: irseg.data.photo_folder.PhotoFolder, root: "${data_folder}/icdar2015-photos/train"}
      share: 0.4
    icdar2003:
      _target_: irseg.experiments.training.real_text.RealPhotos
      data: {_target_: irseg.data.boxed_words.icdar2003, root: "${data_folder}/icdar2003", split: fitting}
      share: 0.22
  words:
    icdar2015: {_target_: irseg.data.folder.WordFolder, root: "${data_folder}/icdar2015-words/train"}
    iiit5k: {_target_: irseg.data.folder.WordFolder, root: "${data_folder}/iiit5k-words/train"}
validation:
  kaist:
    _target_: irseg.experiments.training.real_text.RealPhotos
    data: {_target_: irseg.data.photo_folder.PhotoFolder, root: "${data_folder}/kaist-photos/validation"}
    is_rough: true
  icdar2015:
    _target_: irseg.experiments.training.real_text.RealPhotos
    data: {_target_: irseg.data.photo_folder.PhotoFolder, root: "${data_folder}/icdar2015-photos/validation"}
trainer:
  rounds: 21
  examples: 1024
  passes: 2
  batch_size: 8
  learning_rate: 4e-3
