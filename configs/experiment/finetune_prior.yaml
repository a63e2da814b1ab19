# The shipped prior, and then its feedback network, on the run's `data` among rendered signs.
defaults:
  - train_prior
  - _self_

start: prior
examples:
  fonts: installed
  word_list: shipped
  real_share: 0.7
  real:
    own:
      _target_: irseg.experiments.training.real_words.RealWords
      data: ${data}
      labels: auto # masks if the set has any, or else texts
trainer:
  rounds: 4
  examples: 2048
  passes: 2
  learning_rate: 1.5e-3
feedback:
  rounds: 1
