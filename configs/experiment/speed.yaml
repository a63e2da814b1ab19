_target_: irseg.experiments.speed.run
parts: [start, segment, read, detect, replace, growth, frames, masks, solver]
sizes: [one, many, large]
many: 1000 # images
megapixels: 12 # of a large one
large_lexicon: 100000
