# `train_ctc` with the real words and the schedule of the shipped reader.
defaults:
  - train_ctc
  - _self_

start: neutral
vocabulary:
  - /usr/share/dict/scowl/*-words.10
  - /usr/share/dict/scowl/*-words.20
  - /usr/share/dict/scowl/*-words.35
  - /usr/share/dict/scowl/english-upper.[1-5]?
  - /usr/share/dict/scowl/english-proper-names.50
examples:
  common_words:
    - /usr/share/dict/scowl/english-words.10
    - /usr/share/dict/scowl/english-words.20
    - /usr/share/dict/scowl/english-words.35
    - /usr/share/dict/scowl/english-proper-names.50
  accented_words:
    - /usr/share/dict/danish
    - /usr/share/dict/french
    - /usr/share/dict/ngerman
    - /usr/share/dict/portuguese
    - /usr/share/dict/spanish
  real_share: 0.2
  words: # null leaves a set out
    data: null
    icdar2015: {_target_: irseg.data.folder.WordFolder, root: "${data_folder}/icdar2015-words/train"}
    iiit5k: {_target_: irseg.data.folder.WordFolder, root: "${data_folder}/iiit5k-words/train"}
    icdar2003: {_target_: irseg.data.boxed_words.icdar2003, root: "${data_folder}/icdar2003", split: fitting}
  backgrounds:
    icdar2015: {_target_: irseg.data.photo_folder.PhotoFolder, root: "${data_folder}/icdar2015-photos/train"}
    icdar2003: ${..words.icdar2003}
validation:
  svt: {_target_: irseg.data.boxed_words.svt, root: "${data_folder}/svt", split: train}
  icdar2015: {_target_: irseg.data.folder.WordFolder, root: "${data_folder}/icdar2015-words/validation"}
  iiit5k: {_target_: irseg.data.folder.WordFolder, root: "${data_folder}/iiit5k-words/validation"}
left_out:
  icdar2015: {_target_: irseg.data.photo_folder.PhotoFolder, root: "${data_folder}/icdar2015-photos/validation"}
trainer:
  rounds: 14
