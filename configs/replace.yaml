# The settings of `irseg replace`, `irseg.replace` and `irseg.edit`.
defaults:
  - segment
  - eraser: network
  - replacer: faithful
