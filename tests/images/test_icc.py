"""Colour spaces, against what headless Chromium 156 drew on a canvas from the same six patches."""

import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageCms
from PIL.PngImagePlugin import PngInfo

from editgauge.core import extras
from editgauge.core.errors import InputError, ResourceError
from editgauge.images.files import Encoded, check_image, read_image
from tests.images.test_images import encode

STORED = [(200, 60, 50), (60, 160, 90), (70, 90, 200), (128,) * 3, (230, 190, 160), (40,) * 3]
AS_P3 = [(217, 42, 39), (0, 163, 82), (64, 91, 207), (128,) * 3, (238, 188, 156), (40,) * 3]
AS_2020 = [(248, 0, 39), (0, 170, 76), (0, 91, 206), (128,) * 3, (253, 186, 155), (40,) * 3]
AS_LINEAR = [(229, 133, 122), (133, 208, 160), (143, 160, 229), (188,) * 3, (244, 224, 208)]
AS_GAMMA_18 = [(210, 77, 65), (77, 176, 109), (88, 109, 210), (146,) * 3, (235, 202, 176)]
AS_P3_GAMMA_22 = [(219, 37, 34), (0, 164, 81), (62, 90, 209), (129,) * 3, (238, 190, 157)]
PATCHES = np.array([STORED], np.uint8).repeat(16, axis=0).repeat(16, axis=1)

SRGB = (31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000)
P3 = (31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
HEIC = Path(__file__).parent / "heic"  # The patches, saved by pillow-heif.


def assert_shows(image, colours, within=2):
    assert np.abs(image[8, 8::16][: len(colours)].astype(int) - colours).max() <= within


def png_with(**chunks):
    info = PngInfo()
    for name, body in chunks.items():
        packed = body if isinstance(body, bytes) else struct.pack(f">{len(body)}I", *body)
        info.add(name.encode(), packed)
    return read_image(Encoded(encode(PATCHES, pnginfo=info), "image.png"))


def display_p3():
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, xyz in {
        b"rXYZ": (0.51512, 0.24120, -0.00105),
        b"gXYZ": (0.29198, 0.69225, 0.04189),
        b"bXYZ": (0.15710, 0.06657, 0.78407),
    }.items():
        [offset] = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "AVIF", "TIFF"])
def test_a_wide_gamut_profile(kind):
    options = {} if kind == "TIFF" else {"quality": 100}
    content = encode(PATCHES, kind, icc_profile=display_p3(), **options)
    assert_shows(read_image(Encoded(content, "image")), AS_P3, within=4)


@pytest.mark.parametrize(
    ("chunks", "colours"),
    [
        ({"gAMA": [100_000]}, AS_LINEAR),
        ({"gAMA": [55_556]}, AS_GAMMA_18),
        ({"gAMA": [45_455], "cHRM": P3}, AS_P3_GAMMA_22),
        ({"cICP": bytes([12, 13, 0, 1])}, AS_P3),
        ({"cHRM": P3}, STORED),
        ({"gAMA": [100_000], "sRGB": b"\0"}, STORED),
    ],
)
def test_the_chunks_of_a_png(chunks, colours):
    assert_shows(png_with(**chunks), colours)


@pytest.mark.parametrize(
    "chunks",
    [
        {"gAMA": [45_455]},
        {"gAMA": [45_455], "cHRM": SRGB},
        {"gAMA": [45_455], "cHRM": [0] * 8},
        {"gAMA": [0]},
        {"cICP": bytes([1, 13, 0, 1])},
    ],
)
def test_chunks_that_stand_for_srgb_or_for_nothing_move_no_pixel(chunks):
    assert (png_with(**chunks) == PATCHES).all()


@pytest.mark.parametrize(("code", "colours"), [(12, AS_P3), (9, AS_2020)])
def test_the_colour_codes_of_an_avif(code, colours):
    before, box, after = encode(PATCHES, "AVIF", quality=95).partition(b"colrnclx")
    content = before + box + bytes([0, code]) + after[2:]
    assert_shows(read_image(Encoded(content, "image.avif")), colours, within=4)


def test_hdr_is_refused():
    with pytest.raises(InputError, match="is HDR"):
        png_with(cICP=bytes([9, 16, 0, 1]))


def test_heic_is_turned_once_and_brought_to_srgb():
    assert check_image(HEIC / "turned.heic") == (96, 16)
    assert_shows(np.rot90(read_image(HEIC / "turned.heic")), STORED)
    assert_shows(read_image(HEIC / "display-p3.heic"), AS_P3)


@pytest.mark.parametrize("length", [40, 300, -20])
def test_a_cut_heic_is_an_error(length):
    with pytest.raises(InputError, match=r"photo\.jpg: is damaged"):
        read_image(Encoded((HEIC / "turned.heic").read_bytes()[:length], "photo.jpg"))


def test_heic_without_its_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(extras.EXTRAS, "heic", ("no_such_module",))
    with pytest.raises(ResourceError, match=r"turned\.heic: .*pip install .*\[heic\]"):
        read_image(HEIC / "turned.heic")
