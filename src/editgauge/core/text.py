"""Text files in the encodings that people save them in, and names as people type them."""

import codecs
import re
import unicodedata
from pathlib import Path

from editgauge.core.errors import InputError, Problem

MAX_TEXT_BYTES = 256 * 2**20

# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_ENCODING_BY_MARK = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_BINARY_STARTS = (b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
_SPACE = "\0 \t\n\u00a0\u2007\u202f\u3000\u200b\u200e\u200f\u2060\ufeff"
_FULL_WIDTH = {
    code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)
}  # East Asian keyboards' ASCII.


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
    if data.startswith(_BINARY_STARTS):
        raise InputError(not_text)

    declared = _declared_encoding(data)
    warnings: tuple[str, ...] = ()
    try:
        text = data.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        if declared:
            raise InputError(not_text) from error
        # Detectors guess wildly on a short, mostly ASCII file. One stated rule is safer.
        text = data.decode("cp1252", errors="replace")
        warnings = (
            f"{path.name}: is not UTF-8, so it was read as Windows-1252. "
            "If letters look wrong, save it as UTF-8.",
        )
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    if "\r" in text:
        text = re.sub(r"\r{1,2}\n|\r", "\n", text)  # Python on Windows may double the \r.
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(Problem(path, f"{not_text.text} Line {line} holds a NUL character."))
    return text, warnings


def clean(text: str) -> str:
    """Return text with its accents composed, and no visible or invisible space around it."""
    return unicodedata.normalize("NFC", text).strip(_SPACE).strip()


def fold(text: str) -> str:
    """Return what two spellings of a name share: no case, composed accents, single spaces."""
    plain = text if text.isascii() else text.translate(_FULL_WIDTH)
    return " ".join(clean(plain).casefold().split())


def _declared_encoding(data: bytes) -> str | None:
    for mark, encoding in _ENCODING_BY_MARK.items():
        if data.startswith(mark):
            return encoding
    # UTF-16 without a mark shows itself by the zero byte beside each ASCII letter.
    even, odd = data[0:512:2].count(0), data[1:512:2].count(0)
    if 8 * max(even, odd) > len(data[:512]):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None
