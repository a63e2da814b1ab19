# The settings of `irseg read` and `irseg.read`.
defaults:
  - segment
  - reader: ctc
