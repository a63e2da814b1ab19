# The settings of `irseg erase` and `irseg.erase`.
defaults:
  - read
  - eraser: network
