# The shipped reader, on the words of the run's `data` among rendered ones.
defaults:
  - train_ctc
  - _self_

examples:
  fonts: installed
  word_list: shipped
  sign_share: 0.25
  real_share: 0.4
trainer:
  rounds: 4
  examples: 4096
  passes: 2
  learning_rate: 8e-4
