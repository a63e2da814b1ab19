_target_: irseg.data.marked.MarkedPhotos
root: null # photos with magenta lines through their text, or a folder with marked/ and the originals in images/
