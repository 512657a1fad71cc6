"""The parts of a chat message to a vision-language model, and the answer in its reply."""

import re
from base64 import b64encode
from collections.abc import Collection
from typing import NamedTuple

Part = dict[str, object]

LONGEST_REPLY = 60
"""Tokens, for a choice and one sentence."""
REPLY_FORM = 'Reply with JSON only: {"reason": "...", "answer": "..."}.'


class Reply(NamedTuple):
    """A model's words, and where it tells them the probabilities of the choices that it had."""

    text: str
    odds: dict[str, float]


def text_part(text: str) -> Part:
    """Return a part that holds words."""
    return {"type": "text", "text": text}


def picture_part(jpeg: bytes) -> Part:
    """Return a part that holds a picture."""
    url = f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def stated_answer(reply: str, allowed: Collection[str]) -> str | None:
    """Return the reply's answer, or None unless it gives exactly one that is allowed.

    Prose is never searched for a likely word: that would turn a refusal into a vote.
    """
    reply = reply.lower()
    stated = re.findall(r'"answer"\s*:\s*(?:"([^"]{1,20})"|(\d{1,3})\s*[,}])', reply)
    answer, *others = {"".join(forms).strip() for forms in stated} or {reply.strip().strip('."*`')}
    return answer if answer in allowed and not others else None
