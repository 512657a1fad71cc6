"""The phrase in an English instruction that says what the region should show, or cease to show."""

import re
from dataclasses import dataclass

_POLITE = r"^(?:(?:please|(?:can|could) (?:you|we)|let's|let us|what if|how about|we|now),? )+"
REMOVE = r"(?:remove|delete|erase|eliminate|get rid of|take (?:out|off|away)|there should be no)"
SWAP = r"(?:change|turn|transform|convert|switch|swap|replace|exchange|alter)"
_PLACE = r"(?: (?:from|on|in|off|at|behind|next to|near) .*)?"
# The first that fits is taken.
_FORMS = tuple(
    re.compile(form)
    for form in (
        rf"{REMOVE} .+? and (?:add|put|place|replace \w+ with) (?P<wanted>.+)",
        rf"{REMOVE} (?P<removed>.+?){_PLACE}",
        rf"(?:make|let|have) (?P<removed>.+?) (?:disappear|vanish){_PLACE}",
        r"(?:replace|swap|exchange) .+? (?:with|by|for) (?P<wanted>.+)",
        rf"{SWAP} .+? (?<!next )(?<!close )(?:to be|to|into) (?P<wanted>.+)",
        rf"{SWAP} .+? (?:for|with) (?P<wanted>.+)",
        r"(?:add|put|place|insert|draw|let there be|there should be) (?P<wanted>.+)",
        r"(?:make|let|have|turn|paint|give) (?P<wanted>.+)",
    )
)
_LONGEST = 1000  # Characters. The model reads 64 tokens.


@dataclass(frozen=True)
class Target:
    """What to look for, and whether it should have gone."""

    phrase: str
    removed: bool = False


def find_target(instruction: str) -> Target:
    """Return an instruction's target. One of no known form, such as a caption, is taken whole.

    An image-text model cannot be given the instruction itself: to it, "remove the dog" is a dog.
    """
    text = plain_words(instruction)
    for form in _FORMS:
        if match := form.fullmatch(text):
            [(kind, phrase)] = match.groupdict().items()
            return Target(phrase.partition(" instead of ")[0], removed=kind == "removed")
    return Target(text)


def plain_words(instruction: str) -> str:
    """Return an instruction in lower case, without its courtesies and its last stop."""
    return re.sub(_POLITE, "", " ".join(instruction[:_LONGEST].lower().split()).rstrip(".!?"))
