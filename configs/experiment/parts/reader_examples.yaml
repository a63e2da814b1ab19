_target_: irseg.experiments.training.reader_examples.ReaderExamples
fonts: /usr/share/fonts # null takes the twelve built-in fonts
word_list: /usr/share/dict/words # null trains on random strings alone
severity: 1.0
real_share: 0 # above 0, this share of the examples comes from `data`
segmenters: [joint, paper, otsu, sauvola, kmeans, mrf]
