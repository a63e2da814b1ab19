# The shipped dense network, on the photos or the word crops of the run's `data` among rendered signs.
defaults:
  - train_dense
  - _self_

_target_: irseg.experiments.train_dense.finetune
start: dense
backbone: null
is_rough: false # true if the boxes hold whole lines and the masks leave some text out, as KAIST's do
examples:
  fonts: installed
  word_list: shipped
  photos: {kaist: null, icdar2015: null, icdar2003: null}
  words: {icdar2015: null, iiit5k: null}
validation: {kaist: null, icdar2015: null}
trainer:
  rounds: 4
  examples: 256
  learning_rate: 5e-4
