# One network finds all that belongs to the letters, and another paints what was behind. See docs/erasing.md.
_target_: irseg.editing.eraser.Eraser
painter: network # or telea, navier_stokes, pyramid
margin: null # a share of the text's height takes the strokes and that much around them, in place of the first network
straight_edges: true
grain: 0.8
weights: null # a file from experiment=train_eraser; null takes the shipped one
precision: auto # or float32, for the same pixels on every processor
seed: ${seed}
