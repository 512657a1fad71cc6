"""The one image reader: files that look the same in a browser give the same array."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import numpy as np
import PIL.Image
from PIL import ExifTags
from PIL.ImageFile import ImageFile

from editgauge.core.errors import InputError, Problem
from editgauge.core.extras import require_extra
from editgauge.core.types import Image, Mask
from editgauge.images.icc import HighDynamicRange, to_srgb

READER_VERSION = 3
"""Part of every protocol's digest, and of the key of whatever is remembered about a file.

Raise it when any file comes to be read differently, be it a picture, a mask or a pose.
"""

MAX_PIXELS = 80_000_000
"""The largest image that is decoded: above a 61-megapixel camera, below Pillow's own alarm."""

IMAGE_SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .jfif .jpeg .jpg .png .tif .tiff .webp".split()  # noqa: SIM905
)

# Left to itself Pillow also opens formats such as EPS, by running another program on the file.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_HEADER_BYTES = 1 << 16
# Pillow's decoders have no common error: a damaged file can raise any of these.
_DECODING_ERRORS = (
    OSError,
    ValueError,
    TypeError,
    SyntaxError,
    EOFError,
    RuntimeError,
    struct.error,
)
_READ_BYTES = 1 << 20  # Between reads a decoder must wait for the interpreter's lock.
_TOO_LARGE = f"the limit is {MAX_PIXELS:,} pixels. Scale the image down."


@dataclass(frozen=True)
class Encoded:
    """A file's bytes, such as an upload. `name` stands for its path in errors."""

    content: bytes = field(repr=False)
    name: str

    def __str__(self) -> str:
        return self.name


File = str | os.PathLike[str] | Encoded
Layers = tuple[PIL.Image.Image, PIL.Image.Image | None]

_Turn = PIL.Image.Transpose
_TURN_BY_ORIENTATION = {
    2: _Turn.FLIP_LEFT_RIGHT,
    3: _Turn.ROTATE_180,
    4: _Turn.FLIP_TOP_BOTTOM,
    5: _Turn.TRANSPOSE,
    6: _Turn.ROTATE_270,
    7: _Turn.TRANSVERSE,
    8: _Turn.ROTATE_90,
}
_QUARTER_TURNS = (_Turn.TRANSPOSE, _Turn.ROTATE_270, _Turn.TRANSVERSE, _Turn.ROTATE_90)


def read_image(path: File) -> Image:
    """Read an image as a browser shows it on a white page.

    The format is told from the content. EXIF rotation and colour profiles are applied, and an
    animation gives its first frame.

    Returns:
        sRGB `uint8`, H×W×3.

    Raises:
        InputError: The file is missing, damaged, not an image, or larger than `MAX_PIXELS`.
        ResourceError: It is HEIC, and the `heic` extra is not installed.

    Example:
        >>> editgauge.read_image("room.jpg").shape
    """
    with open_image(path) as file:
        return pixels_of(file, path, _header(path))


def pixels_of(image: PIL.Image.Image, place: object, header: bytes = b"") -> Image:
    """Do as `read_image` with an opened or a made image. `header` is its file's start."""
    return on_page(*_layers_of(image, place, header))


def read_layers(path: File) -> Layers:
    """Return a file's sRGB colours, those under transparency too, and its opacity if it has any."""
    with open_image(path) as file:
        return _layers_of(file, path, _header(path))


def on_page(colour: PIL.Image.Image, alpha: PIL.Image.Image | None, grey: int = 255) -> Image:
    """Return what layers look like on a plain page."""
    if alpha is not None:
        colour = PIL.Image.composite(colour, PIL.Image.new("RGB", colour.size, (grey,) * 3), alpha)
    return np.array(colour)  # `asarray` would be read-only.


def _layers_of(image: PIL.Image.Image, place: object, header: bytes) -> Layers:
    if image.mode in ("I", "F"):
        raise InputError(
            Problem(
                place,
                "its pixels are signed or 32-bit numbers, which have no fixed range. Save it with "
                "8 or 16 bits per channel.",
            )
        )
    colour, alpha = split_alpha(decode_upright(image))
    try:
        colour = to_srgb(_to_8_bits(colour), image.info, header)
    except HighDynamicRange:
        text = "is HDR (PQ or HLG), which each screen shows in its own way."
        raise InputError(Problem(place, f"{text} Export it as sRGB or Display P3.")) from None
    colour.load()  # Its file is about to be closed.
    return colour, alpha


def has_own_colours(path: File) -> bool:
    """Tell whether a file declares a colour space that is visibly not sRGB."""
    patches = PIL.Image.fromarray(np.array([[[200, 60, 40], [40, 160, 90]]], np.uint8))
    with open_image(path) as file:
        shown = to_srgb(patches, file.info, _header(path))
    return bool(np.abs(np.subtract(np.asarray(shown), np.asarray(patches), dtype=int)).max() > 4)


def encode_png(pixels: Image | Mask) -> bytes:
    """Return an image, or a mask as 8-bit black and white, as a PNG file without metadata."""
    encoded = io.BytesIO()
    image = PIL.Image.fromarray(pixels)
    image.convert("L" if image.mode == "1" else image.mode).save(encoded, "PNG", compress_level=3)
    return encoded.getvalue()


def image_size(path: File) -> tuple[int, int]:
    """Return the height and width that `read_image` would give, from the header alone."""
    with open_image(path) as file:
        width, height = file.size
        return (width, height) if _turn(file) in _QUARTER_TURNS else (height, width)


def check_image(path: File) -> tuple[int, int]:
    """Return `image_size` of a file that `read_image` would take, or raise as that would."""
    with open_image(path) as file:
        if file.format == "JPEG":
            # Every byte is still decoded, but few pixels are made.
            file.draft("L", (1, 1))
            file.load()
        else:
            read_image(path)
    return image_size(path)


@contextmanager
def open_image(path: File) -> Iterator[ImageFile]:
    """Open an image without decoding it. A failure to decode it becomes an `InputError`."""
    with explaining_decoding(path), _stream(path) as stream, _opened(path, stream) as file:
        if file.width * file.height > MAX_PIXELS:
            raise InputError(Problem(path, f"is {file.width}x{file.height}, but {_TOO_LARGE}"))
        yield file


@contextmanager
def explaining_decoding(path: File) -> Iterator[None]:
    """Turn a failure to open or decode that picture into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning) as error:
        raise InputError(Problem(path, f"is too large: {_TOO_LARGE}")) from error
    except PIL.UnidentifiedImageError as error:
        raise InputError(Problem(path, f"{_why_unidentified(_stream(path))}")) from error
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(
            Problem(path, f"cannot be read: {error.strerror}. Check the path.")
        ) from error
    except _DECODING_ERRORS as error:
        raise InputError(
            Problem(path, f"is damaged or cut short ({error}). Copy or export it again.")
        ) from error


def decode_upright(file: PIL.Image.Image) -> PIL.Image.Image:
    """Decode an opened image, and turn it the way that its EXIF orientation asks."""
    turn = _turn(file)
    if isinstance(file, ImageFile):
        if file.format == "PNG" and "transparency" in file.info:
            file.info["transparency"] = _colour_key(file)
        file.decodermaxblock = _READ_BYTES
        file.load()
    return file if turn is None else file.transpose(turn)


def split_alpha(image: PIL.Image.Image) -> tuple[PIL.Image.Image, PIL.Image.Image | None]:
    """Return an image's colours, and its 8-bit opacity if it has any kind of transparency."""
    if not image.has_transparency_data:
        return image, None
    if image.mode.startswith("I"):
        opaque = np.asarray(image) != image.info["transparency"]
        return image, PIL.Image.fromarray(opaque).convert("L")
    both = image.convert("LA" if image.mode in ("1", "L", "LA") else "RGBA")
    return both.convert(both.mode.removesuffix("A")), both.getchannel("A")


def _stream(path: File) -> BinaryIO:
    return io.BytesIO(path.content) if isinstance(path, Encoded) else Path(path).open("rb")


def _header(path: File) -> bytes:
    with _stream(path) as stream:
        return stream.read(_HEADER_BYTES)


def _opened(path: File, stream: BinaryIO) -> ImageFile:
    start = stream.read(64)
    stream.seek(0)
    # AVIF shares the container, and may carry one of its brands.
    if start[4:8] != b"ftyp" or start[8:12] not in _HEIC_BRANDS or b"avi" in start:
        return PIL.Image.open(stream, formats=_FORMATS)
    require_extra("heic", asker=str(path))
    _require_whole_boxes(stream)
    # Used directly: registering it would change Pillow for the whole program.
    from pillow_heif import HeifImageFile

    file: ImageFile = HeifImageFile(stream)  # type: ignore[no-untyped-call]
    return file


def _require_whole_boxes(stream: BinaryIO) -> None:
    """The HEVC decoder paints over missing data, so only the container can tell of it."""
    end, position = stream.seek(0, os.SEEK_END), 0
    while position < end:
        stream.seek(position)
        header = stream.read(16)
        size = int.from_bytes(header[:4])
        position += max(int.from_bytes(header[8:]) if size == 1 else size or end - position, 8)
        if position > end and header[4:8] in (b"mdat", b"meta"):
            raise EOFError("its data ends early")
    stream.seek(0)


def _why_unidentified(stream: BinaryIO) -> str:
    with stream:
        start = stream.read(32)
    if not start:
        return "is an empty file. Copy or export it again."
    if start.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the image. Run `git lfs pull`."
    return (
        f"is not an image in a known format ({', '.join(_FORMATS)}, HEIC). Save it as PNG or JPEG."
    )


def exif_orientation(file: PIL.Image.Image) -> int:
    """Return the orientation that a browser obeys, from 1 (upright) to 8."""
    # `getexif` would decode a whole PNG, and obey XMP, which browsers ignore. A TIFF has no
    # such block: Pillow turns it itself.
    exif = PIL.Image.Exif()
    try:
        exif.load(file.info.get("exif") or b"")
        orientation = exif.get(ExifTags.Base.Orientation, 1)
    except _DECODING_ERRORS:
        return 1  # Damaged metadata does not spoil the pixels.
    return int(orientation) if orientation in _TURN_BY_ORIENTATION else 1


def _turn(file: PIL.Image.Image) -> PIL.Image.Transpose | None:
    return _TURN_BY_ORIENTATION.get(exif_orientation(file))


def _colour_key(png: ImageFile) -> object:
    """Return a PNG's transparent colour on the 8-bit scale to which Pillow brings its pixels."""
    key = png.info["transparency"]
    stored_as = png.tile[0].args if png.tile else None
    if stored_as == "RGB;16B":
        return tuple(channel >> 8 for channel in key)
    top = 3 if stored_as == "L;2" else 15 if stored_as == "L;4" else None
    return key * 255 // top if top and key <= top else key


def _to_8_bits(image: PIL.Image.Image) -> PIL.Image.Image:
    # Pillow's `convert` clips 16-bit grey. Keep the high byte, as it does for 16-bit colour.
    if image.mode.startswith("I;16"):
        return PIL.Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image
