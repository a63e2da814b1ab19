"""Many capitals differ from their small letters only in size, so a word's other letters have a say in their case."""

import re
from collections.abc import Iterable

from torch import Tensor

from irseg.recognition.alphabet import Alphabet
from irseg.recognition.frames import log_likelihoods

# In nats: how much likelier a word of mixed case has to be than the best of the three usual ones.
_COST_OF_MIXING = 3.5
# The same for the mark that opens a Spanish exclamation, if none closes it. An i before a capital looks like it.
_COST_OF_LONE_MARK = 5.5
_WORD = re.compile(r"[^\W\d_]{2,}")
_MOST_WORDS = 16


def in_usual_case(text: str, logits: Tensor, alphabet: Alphabet) -> str:
    """The text of (T, classes) logits, with each word in capitals, small letters or capitalised, if it may well be."""

    def likeliest(odd: str, usual: Iterable[str], cost: float) -> str:
        options = [odd, *usual]
        scores = log_likelihoods(logits.log_softmax(1).expand(len(options), -1, -1), [*map(alphabet.classes, options)])
        scores[0] -= cost
        return options[int(scores.argmax())]

    mixed = [found for found in _WORD.finditer(text) if found[0] not in _usual(found[0])]
    for found in reversed(mixed[:_MOST_WORDS]):
        before, after = text[: found.start()], text[found.end() :]
        text = likeliest(text, (before + word + after for word in _usual(found[0])), _COST_OF_MIXING)
    return likeliest(text, [text.replace("¡", "i")], _COST_OF_LONE_MARK) if "¡" in text and "!" not in text else text


def _usual(word: str) -> tuple[str, ...]:
    # ß has no capital of its own in most fonts, and stays as it is in a word of capitals.
    return "".join(c if c == "ß" else c.upper() for c in word), word.lower(), word.capitalize()
