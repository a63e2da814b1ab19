_target_: irseg.recognition.ppocr.PpOcrReader
model: null # a recognition model of PP-OCR as an ONNX file, such as RapidOCR's PP-OCRv6_rec_small.onnx
characters: null # its dictionary; null takes the one in the model file
