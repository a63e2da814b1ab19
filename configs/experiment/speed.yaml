_target_: irseg.experiments.speed.run
singles: 40 # how many words are also timed one call at a time
large_lexicon: 100000
