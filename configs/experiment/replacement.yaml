_target_: irseg.experiments.replacement.run
word_list: null # a file with a new text on each line; null draws from the other words of the data
save_words: false # true writes the results as a word folder, words/
panels: 100 # how many results TensorBoard shows
