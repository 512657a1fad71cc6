"""Each quick path gives what the plain way gives."""

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from scipy import ndimage

from editgauge.core.errors import InputError
from editgauge.images.colour import luminance, to_linear
from editgauge.images.files import check_image, read_image
from editgauge.images.regions import dilate
from editgauge.images.resize import mask_coverage, preview, resize_image, resize_to_cover
from editgauge.metrics.standard.kernels import image_luminance


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize("radius", [1, 1.5, 5, 7, 15.9, 16, 25.3, 200])
def test_growing_takes_exactly_the_pixels_within_the_radius(radius):
    mask = np.zeros((120, 90), bool)
    mask[:40, 35:60] = noise(40, 25) > 250
    for view in (mask, mask.T, mask[::-1]):
        assert np.array_equal(dilate(view, radius), ndimage.distance_transform_edt(~view) <= radius)


@pytest.mark.parametrize("side", [2, 3, 4, 8])
def test_coverage_is_the_mean_of_each_cell(side):
    mask = noise(48, 72) > 100
    means = mask.reshape(48 // side, side, 72 // side, side).mean(axis=(1, 3))
    assert mask_coverage(mask, *means.shape) == pytest.approx(means, abs=1e-7)


@pytest.mark.skipif(
    int(PIL.__version__.split(".")[0]) < 13, reason="older Pillows take the axes in another order"
)
def test_resizing_equals_pillows_to_the_bit():
    sizes = np.random.default_rng(0).integers(1, [[[12]], [[300]]], (2, 100, 4)).reshape(-1, 4)
    for rows, columns, height, width in sizes.tolist():
        image = noise(rows, columns, 3)[::-1]
        picture = PIL.Image.fromarray(image)
        resized = picture.resize((width, height), PIL.Image.Resampling.BICUBIC)
        fitted = PIL.ImageOps.fit(picture, (width, height))
        assert np.array_equal(resize_image(image, height, width), resized)
        assert np.array_equal(resize_to_cover(image, height, width), fitted)


@pytest.mark.parametrize("size", [(50, 31), (50, 200), (7, 70), (130, 70)])
def test_resizing_one_axis_equals_any_pillows(size):
    image = noise(50, 70, 3)
    resized = PIL.Image.fromarray(image).resize(size[::-1], PIL.Image.Resampling.BICUBIC)
    assert np.array_equal(resize_image(image, *size), resized)


def test_luminance_in_one_pass_equals_luminance_in_two():
    image = noise(701, 333, 3)
    assert np.abs(image_luminance(image) - luminance(to_linear(image))).max() < 2e-7


@pytest.mark.parametrize("size", [(1024, 768), (1001, 333), (70, 3000), (20, 30)])
def test_a_preview_averages_stripes_away(size):
    stripes = np.zeros((*size, 3), np.uint8)
    stripes[:, ::2] = 200
    small = preview(stripes, 8, 6)
    assert small.shape == (8, 6, 3)
    assert np.abs(small - 100.0).max() < 25


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("plain.jpg", "RGB", {}),
        ("progressive.jpg", "RGB", {"progressive": True}),
        ("print.jpg", "CMYK", {}),
        ("lossless.png", "RGB", {}),
    ],
)
def test_checking_gives_the_upright_size_and_finds_a_cut(tmp_path, name, mode, options):
    path, exif = tmp_path / name, PIL.Image.Exif()
    exif[274] = 6
    PIL.Image.fromarray(noise(90, 130, 3)).convert(mode).save(path, exif=exif, **options)
    assert check_image(path) == read_image(path).shape[:2] == (130, 90)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match="cut short"):
        check_image(path)
