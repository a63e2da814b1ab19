_target_: irseg.experiments.speed.run
parts: [start, segment, photos, read, detect, erase, replace, growth, cores, tensors, gradient, frames, masks, solver]
sizes: [one, many, large]
many: 1000 # words; a tenth as many photos and replacements
megapixels: 12 # of a large one
large_lexicon: 100000
