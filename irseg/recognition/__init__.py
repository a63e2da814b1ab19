"""Masks to words: the paper's CRF, a CTC line reader, Tesseract, and lexicons."""
