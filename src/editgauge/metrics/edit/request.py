"""What an English instruction asks to see, and what it asks to see no more."""

import re
from dataclasses import dataclass

from editgauge.metrics.edit.instruction_parser import REMOVE, SWAP, plain_words

_GONE, _WANTED = r"(?P<gone>.+?)", r"(?P<wanted>.+)"
_LET = r"(?:make|let|have)"
# The first that fits is taken.
_FORMS = tuple(
    re.compile(form)
    for form in (
        rf"{REMOVE} {_GONE},? and (?:add|put|place|replace \w+ with) {_WANTED}",
        rf"(?:{REMOVE}|let there be no) (?P<gone>.+)",
        rf"{_LET} {_GONE} (?:disappear|vanish|be gone|be removed).*",
        rf"(?:{_LET} )?{_GONE} (?:should )?be (?:replaced|changed|turned|swapped) \w+ {_WANTED}",
        rf"(?:replace|swap|exchange|substitute) {_GONE} (?:with|by|for) {_WANTED}",
        rf"{SWAP} {_GONE} (?<!next )(?<!close )(?:to be|to|into) {_WANTED}",
        rf"{SWAP} {_GONE} (?:for|with) {_WANTED}",
        rf"make {_GONE} into {_WANTED}",
        r"(?:add|put|place|insert|draw|(?:let|have) there be|there should be|can there be) "
        r"(?P<wanted>.+?)(?: to (?:the|its|his|her) .*)?",
        rf"(?:{_LET}|give) (?:it|him|her|them)(?: be)? {_WANTED}",
        rf"(?:{_LET}|give) the (?:\w+ ){{1,2}}?(?:wear|have|hold|be(?: made of)?) {_WANTED}",
        rf"(?:{_LET}|turn|paint|give|(?:can|could) it be|it should be) {_WANTED}",
    )
)
_PLACE = re.compile(
    r" (?:from|on|onto|in|into|inside|off|at|behind|next to|near|beside|over|under|above|below)\b.*"
)
_INSTEAD = re.compile(r" (?:instead of|in (?:the )?place of) ")


@dataclass(frozen=True)
class Request:
    """An addition has only `wanted`, a removal only `gone`, and a replacement both."""

    wanted: str = ""
    gone: str = ""


def read_request(instruction: str) -> Request:
    """Return the things that an instruction names, without where they are: a mask says that."""
    text, *instead = _INSTEAD.split(plain_words(instruction), maxsplit=1)
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    named = match.groupdict() if match else {"wanted": text}
    if instead:
        named.setdefault("gone", instead[0])
    return Request(**{role: _PLACE.sub("", phrase) for role, phrase in named.items()})
