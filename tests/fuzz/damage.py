"""Small changes to a sound file: to its bytes, its words and its lines."""

import os
import re

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

_LONGER = int(os.environ.get("FUZZ_EXAMPLES", "0"))

bounded = settings(
    max_examples=_LONGER or 25,
    derandomize=not _LONGER,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
    phases=[Phase.generate],  # A smaller seed is no simpler a case.
)

_VALUE = re.compile(rb'"[^"\n]*"|\[[^\[\]]*\]|\{[^{}]*\}|[\w.+-]+')
_WORD = re.compile(rb'"[^"\n]*"|[\w.+-]+')
_NUMBERS = b"0 1 -1 2 0.5 1e308 -1e999 nan NaN inf Infinity 99999999999999999999".split()
_OTHERS = (
    b'null true "" "x" "." "a/../.." "{" [] [[]] [0] ["x"] {} {"a":1} {a=1} 2024-01-01'.split()
)
_TEXT = [b"", b'"', b",", b"\n", b"\0", b"\xff", b'"\\ud800"', b'"\\u0000"', "²é".encode()]
_LARGE = [b"9" * 400, b"9" * 5000, b'"' + b"x" * 300 + b'"', b"[" * 2000 + b"]" * 2000]
_PIECES = [*_NUMBERS, *_OTHERS, *_TEXT, *_LARGE]


def _change(content, rng):
    kind = rng.choice(["word"] * 4 + ["value", "swap", "line", "byte", "cut"])
    spans = [found.span() for found in (_VALUE if kind == "value" else _WORD).finditer(content)]
    if kind in ("word", "value", "swap") and spans:
        start, end = rng.choice(spans)
        piece = content[slice(*rng.choice(spans))] if kind == "swap" else rng.choice(_PIECES)
        return content[:start] + piece + content[end:]
    if kind == "line":
        lines = content.split(b"\n")
        at = rng.randrange(len(lines))
        return b"\n".join(lines[:at] + [lines[at]] * rng.choice([0, 2]) + lines[at + 1 :])
    at = rng.randrange(len(content) + 1)
    return content[:at] + (b"" if kind == "cut" else rng.randbytes(1) + content[at + 1 :])


def damaged(content, rng):
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        content = _change(content, rng)
    return content


randoms = st.randoms(use_true_random=True)
