"""What must hold of a score for any picture and any mask."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import editgauge
from editgauge.metrics import psnr, ssim
from tests.fakes import picture, save
from tests.properties.seeded import seeded


@st.composite
def scenes(draw):
    """Two pictures, flat, smooth or noisy, and a box that leaves some of them outside."""
    height, width = draw(st.integers(48, 72)), draw(st.integers(48, 72))

    def one():
        seed = draw(st.integers(0, 255))
        flat = np.full((height, width, 3), seed, np.uint8)
        noise = np.random.default_rng(seed).integers(0, 256, flat.shape, np.uint8)
        return [picture(seed, height, width), noise, flat][draw(st.integers(0, 2))]

    mask = np.zeros((height, width), bool)
    top, left = draw(st.integers(0, 8)), draw(st.integers(0, 8))
    mask[top : top + draw(st.integers(12, 20)), left : left + draw(st.integers(12, 20))] = True
    return one(), one(), mask


@pytest.mark.parametrize(("metric", "low", "high"), [(ssim, -1, 1), (psnr, 0, 100)])
@seeded
@given(scenes())
def test_symmetry_range_and_a_perfect_score(metric, low, high, scene):
    a, b, mask = scene
    value = metric(a, b, mask)
    assert low <= value <= high == metric(a, a, mask)
    assert metric(b, a, mask) == pytest.approx(value, abs=1e-9)
    assert metric(*(x.swapaxes(0, 1)[::-1] for x in scene)) == pytest.approx(value, abs=1e-9)
    assert metric(a, b, np.ones_like(mask)) == pytest.approx(metric(a, b), abs=1e-9)


@pytest.mark.parametrize("metric", [ssim, psnr])
@seeded
@given(scenes())
def test_what_lies_outside_the_mask_has_no_say(metric, scene):
    a, b, mask = scene
    other = np.where(mask[..., None], b, ~b)
    assert metric(a, other, mask) == pytest.approx(metric(a, b, mask), abs=1e-9)


@settings(seeded, max_examples=5)
@given(scenes())
def test_a_run_keeps_to_its_ranges_and_an_edit_inside_the_mask_costs_nothing_outside(
    tmp_path_factory, scene
):
    source, other, mask = scene
    folder = tmp_path_factory.mktemp("suite")
    files = {"source": source, "mask": mask, "all/1": other}
    for name, pixels in (files | {"inside/1": np.where(mask[..., None], other, source)}).items():
        save(folder / f"{name}.png", pixels)
    (folder / "tasks.csv").write_text("id,source,mask\n1,source.png,mask.png\n")
    run = editgauge.score(folder, [folder / "all", folder / "inside"], protocol="pixels")
    for column in run.info.columns:
        low = -np.inf if column.low is None else column.low
        assert run.scores[column.name].dropna().between(low, column.high).all()
    inside = run.scores.set_index("system").loc["inside"]
    assert (inside["ssim_outside"], inside["psnr_outside"]) == (1, 100)
