import numpy as np
import pytest

from editgauge.images.files import read_image
from editgauge.images.regions import dilate, erode
from editgauge.metrics.base import NotMeasurable
from editgauge.metrics.seam.metric import Seam
from editgauge.scoring.anchors import paste_reference
from tests import drawn_people as drawn
from tests.drawn_people import LOOSE, NEW, OLD, TOP, box, paint, person, scene_of
from tests.fakes import picture

GOOD = person(NEW)


def seam(scene, output):
    return drawn.measure(Seam(), scene, output)["seam"]


@pytest.fixture
def scene(tmp_path):
    return scene_of(tmp_path)


def test_the_source_scores_one(scene):
    assert seam(scene, scene.source) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("harmless", [np.copy, drawn.jpeg, drawn.half_size, lambda x: x + 6])
def test_a_clean_edit_scores_high(scene, harmless):
    assert seam(scene, harmless(GOOD)) > 0.95


@pytest.mark.parametrize("colour", [(255, 255, 255), (0, 0, 0)])
@pytest.mark.parametrize("side", [dilate, erode])
@pytest.mark.parametrize("mask", [LOOSE, TOP], ids=["loose", "tight"])
def test_a_stronger_halo_on_either_side_scores_lower(tmp_path, mask, side, colour):
    scene, band = scene_of(tmp_path, mask=mask), side(mask, 5) ^ mask
    none, faint, strong = (seam(scene, paint(GOOD, band, colour, a)) for a in (0, 0.4, 0.9))
    assert none > faint + 0.005 > strong + 0.01


def test_a_hard_cut_scores_low(scene):
    assert seam(scene, paint(GOOD, LOOSE & ~TOP, (250, 250, 250))) < 0.4


def test_a_tight_mask_may_hold_any_new_colour(tmp_path):
    assert seam(scene_of(tmp_path, mask=TOP), GOOD) > 0.9


@pytest.mark.parametrize(
    "left", [box(255, 270, 80, 210), drawn.feather(~LOOSE, 8) * TOP], ids=["hem", "feathered"]
)
def test_old_cloth_at_the_edge_scores_lower(scene, left):
    assert seam(scene, paint(GOOD, left, OLD)) < seam(scene, GOOD) - 0.03


def test_the_frames_own_edge_is_no_seam(tmp_path):
    with pytest.raises(NotMeasurable, match="no edge"):
        seam(scene_of(tmp_path, mask=np.ones(drawn.SIZE, bool)), GOOD)


@pytest.mark.parametrize("size", [(12, 12), (9, 400), (60, 80)])
def test_ragged_masks_on_odd_frames_stay_in_range(tmp_path, size):
    mask = np.random.default_rng(0).random(size) < 0.7
    scene = scene_of(tmp_path, source=picture(0, *size), mask=mask)
    assert 0 <= seam(scene, picture(1, *size)) <= 1


def test_real_bleeding_lies_between_a_clean_output_and_a_paste(tmp_path, shared_data):
    runs = shared_data / "tryon-catvton-runs"

    def scores(name, garment):
        scene = scene_of(
            tmp_path,
            source=runs / f"test/image/{name}_00.jpg",
            mask=runs / f"test/agnostic-mask/{name}_00_mask.png",
            reference=runs / f"test/cloth/{garment}_00.jpg",
        )
        output = read_image(runs / f"outputs/maskbased_9f4a1bf/{name}_00.png")
        return seam(scene, output), seam(scene, paste_reference(scene))

    (clean, _), (pink_side, paste) = scores("14651", "03304"), scores("01985", "11438")
    assert clean > 0.9 > 0.8 > pink_side > 0.5 > paste
