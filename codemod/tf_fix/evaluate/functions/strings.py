"""Functions on strings."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence

from tf_fix.evaluate.functions.registry import NotStatic, pure, text_within_budget
from tf_fix.evaluate.functions.shapes import integer, within_budget
from tf_fix.values.model import EvaluationError
from tf_fix.values.types import BOOL, NUMBER, STRING, list_of

# Unicode's White_Space. Python's own idea of it takes in four more control characters.
_SPACES = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)


def graphemes(text: str) -> Sequence[str]:
    """The characters as a reader sees them, which is what Terraform counts."""
    if text.isascii() and "\r\n" not in text:
        return text
    import regex

    clusters: list[str] = regex.findall(r"\X", text)
    return clusters


def _recase(text: str, change: Callable[[str], str]) -> str:
    """Go maps one code point to one, whatever its neighbours are."""
    if text.isascii():
        return change(text)
    changed = [change(character) for character in text.replace("ß", "\0")]
    if any(len(character) != 1 for character in changed):
        raise NotStatic
    return "".join(old if old == "ß" else new for old, new in zip(text, changed, strict=True))


@pure("lower", STRING, returns=STRING)
def lower(text: str) -> str:
    return _recase(text, str.lower)


@pure("upper", STRING, returns=STRING)
def upper(text: str) -> str:
    return _recase(text, str.upper)


def _ends_word(character: str) -> bool:
    if character.isascii():
        return not (character.isalnum() or character == "_")
    return unicodedata.category(character)[0] != "L" and character in _SPACES


@pure("title", STRING, returns=STRING)
def title(text: str) -> str:
    pairs = zip(f" {text}", text, strict=False)
    return "".join(_recase(this, str.title) if _ends_word(last) else this for last, this in pairs)


@pure("chomp", STRING, returns=STRING)
def chomp(text: str) -> str:
    return text.rstrip("\r\n")


@pure("trimspace", STRING, returns=STRING)
def trimspace(text: str) -> str:
    return text.strip(_SPACES)


@pure("trim", STRING, STRING, returns=STRING)
def trim(text: str, characters: str) -> str:
    return text.strip(characters)


@pure("trimprefix", STRING, STRING, returns=STRING)
def trimprefix(text: str, prefix: str) -> str:
    return text.removeprefix(prefix)


@pure("trimsuffix", STRING, STRING, returns=STRING)
def trimsuffix(text: str, suffix: str) -> str:
    return text.removesuffix(suffix)


@pure("endswith", STRING, STRING, returns=BOOL)
def endswith(text: str, suffix: str) -> bool:
    return text.endswith(suffix)


@pure("strcontains", STRING, STRING, returns=BOOL, may_return_null=True)
def strcontains(text: str, part: str) -> bool:
    return part in text


@pure("strrev", STRING, returns=STRING)
def strrev(text: str) -> str:
    return "".join(reversed(graphemes(text)))


@pure("substr", STRING, NUMBER, NUMBER, returns=STRING)
def substr(text: str, offset: object, length: object) -> str:
    start, size = integer(offset), integer(length)
    characters = graphemes(text)
    if start >= 0 and size == 0:
        return ""
    rest = characters[start:]
    # After a negative offset Terraform takes a length of zero to mean the rest.
    return "".join(rest if size <= 0 else rest[:size])


@pure("indent", NUMBER, STRING, returns=STRING)
def indent(spaces: object, text: str) -> str:
    width = integer(spaces)
    if width < 0:
        raise EvaluationError("indent does not take a negative number")
    text_within_budget(len(text) + width * max(text.count("\n"), 1))
    return text.replace("\n", "\n" + " " * width)


@pure("split", STRING, STRING, returns=list_of(STRING))
def split(separator: str, text: str) -> list[str]:
    within_budget(text.count(separator))
    return text.split(separator) if separator else list(text)


@pure("join", STRING, list_of(STRING), rest=list_of(STRING), returns=STRING)
def join(separator: str, *lists: list[str]) -> str:
    texts = [text for given in lists for text in given]
    if None in texts:
        raise EvaluationError("join does not take null")
    text_within_budget(sum(map(len, texts)) + len(separator) * len(texts))
    return separator.join(texts)
