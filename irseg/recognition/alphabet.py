"""The characters that the readers know, and the form in which words are compared."""

import string
import unicodedata

ALPHABET = string.digits + string.ascii_lowercase + string.ascii_uppercase
KEY_ALPHABET = string.digits + string.ascii_lowercase
# Letters that Unicode does not decompose into a base and an accent.
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})


def comparison_key(text: str) -> str:
    """The letters and digits, in lower case and without accents.

    >>> comparison_key("Café d'Or")
    'cafedor'
    """
    if text.isascii() and text.isalnum():
        return text.lower()
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold().translate(_UNACCENTED)))


def is_readable(key: str) -> bool:
    """Whether a comparison key has characters, and only those of the readers' alphabet."""
    return bool(key) and key.isascii()
