_target_: irseg.experiments.training.sign_examples.SignExamples
fonts: /usr/share/fonts # null takes the twelve built-in fonts
word_list: /usr/share/dict/words # null trains on random strings alone
photo_textures: false # true also takes backgrounds from the photographs of `data`
