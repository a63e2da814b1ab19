"""Reads overrides as people type them: Hydra's grammar has no place for `données`, `Bob's` or `data (1)`."""

import os
import re

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from irseg.errors import require

# The names of settings that hold a path.
PATH_KEY = re.compile(r"(^|[._])(root|dir|folders?|paths?|files?|weights|fonts?|word_list|tessdata|cache)$")


def top_key(override: str) -> str:
    """The top-level setting that an override changes.

    >>> top_key("~segmenter.prior"), top_key("reader@replacer.reader=crf")
    ('segmenter', 'replacer')
    """
    return re.split(r"[./\[=]", re.sub(r"^([^=]*@|[+~]*)", "", override))[0]


def quoted(text: str) -> str:
    """The value that Hydra reads as this text."""
    return QuotedString(text, Quote.single).with_quotes()


def literal(text: str) -> str:
    """The same, and `${…}` in it is no interpolation."""
    return quoted(re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def as_typed(override: str, can_sweep: bool = False) -> str:
    """The override, with quotes around a value that Hydra would refuse, or would take for something else than a path.

    >>> print(as_typed("data.root=data (1)"), as_typed("data.root=2024"), as_typed("seed=0,1"))
    data.root='data (1)' data.root='2024' seed=0,1
    >>> print(as_typed("data.root=données,other", can_sweep=True))
    data.root='données',other
    """
    key, equals, value = override.partition("=")
    if not equals or key.startswith("-"):
        return override
    parts, is_path = value.split(","), bool(PATH_KEY.search(key))
    can_sweep = can_sweep and not key.startswith("hydra")
    if len(parts) > 1 and can_sweep:
        if _exists(value):
            choices = f'"{key}={quoted(value)}" for the one path, or "{key}={",".join(map(quoted, parts))}" for a sweep'
            require(not all(map(_exists, parts)), f"{override} is ambiguous: write {choices}")
        elif not any(re.match(r"\s*['\"[{]|\w+\([^)]*$|.*(\\|\$\{[^}]*)$", part) for part in parts):
            return f"{key}={','.join(_value(part, is_path) for part in parts)}"
    return f"{key}={_value(value, is_path, can_sweep)}"


def _exists(text: str) -> bool:
    return os.path.lexists(os.path.expanduser(text))  # noqa: PTH111  (Path.expanduser raises for an unknown user)


def _value(text: str, is_path: bool, can_sweep: bool = False) -> str:
    if re.fullmatch(r"(?!(?i:true|false|inf|nan)$)[A-Za-z_/][\w./-]*|", text, re.ASCII):
        return text
    if _exists(text) and (is_path or "," in text):
        return literal(text)
    try:
        parsed = OverridesParser.create().parse_override(f"key={text}")
    except HydraException:
        if text[0] + text[-1] == "[]":
            return f"[{','.join(_value(part.strip(), is_path) for part in text[1:-1].split(','))}]"
        return quoted(text)
    if parsed.is_sweep_override():
        return quoted(text) if is_path and not can_sweep else text
    return quoted(text) if is_path and isinstance(parsed.value(), int | float) else text
