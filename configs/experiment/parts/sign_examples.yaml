_target_: irseg.experiments.training.sign_examples.SignExamples
fonts: /usr/share/fonts # null takes the twelve built-in fonts
word_list: /usr/share/dict/words # null trains on random strings alone
photo_textures: false # true also takes backgrounds from the photographs of `data`
real: {} # sets of real words, each a RealWords
real_share: 0.5 # of the examples, if there are any
text_weight: 0.05 # of the frozen reader's loss, on words that have only texts
validation: {} # more sets to score after each round
left_out: {} # sets whose words are not trained on, if `real` has them too
