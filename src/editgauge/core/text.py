"""Text files in the encodings that people save them in, and names as people type them."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import chardet

from editgauge.core.errors import InputError, Problem

MAX_TEXT_BYTES = 256 * 2**20

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_SPACE = "\0 \t\n\u00a0\u2007\u202f\u3000\u200b\u200e\u200f\u2060\ufeff"
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # East Asian ASCII.


def read_text(path: Path, *, limit: int = MAX_TEXT_BYTES) -> tuple[str, tuple[str, ...]]:
    """Return a file's text, with "\\n" for every line ending, and warnings about its encoding."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limit
            data = b"" if too_large else file.read()
    except OSError as error:
        raise InputError(
            Problem(path, f"cannot be read: {error.strerror}. Check the path.")
        ) from error
    if too_large:
        raise InputError(Problem(path, f"is over the limit of {limit >> 20} MB. Split it."))
    not_text = Problem(path, "is not text in a known encoding. Save it as text (CSV) in UTF-8.")
    # Unlike charset-normalizer, chardet takes valid UTF-8 for UTF-8 however short it is.
    encoding = chardet.detect(
        data.rstrip(b"\x1a").replace(b"\x1b", b" "),  # Or one escape makes a short file binary.
        include_encodings=(*_UNICODE, "cp1252"),
        max_bytes=limit,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(not_text)
    assumed = encoding == "cp1252"
    try:
        text = data.decode(encoding, "replace" if assumed else "strict")
    except UnicodeDecodeError as error:
        raise InputError(not_text) from error
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    if "\r" in text:
        text = re.sub(r"\r{1,2}\n|\r", "\n", text)  # Python on Windows may double the \r.
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(Problem(path, f"{not_text.text} Line {line} holds a NUL character."))
    warning = (
        f"{path.name}: is not UTF-8, so it was read as Windows-1252. If letters look wrong, save "
        "it as UTF-8."
    )
    return text, (warning,) if assumed else ()


def listed(names: str | Iterable[str]) -> list[str]:
    """Return an argument that may be one name or several as a list."""
    return [names] if isinstance(names, str) else list(names)


def clean(text: str) -> str:
    """Return text with its accents composed, and no visible or invisible space around it."""
    return unicodedata.normalize("NFC", text).strip(_SPACE).strip()


def fold(text: str) -> str:
    """Return what two spellings of a name share: no case, composed accents, single spaces."""
    plain = text if text.isascii() else text.translate(_FULL_WIDTH)
    return " ".join(clean(plain).casefold().split())
