"""Reading a grade in a model's reply."""

import re
from collections.abc import Collection

from editgauge.backends.clients.answers import Form, Stated, read_answer
from editgauge.backends.clients.messages import Reply
from editgauge.core.column import JUDGE, JUDGED_BY, REASON, REMARK
from editgauge.metrics.base import Reading

GRADES = {"1": "unusable", "2": "poor", "3": "fair", "4": "good", "5": "flawless"}
USABLE = 0.625
"""The least score that settles a doubt in an output's favour: nearer to good than to fair."""

_LONGEST_REMARK = 300
_LEAST_ODDS = 0.2  # With less on all the grades together, their ratios are noise.

_LABEL = r"(?i:(?:final |overall )?(?:grade|score|rating|answer))"
_GRADE = (
    r"(?P<grade>[1-5])(?P<of>\s*(?:/|out of)\s*5)?"
    r"(?!\w|[.,]\d|\s*(?:/|out of)|\s*(?:[-–,]|to|or|and)\s*\d)"
)
_FIRST = re.compile(rf"[\s*#\"`(\[]*(?P<label>{_LABEL}[\s*:=]*)?{_GRADE}(?P<rest>.*)", re.DOTALL)
_LAST = re.compile(rf"(?:^|(?<=[.!…\n]))[ *#]*{_LABEL}[ *]*[:=][ *]*{_GRADE}\W*\Z")
_LABELLED = re.compile(rf"{_LABEL}[ *]*[:=][ *]*(\d+)")
_APART = re.compile(r"[*\"`\] ]*(?:$|\n|[.:,;)(—]|[-–]\s)| +(?!Picture|Image|Photo|Of\b)[A-Z]")
_NEXT_ITEM = re.compile(r"(?:^|\s)\**\d[.)]\**\s+\S")


def read_grade(reply: str, choices: Collection[str]) -> Stated | None:
    """Return the grade of a reply that is JSON, or that sets one apart at its start or its end.

    A digit that counts something, or numbers a list, is no grade.
    """
    if stated := read_answer(reply, choices):
        return stated
    if last := _LAST.search(reply):
        stated = Stated(last["grade"], last.start("grade"), reply[: last.start()])
    elif (first := _FIRST.fullmatch(reply)) and _stands_apart(first):
        stated = Stated(first["grade"], first.start("grade"), re.sub(r"^\W+", "", first["rest"]))
    return stated if stated and set(_LABELLED.findall(reply)) <= {stated.answer} else None


def _stands_apart(first: re.Match[str]) -> bool:
    grade, rest = first["grade"], first["rest"]
    is_named = re.match(rf"\W*{GRADES[grade]}\b(?! (?:picture|image|photo))", rest, re.IGNORECASE)
    if first["of"]:
        return True
    if not first["label"] and re.match(r"\**[.):]\W*\w", rest):
        starts_list = grade == "1" and not is_named
        return not (starts_list or _NEXT_ITEM.search(rest))
    return bool(is_named or _APART.match(rest))


FORM = Form(tuple(GRADES), weighted=True, reader=read_grade)


def read_reply(reply: Reply) -> Reading:
    """Return the expected grade where there are odds, or else the stated one, from 0 to 1."""
    if not (stated := FORM.read(reply.text)):
        return unjudged(f"the judge's reply states no grade: {_shortened(reply.text)!r}")
    is_weighted = sum(reply.odds.values()) >= _LEAST_ODDS
    odds = reply.odds if is_weighted else {stated.answer: 1.0}
    grade = sum(int(grade) * share for grade, share in odds.items()) / sum(odds.values())
    remark = _shortened(stated.reason) or "it gave no reason"
    how = f"{reply.options}, " if reply.options else ""
    how += "with token probabilities" if is_weighted else "without token probabilities"
    notes = {
        REMARK + JUDGE: remark,
        REASON + JUDGE: f"the judge says: {remark.rstrip('.')}",
        JUDGED_BY: f"it is {reply.model or 'an unnamed model'} ({how}).",
    }
    return Reading({JUDGE: min(max((grade - 1) / (len(GRADES) - 1), 0), 1)}, notes)


def unjudged(reason: str) -> Reading:
    """Return an empty score."""
    return Reading(notes={JUDGE: reason})


def _shortened(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())[:_LONGEST_REMARK]
