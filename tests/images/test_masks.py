import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from editgauge.core.errors import InputError
from editgauge.images.masks import read_mask

REGION = np.hypot(*np.ogrid[-40:56, -70:58]) < 30
GREY = REGION * np.uint8(255)
SOFT = cv2.GaussianBlur(GREY, (0, 0), 3)
PARTS = np.repeat(np.array([0, 4, 5, 7], np.uint8), 32)[None].repeat(96, axis=0)


def painted(inside, outside):
    return PIL.Image.fromarray(np.where(REGION[..., None], inside, outside).astype(np.uint8))


def indexed(indices, palette, **info):
    image = PIL.Image.fromarray(indices.astype(np.uint8))
    image.putpalette(palette)
    image.info.update(info)
    return image


@pytest.fixture
def saved(tmp_path):
    def save(image, kind="PNG", **options):
        image = PIL.Image.fromarray(image) if isinstance(image, np.ndarray) else image
        image.save(tmp_path / "mask.png", kind, **options)
        return tmp_path / "mask.png"

    return save


EXACT = {
    "0/255": GREY,
    "0/1": REGION.astype(np.uint8),
    "one bit": REGION,
    "16-bit": REGION * np.uint16(65535),
    "16-bit 0/1": REGION.astype(np.uint16),
    "palette": indexed(REGION, [0, 0, 0, 128, 0, 0]),
    "palette, white first": indexed(~REGION, [255, 255, 255, 0, 0, 0]),
    "palette, transparent": indexed(REGION, [0] * 6, transparency=0),
    "blue on black": painted([0, 0, 255], [0, 0, 0]),
    "colour map": painted([253, 231, 36], [68, 1, 84]),
    "opaque RGBA": painted([255] * 4, [0, 0, 0, 255]),
    "black layer": painted([0, 0, 0, 255], [0] * 4),
    "white layer": painted([255] * 4, [255, 255, 255, 0]),
    "faint red layer": painted([255, 0, 0, 100], [0] * 4),
    "grey and alpha": painted([0, 255], [0, 0]),
    "unused alpha": painted([255, 255, 255, 0], [0] * 4),
}


@pytest.mark.parametrize("name", EXACT)
def test_every_encoding_gives_the_same_mask(saved, name):
    path = saved(EXACT[name])
    assert read_mask(path).dtype == bool
    assert (read_mask(path) == REGION).all()
    assert (read_mask(path, invert=True) == ~REGION).all()


@pytest.mark.parametrize(
    ("image", "kind"),
    [
        (GREY, "JPEG"),
        (GREY // 2, "JPEG"),
        (painted([255, 0, 0], [0, 0, 0]), "JPEG"),
        (GREY, "WEBP"),
        (GREY, "GIF"),
        (REGION.astype(np.float32), "TIFF"),
        (SOFT, "PNG"),
        (SOFT, "JPEG"),
        (SOFT * np.uint16(257), "PNG"),
        (np.dstack([0 * SOFT, SOFT]), "PNG"),
    ],
)
def test_soft_and_lossy_masks_are_cut_halfway(saved, image, kind):
    assert (read_mask(saved(image, kind)) != REGION).mean() < 0.005


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_empty_and_full(saved, kind):
    assert not read_mask(saved(0 * GREY, kind)).any()
    assert read_mask(saved(0 * GREY + 255, kind)).all()


@pytest.mark.parametrize(
    "image",
    [PARTS, indexed(PARTS, list(range(0, 240, 10))), np.dstack([PARTS] * 3)],
    ids=["grey", "palette", "rgb"],
)
def test_label_map_needs_its_labels(saved, image):
    with pytest.raises(InputError, match=r"4 labels \(0, 4, 5, 7\)"):
        read_mask(saved(image))
    assert (read_mask(saved(image), labels=[5, 7]) == (PARTS >= 5)).all()


def test_labels_need_exact_values(saved):
    with pytest.raises(InputError, match="no exact label values"):
        read_mask(saved(PARTS, "JPEG"), labels=[5])


def test_photo_is_refused(saved):
    with pytest.raises(InputError, match="photo"):
        read_mask(saved(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_any_binary_mask_survives_saving(tmp_path_factory, mask):
    path = tmp_path_factory.getbasetemp() / "any.png"
    for top in (1, 255):
        PIL.Image.fromarray(mask * np.uint8(top)).save(path)
        assert (read_mask(path) == mask).all()


@pytest.mark.parametrize(
    "pattern",
    [
        "interiors/floor/masks/*",
        "interiors/nyu/*_wall.png",
        "tryon-demos/catvton-flux/person/*_mask.png",
        "tryon-layouts/vitonhd-2021/test/cloth-mask/01*",
    ],
)
def test_real_masks(shared_data, pattern):
    paths = list(shared_data.glob(pattern))
    assert paths
    for path in paths:
        bright = np.asarray(PIL.Image.open(path).convert("L")) > 127
        assert (read_mask(path) != bright).mean() < 0.001, path.name


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("tryon-demos/ootdiffusion/mask.jpg", "photo"),
        ("tryon-catvton-runs/test/cloth/*", "photo"),
        ("interiors/nyu/*_mask.png", "labels"),
    ],
)
def test_real_files_that_are_not_masks(shared_data, pattern, cause):
    paths = list(shared_data.glob(pattern))
    assert paths
    for path in paths:
        with pytest.raises(InputError, match=cause):
            read_mask(path)
