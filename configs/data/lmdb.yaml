_target_: irseg.data.lmdb_words.LmdbWords
root: null # a folder with a data.mdb in it or below it
