import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from editgauge import InputError
from editgauge.metrics import psnr, ssim
from tests.fakes import box_mask, picture

pytestmark = pytest.mark.slow

PAPER = {"gaussian_weights": True, "use_sample_covariance": False}


def test_equal_scikit_image_at_try_on_size():
    a, b = picture(1, 1024, 768), picture(2, 1024, 768)
    assert ssim(a, b) == pytest.approx(structural_similarity(a, b, channel_axis=-1), abs=1e-7)
    assert ssim(a, b, gaussian=True) == pytest.approx(
        structural_similarity(a, b, channel_axis=-1, **PAPER), abs=1e-7
    )
    assert psnr(a, b) == pytest.approx(peak_signal_noise_ratio(a, b), abs=1e-9)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(arrays(np.uint8, st.tuples(st.just(2), st.integers(7, 20), st.integers(7, 20), st.just(3))))
def test_ssim_equals_scikit_image_on_any_pixels(pair):
    a, b = pair
    assert ssim(a, b) == pytest.approx(structural_similarity(a, b, channel_axis=-1), abs=1e-6)
    assert ssim(a, b) == pytest.approx(ssim(b, a))
    assert ssim(a, a) == 1


@pytest.mark.parametrize("gaussian", [False, True])
def test_masked_ssim_of_a_box_is_the_ssim_of_its_crop(gaussian):
    a, b = picture(1), picture(2)
    expected = structural_similarity(
        a[15:45, 20:60], b[15:45, 20:60], channel_axis=-1, **(PAPER if gaussian else {})
    )
    assert ssim(a, b, box_mask(), gaussian=gaussian) == pytest.approx(expected, abs=1e-7)


def test_an_untouched_background_scores_exactly_one():
    a, mask = picture(1), box_mask()
    b = np.where(mask[..., None], picture(2), a)
    assert (ssim(a, b, ~mask), psnr(a, b, ~mask)) == (1, 100)


@pytest.mark.parametrize("rows", [1, 6, 60])
def test_a_uniform_error_of_a_tenth_is_20_db_at_any_mask_area(rows):
    a = np.full((60, 80, 3), 200, np.uint8)
    b = a.copy()
    b[:, ::4] -= 51  # A root mean square of 25.5, and `uint8` subtraction would wrap.
    mask = np.zeros((60, 80), bool)
    mask[:rows] = True
    assert psnr(b, a, mask) == pytest.approx(20)


def test_an_empty_region_has_no_value():
    a, nothing = picture(1), np.zeros((60, 80), bool)
    assert math.isnan(ssim(a, a, nothing))
    assert math.isnan(psnr(a, a, nothing))
    assert math.isnan(ssim(a[:5], a[:5]))


def test_views_of_arrays_give_the_same_value_and_stay_writable():
    a, b, mask = picture(1), picture(2), box_mask()
    turned = a.transpose(1, 0, 2), b.transpose(1, 0, 2), mask.T
    assert ssim(*turned) == pytest.approx(ssim(a, b, mask))
    assert a.flags.writeable


@pytest.mark.parametrize("metric", [ssim, psnr])
def test_a_range_or_a_shape_is_never_guessed(metric):
    a = picture(1)
    with pytest.raises(InputError, match="float64"):
        metric(a / 255, a / 255)
    with pytest.raises(InputError, match="Resize"):
        metric(a, a[1:])
    with pytest.raises(InputError, match="bool"):
        metric(a, a, a[..., 0])


@pytest.mark.parametrize(("first", "second"), [(0, 255), (255, 254), (1, 0), (200, 3)])
def test_extreme_pictures_neither_overflow_nor_pile_up_rounding(first, second):
    flat = np.full((40, 3000, 3), first, np.uint8)
    other = np.full_like(flat, second)
    stripes = np.where(np.arange(3000)[:, None] % 2, flat, other)
    for a, b in ((flat, other), (stripes, 255 - stripes)):
        assert ssim(a, b) == pytest.approx(structural_similarity(a, b, channel_axis=-1), abs=1e-6)
