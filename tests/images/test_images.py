import io
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ImageCms

from editgauge.core.errors import InputError
from editgauge.images.files import image_size, read_image

PICTURE = np.asarray(
    PIL.Image.fromarray(np.random.default_rng(0).integers(0, 256, (2, 3, 3), np.uint8)).resize(
        (48, 32), PIL.Image.Resampling.BILINEAR
    )
)
FORMATS = ["PNG", "JPEG", "WEBP", "AVIF", "TIFF", "BMP", "GIF"]


def encode(array, kind="PNG", **options):
    buffer = io.BytesIO()
    image = array if isinstance(array, PIL.Image.Image) else PIL.Image.fromarray(array)
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def png(width, height, depth, colour_type, rows=b"", **chunks):
    """Write a PNG by hand, for the kinds that Pillow cannot save."""
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    parts = {"IHDR": header, **chunks, "IDAT": zlib.compress(rows), "IEND": b""}
    named = [name.encode() + body for name, body in parts.items()]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(part) - 4) + part + struct.pack(">I", zlib.crc32(part))
        for part in named
    )


def error(image, expected):
    return np.abs(image.astype(int) - expected).mean()


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "image.png").write_bytes(content)
        return tmp_path / "image.png"

    return save


@pytest.mark.parametrize("kind", FORMATS)
def test_format_is_told_from_content(saved, kind):
    image = read_image(str(saved(encode(PICTURE, kind))))
    assert image.dtype == np.uint8
    assert image.flags.writeable
    assert error(image, PICTURE) < 5


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "AVIF", "TIFF"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, 1), (8, 3)])
def test_rotation_is_applied_once(saved, kind, orientation, turns):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    path = saved(encode(np.rot90(PICTURE, turns), kind, exif=exif))
    assert image_size(path) == (32, 48)
    assert error(read_image(path), PICTURE) < 5


@pytest.mark.parametrize(
    ("content", "greys"),
    [
        (png(2, 1, 16, 0, b"\0\x80\x80\xff\xff"), [128, 255]),
        (png(2, 1, 16, 0, b"\0\x80\x80\x10\x10", tRNS=b"\x10\x10"), [128, 255]),
        (
            png(2, 1, 16, 2, b"\0" + b"\x80\x01" * 3 + b"\x10\x20" * 3, tRNS=b"\x10\x20" * 3),
            [128, 255],
        ),
        (png(2, 1, 4, 0, b"\0\x53", tRNS=b"\0\3"), [85, 255]),
        (png(2, 1, 2, 0, b"\0\x60", tRNS=b"\0\2"), [85, 255]),
        (png(2, 1, 1, 0, b"\0\x40"), [0, 255]),
        (png(2, 1, 8, 3, b"\0\0\1", PLTE=bytes([9] * 3 + [0] * 3), tRNS=b"\xff\x80"), [9, 127]),
        (png(2, 1, 8, 4, b"\0\0\xff\0\0"), [0, 255]),
    ],
    ids=["grey16", "grey16-key", "rgb16-key", "grey4-key", "grey2-key", "bit", "palette", "alpha"],
)
def test_bit_depths_and_transparency_over_white(saved, content, greys):
    assert read_image(saved(content)).tolist() == [[[grey] * 3 for grey in greys]]


def test_cmyk(saved):
    inked = PIL.Image.fromarray(PICTURE).convert("CMYK")
    assert error(read_image(saved(encode(inked, "JPEG", quality=95))), PICTURE) < 3


def test_colour_profile_is_applied_from_any_thread(saved):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for harmless in (srgb, b"not a profile"):
        assert (read_image(saved(encode(PICTURE, icc_profile=harmless))) == PICTURE).all()

    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    path = saved(encode(PICTURE, icc_profile=swapped))
    with ThreadPoolExecutor(4) as pool:
        assert all(
            error(image, PICTURE[..., ::-1]) < 1 for image in pool.map(read_image, [path] * 8)
        )


@pytest.mark.parametrize("kind", FORMATS)
def test_truncated_file_is_an_error(saved, kind):
    content = encode(PICTURE, kind)
    with pytest.raises(InputError, match=r"image\.png"):
        read_image(saved(content[: len(content) * 4 // 5]))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty file"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (encode(PICTURE, "EPS"), "not an image"),
        (encode(np.ones((2, 2), np.float32), "TIFF"), "no fixed range"),
        *[(png(side, side, 8, 2), "limit is 80,000,000") for side in (9_000, 10_000, 60_000)],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read_image(saved(content))


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        image_size(tmp_path / "absent.png")


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(FORMATS), st.dictionaries(st.integers(0, 200), st.integers(0, 255), max_size=3)
)
def test_damage_never_escapes_as_another_error(tmp_path_factory, kind, damage):
    content = bytearray(encode(PICTURE, kind))
    for position, byte in damage.items():
        content[position % len(content)] = byte
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    with suppress(InputError):
        assert read_image(path).shape[2] == 3


def shown(values, content):
    """Apply a PNG's gAMA chunk, and encode the light as sRGB. Chromium draws within 2 of this."""
    stated = int.from_bytes(content.partition(b"gAMA")[2][:4]) / 100_000
    if not stated or 0.44 < stated < 0.47:
        return values
    light = (np.floor(values * 255.999) / 255) ** (1 / stated)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def test_pngsuite_agrees_with_libpng(shared_data):
    paths = sorted((shared_data / "image-formats/pngsuite").glob("*.png"))
    assert len(paths) > 100
    for path in paths:
        raw = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        values = np.atleast_3d(raw / np.iinfo(raw.dtype).max)
        values[..., :3] = shown(values[..., :3], path.read_bytes())
        if values.shape[2] == 4:
            values = values[..., :3] * values[..., 3:] + 1 - values[..., 3:]
        assert np.abs(read_image(path) - 255 * values[..., ::-1]).max() <= 2, path.name


@pytest.mark.parametrize("orientation", range(9))
@pytest.mark.parametrize("photo", ["Landscape", "Portrait"])
def test_real_photo_in_every_orientation(shared_data, photo, orientation):
    folder = shared_data / "image-formats/exif"
    upright = read_image(folder / f"{photo}_1.jpg")
    path = folder / f"{photo}_{orientation}.jpg"
    assert image_size(path) == upright.shape[:2]
    assert error(read_image(path)[::8, ::8], upright[::8, ::8]) < 5  # Each shows its own digit.
