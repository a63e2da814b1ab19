# The settings of `irseg replace`, `irseg.replace` and `irseg.edit`.
defaults:
  - segment
  - replacer: faithful
