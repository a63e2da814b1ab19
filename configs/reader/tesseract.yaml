_target_: irseg.recognition.tesseract.TesseractReader
height: 32
tessdata: null # the folder with eng.traineddata; null looks in the usual places
