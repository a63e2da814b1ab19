_target_: irseg.experiments.train_fusion.run
photos: # null leaves a set out
  icdar2015:
    _target_: irseg.experiments.train_fusion.Sample
    data: {_target_: irseg.data.photo_folder.PhotoFolder, root: "${data_folder}/icdar2015-photos/train"}
    step: 2
  icdar2003:
    _target_: irseg.experiments.train_fusion.Sample
    data: {_target_: irseg.data.boxed_words.icdar2003, root: "${data_folder}/icdar2003", split: fitting}
    step: 3
  turned:
    _target_: irseg.experiments.train_fusion.Sample
    data: {_target_: irseg.data.boxed_words.icdar2003, root: "${data_folder}/icdar2003", split: fitting}
    step: 4
    turn: 180
rendered: 90 # photos of signs at any angle
fonts: /usr/share/fonts # null takes the twelve built-in fonts
word_list: /usr/share/dict/words # null takes random strings alone
