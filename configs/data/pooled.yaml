_target_: irseg.data.pooled.PooledWords
sets: {} # sets of words by their names, each with its own _target_
