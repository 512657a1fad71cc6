"""Removing what a picture's file says besides the picture: position, owner, device and date.

Each format keeps a list of what decides how it looks, and loses all else. Compressed pixels are
copied, so nothing is lost to encoding them again.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ExifTags

from editgauge.core.errors import InputError, Problem
from editgauge.images.files import Encoded, decode_upright, exif_orientation, open_image
from editgauge.images.heif_boxes import blank_metadata

_EXIF = b"Exif\0\0"
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")  # Not stuffing, nor a restart.
_JPEG_END, _JPEG_APP0, _JPEG_COMMENT = 0xD9, 0xE0, 0xFE
_PNG_CHUNKS = re.compile(rb"IHDR|PLTE|IDAT|tRNS|gAMA|cHRM|sRGB|iCCP|cICP|sBIT|acTL|fcTL|fdAT")
_WEBP_CHUNKS = re.compile(rb"VP8[ LX]|ALPH|ICCP|ANIM|ANMF")
_WEBP_HAS_EXIF, _WEBP_HAS_XMP = 0x08, 0x04


def without_metadata(path: Path) -> bytes:
    """Return a file in its own format, with the same pixels, orientation and colours.

    Raises:
        InputError: The picture is damaged, or would look different.
    """
    content = path.read_bytes()
    with open_image(Encoded(content, str(path))) as image:
        exif = _orientation_only(exif_orientation(image))
        match image.format:
            case "JPEG" | "MPO":
                cleaned = b"".join(_jpeg_segments(content, exif))
            case "PNG":
                cleaned = b"".join(_png_chunks(content, exif))
            case "WEBP":
                cleaned = _webp(content, exif)
            case "AVIF" | "HEIF":
                cleaned = blank_metadata(content)
            case _:
                cleaned = _saved_again(image)
    if cleaned != content and not np.array_equal(_pixels(path, content), _pixels(path, cleaned)):
        raise InputError(
            Problem(path, "would change if its metadata were removed. Save it as PNG or JPEG.")
        )
    return cleaned


def _pixels(path: Path, content: bytes) -> np.typing.NDArray[np.generic]:
    with open_image(Encoded(content, str(path))) as image:
        return np.asarray(decode_upright(image))


def _orientation_only(orientation: int) -> bytes:
    exif = PIL.Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return b"" if orientation == 1 else exif.tobytes().removeprefix(_EXIF)


def _jpeg_segments(content: bytes, exif: bytes) -> Iterator[bytes]:
    """Stop where the first picture ends: phones append previews and videos, with their own tags."""

    def segment(marker: int, body: bytes) -> bytes:
        return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

    yield content[:2]
    if exif:
        yield segment(_JPEG_APP0 + 1, _EXIF + exif)
    position = 2
    while (found := _JPEG_MARKER.search(content, position)) and found[0][1] != _JPEG_END:
        yield content[position : found.start()]
        marker, start = found[0][1], found.end() + 2
        position = found.end() + int.from_bytes(content[found.end() : start])
        body = content[start:position]
        if marker == _JPEG_APP0 and body.startswith(b"JFIF\0"):
            yield segment(marker, body[:12] + bytes(2))  # Less its thumbnail.
        elif not _JPEG_APP0 <= marker <= _JPEG_COMMENT or (marker - _JPEG_APP0, body[:5]) in (
            (2, b"ICC_P"),
            (14, b"Adobe"),
        ):
            yield segment(marker, body)
    yield content[position : found.end() if found else None]


def _png_chunks(content: bytes, exif: bytes) -> Iterator[bytes]:
    def chunk(kind: bytes, body: bytes) -> bytes:
        return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    yield content[:8]
    position = 8
    while (kind := content[position + 4 : position + 8]) not in (b"IEND", b""):
        end = position + 12 + int.from_bytes(content[position : position + 4])
        if _PNG_CHUNKS.fullmatch(kind):
            yield content[position:end]
        if kind == b"IHDR" and exif:
            yield chunk(b"eXIf", exif)
        position = end
    yield chunk(b"IEND", b"")


def _webp(content: bytes, exif: bytes) -> bytes:
    body, position = bytearray(b"WEBP"), 12
    while position < 8 + int.from_bytes(content[4:8], "little") and position < len(content):
        size = int.from_bytes(content[position + 4 : position + 8], "little")
        end = position + 8 + size + size % 2
        if _WEBP_CHUNKS.fullmatch(content[position : position + 4]):
            body += content[position:end]
        position = end
    if body[4:8] == b"VP8X":
        body[12] = body[12] & ~(_WEBP_HAS_EXIF | _WEBP_HAS_XMP) | (_WEBP_HAS_EXIF if exif else 0)
        body += b"EXIF" + len(exif).to_bytes(4, "little") + exif if exif else b""
    return b"RIFF" + len(body).to_bytes(4, "little") + body


def _saved_again(image: PIL.Image.Image) -> bytes:
    """Write the first frame of a TIFF, GIF or BMP file anew, which loses nothing that is read."""
    plain, saved = decode_upright(image).copy(), io.BytesIO()
    kept = {key: image.info[key] for key in ("icc_profile", "transparency") if key in image.info}
    plain.info = {}
    plain.save(saved, image.format, compression="tiff_adobe_deflate", optimize=False, **kept)
    return saved.getvalue()
