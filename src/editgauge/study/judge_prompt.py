"""What a model judge is asked, and how its reply is read. It sees what a rater sees."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence

from editgauge.study.protocol import StudyProtocol

Part = dict[str, object]

_CAPTIONS = {
    "source": "The original image:",
    "reference": "The reference to apply:",
    "mask": "The mask, white where the edit belongs:",
}


def allowed_answers(protocol: StudyProtocol) -> dict[str, str]:
    """Return each answer that the protocol's design allows, with its meaning."""
    if protocol.design == "pairwise":
        return {"a": "result A is better", "b": "result B is better", "tie": "neither is better"}
    if protocol.design == "pass-fail":
        return {"pass": "the result meets the rubric", "fail": "it does not"}
    return {str(grade): meaning for grade, meaning in enumerate(protocol.scale, start=1)}


def build_message(
    protocol: StudyProtocol,
    instruction: str | None,
    inputs: dict[str, bytes],
    results: Sequence[bytes],
    *,
    reverse: bool,
) -> list[Part]:
    """Return one chat message's parts.

    Args:
        reverse: List the answers backwards. With a single result, that is the only order there
            is to turn; a pair's is turned by the caller.
    """
    parts = [_text(f"Question: {protocol.question}\n\nRubric: {protocol.rubric.text}")]
    parts += [
        _text(f"Example: {example.description} Answer: {example.answer}")
        for example in protocol.rubric.examples
    ]
    if instruction:
        parts.append(_text(f"The editor was told: {json.dumps(instruction, ensure_ascii=False)}"))
    for role, picture in inputs.items():
        parts += [_text(_CAPTIONS[role]), _picture(picture)]
    captions = ["Result A:", "Result B:"] if len(results) == 2 else ["The result:"]
    for caption, picture in zip(captions, results, strict=True):
        parts += [_text(caption), _picture(picture)]
    choices = [f'"{answer}" ({meaning})' for answer, meaning in allowed_answers(protocol).items()]
    listed = ", ".join(choices[::-1] if reverse else choices)
    form = 'Reply with JSON only: {"reason": "...", "answer": "..."}.'
    return [*parts, _text(f"{form} The answer is one of {listed}.")]


def read_reply(reply: str, protocol: StudyProtocol) -> str | None:
    """Return the reply's answer, or None unless it gives exactly one that is allowed.

    Prose is never searched for a likely word: that would turn a refusal into a vote.
    """
    stated = re.findall(r'"answer"\s*:\s*(?:"([^"]{1,20})"|(\d{1,3})\s*[,}])', reply)
    answers = {"".join(forms).strip().lower() for forms in stated} or {
        reply.strip().strip('."*`').lower()
    }
    return (
        answers.pop() if len(answers) == 1 and answers <= set(allowed_answers(protocol)) else None
    )


def _text(text: str) -> Part:
    return {"type": "text", "text": text}


def _picture(jpeg: bytes) -> Part:
    url = f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
