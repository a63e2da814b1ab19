# @package _global_
# The 1,057 validation words that have no masks.
defaults:
  - override /experiment: recognition
  - override /data: pooled

data:
  sets:
    svt: {_target_: irseg.data.boxed_words.svt, root: "${data_folder}/svt", split: train}
    icdar2015: {_target_: irseg.data.folder.WordFolder, root: "${data_folder}/icdar2015-words/validation"}
    iiit5k: {_target_: irseg.data.folder.WordFolder, root: "${data_folder}/iiit5k-words/validation"}
