"""The room renderer: its materials, its 2D re-texturing and the suites it writes."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_dilation

from tools.render.finishes import draw_finish
from tools.render.frames import Quality, render_gbuffer
from tools.render.materials import FAMILIES, LABELS, make_texture
from tools.render.retexture import GBuffer, retexture
from tools.render.rooms import make_room
from tools.render.tasks import draw_task, write_suite

pytestmark = pytest.mark.slow

TINY = Quality((96, 72), paths=1)


def read(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image, float)


@pytest.mark.parametrize("label", LABELS)
def test_a_texture_has_no_seam(label: str) -> None:
    texture = make_texture(label, 0, 512).astype(float)
    for axis in (0, 1):
        steps = np.abs(texture - np.roll(texture, 1, axis)).mean((1 - axis, 2))
        # Planks and tiles have a joint at the edge, so the step there need only be like the others.
        assert steps[0] <= 1.5 * steps[1:].max()


@pytest.mark.parametrize("label", LABELS)
def test_a_texture_depends_on_its_seed(label: str) -> None:
    first, second = make_texture(label, 0, 64), make_texture(label, 1, 64)
    assert (first.shape, first.dtype) == ((64, 64, 3), np.uint8)
    assert not np.array_equal(first, second)


def test_a_seed_repeats_its_task() -> None:
    first, second = (draw_task((3, 0), "floor", "wood", "large") for _ in range(2))
    assert first.room.camera == second.room.camera
    assert np.array_equal(first.target.texture, second.target.texture)
    labels = (first.target.label, first.wrong.label, first.room.finishes["floor"].label)
    assert len({FAMILIES[label] for label in labels}) == 3


def test_swatches_replace_only_their_own_label(tmp_path: Path) -> None:
    (tmp_path / "wood").mkdir()
    Image.new("RGB", (30, 20), (9, 99, 199)).save(tmp_path / "wood" / "blue.png")
    rng = np.random.default_rng(0)
    assert (draw_finish("wood", rng, tmp_path).texture == (9, 99, 199)).all()
    assert draw_finish("brick", rng, tmp_path).texture.std((0, 1)).min() > 0


def test_retexturing_changes_one_surface_and_keeps_its_light(tmp_path: Path) -> None:
    render_gbuffer(make_room(np.random.default_rng(0)), TINY).save(tmp_path / "room.npz")
    before = GBuffer.load(tmp_path / "room.npz")
    after = retexture(before, "wall", make_texture("brick", 0))
    assert np.array_equal((after.albedo != before.albedo).any(-1), before.mask("wall"))
    assert np.allclose(after.radiance / after.albedo, before.radiance / before.albedo)


def test_a_suites_mask_matches_the_changed_pixels(tmp_path: Path) -> None:
    write_suite(tmp_path, tasks=1, seed=0, quality=TINY)
    [row] = csv.DictReader((tmp_path / "tasks.csv").read_text().splitlines())
    source, mask = read(tmp_path / row["source"]), read(tmp_path / row["mask"]) > 0
    changed = {
        folder.name: np.abs(read(folder / f"{row['id']}.jpg") - source).max(-1) > 40
        for folder in (tmp_path / "outputs").iterdir()
    }
    assert set(changed) == {
        "re-rendered",
        "whole-frame",
        "wrong-material",
        "leaked",
        "reshaped",
        "relit",
    }
    outside = ~binary_dilation(mask, iterations=2)
    assert changed["re-rendered"][mask].mean() > 0.9
    # Bounced light tints the rest of the room a little.
    assert changed["re-rendered"][outside].mean() < 0.05
    assert changed["leaked"][outside].mean() > changed["re-rendered"][outside].mean()
