_target_: irseg.synthesis.numbers.SyntheticNumbers
fonts: null # a folder; null takes the twelve built-in fonts, which the readers have seen
count: 500
height: 64
sigma: [0, 2]
highlight: [0, 0.5]
noise: 0.01
seed: ${seed}
