_target_: irseg.experiments.train_prior.run
fonts: /usr/share/fonts # null takes the twelve built-in fonts
word_list: /usr/share/dict/words # null trains on random strings alone
photo_textures: false # true also takes backgrounds from the photographs of `data`
trainer:
  _target_: irseg.experiments.training.Trainer
  rounds: 24
  examples: 8192
  passes: 3
  batch_size: 24
  learning_rate: 4e-3
  weight_decay: 0.03
  precision: float32
