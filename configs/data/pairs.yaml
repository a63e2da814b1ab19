_target_: irseg.synthesis.pairs.RenderedPairs
photos: null # a set of real photos, as in +data@data.photos=icdar2003; null draws the backdrops too
count: 256 # at most
fonts: null # a folder; null takes the twelve built-in fonts
word_list: shipped
seed: ${seed}
