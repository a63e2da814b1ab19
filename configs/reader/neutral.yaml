# Favours no segmenter: it learned from damaged true masks alone. It reads one line of letters and digits.
_target_: irseg.recognition.ctc.NeutralReader
