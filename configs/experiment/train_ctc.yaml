defaults:
  - parts/trainer@trainer
  - _self_

_target_: irseg.experiments.train_ctc.run
start: ctc # the reader to go on from: ctc, neutral, a weights file, or null for none
vocabulary: null # lists of the words that the reader leans toward, each a file or a glob; null keeps those of `start`
network:
  widths: [32, 48, 96, 192]
  depth: 2
  dilations: [1, 2]
  has_memory: true
examples:
  _target_: irseg.experiments.training.line_examples.LineExamples
  fonts: /usr/share/fonts # null takes the twelve built-in fonts
  word_list: /usr/share/dict/words # null trains on random strings alone
  common_words: [] # more files of words, in any script
  accented_words: [] # files of words, of which those with accents are drawn
  script: null # to read besides Latin: hangul, han, kana, cyrillic, greek, or the letters themselves
  sign_share: 0.38 # rendered signs, as `segmenter` sees them
  real_share: 0 # above 0, this share of the examples comes from `words`
  severity: 0.8 # of the damage to the others, which are true masks
  words:
    data: ${data}
  backgrounds: {}
validation: {} # sets of words to score after each round
left_out: {} # sets whose words are not trained on, if `words` has them too
trainer:
  rounds: 8
  examples: 8192
  passes: 3
  batch_size: 48
  learning_rate: 3e-3
