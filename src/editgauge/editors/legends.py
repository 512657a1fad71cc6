"""The words that say which picture is which, for models that take several in one list.

Every editor uses the same, so that none gets a better prompt.
"""

from collections.abc import Sequence

ROLES = {
    "source": "the picture to edit",
    "mask": "the mask, where white marks the region to change",
    "reference": "the reference image",
}


def with_legend(prompt: str, pictures: Sequence[str], *, noun: str = "Image") -> str:
    """Put a sentence for each of the named inputs before the prompt, if there are several."""
    if len(pictures) == 1:
        return prompt
    sentences = (f"{noun} {n} is {ROLES[name]}." for n, name in enumerate(pictures, start=1))
    return f"{' '.join(sentences)}\n{prompt}"
