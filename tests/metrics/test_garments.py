"""Drawn people: a torso in a loose mask, with bare arms, on a grey backdrop."""

import cv2
import numpy as np
import pytest

import editgauge
from editgauge.images.resize import resize_image, resize_mask
from editgauge.metrics.tryon.garment import garment_weights, small_lab
from editgauge.suites.product_shot import garment_mask
from tests.fakes import save, write_manifest

HEIGHT, WIDTH = 512, 384
Y, X = np.indices((HEIGHT, WIDTH))
TORSO = (abs(X - 192) < 80) & (abs(Y - 290) < 120)
SKIN = ((abs(abs(X - 192) - 98) < 14) & (abs(Y - 300) < 140)) | (np.hypot(X - 192, Y - 100) < 50)
MASK = (abs(X - 192) < 130) & (abs(Y - 290) < 132)
PROTOCOL = """
name = "t"
version = 1
primary = ["correctness"]
[metrics.garment]
[metrics.drape]
[metrics.detail]
"""


def cloth(colour, *, seed=0, folds=0.2):
    rng = np.random.default_rng(seed)
    shading = cv2.resize(rng.normal(size=(12, 30)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    weave = 0.08 * np.sin(1.5 * X)
    return np.clip((1 + folds * shading + weave)[..., None] * colour, 0, 255).astype(np.uint8)


def person(garment):
    image = np.where(SKIN[..., None], np.uint8([205, 150, 120]), np.uint8(225))
    return np.where(TORSO[..., None], garment, image)


def product(garment):
    return np.where(TORSO[..., None], garment, np.uint8(246))


RED, BLUE, GREEN = (170, 30, 40), (30, 60, 170), (30, 140, 60)


def score_outputs(folder, outputs, *, source=BLUE, **columns):
    save(folder / "source.png", person(cloth(source, seed=1)))
    save(folder / "mask.png", MASK)
    save(folder / "reference.png", product(cloth(RED, seed=2, folds=0.05)))
    row = {"id": "t"} | {name: f"{name}.png" for name in ("source", "mask", "reference")}
    write_manifest(folder / "tasks.csv", [row | columns])
    (folder / "p.toml").write_text(PROTOCOL)
    folders = [save(folder / name / "t.png", image).parent for name, image in outputs.items()]
    return editgauge.score(folder, folders, protocol=folder / "p.toml").scores.set_index("system")


@pytest.mark.parametrize("colour", [RED, (20, 20, 20), (238, 238, 238)])
def test_the_garment_is_found_in_a_product_photo(colour):
    found = garment_mask(product(np.full((HEIGHT, WIDTH, 3), colour, np.uint8)))
    assert (found & TORSO).sum() / (found | TORSO).sum() > 0.9


def test_skin_and_backdrop_in_a_loose_mask_are_not_garment():
    mask, torso = (resize_mask(region, 256, 192) for region in (MASK, TORSO))
    weights = garment_weights(small_lab(person(cloth(RED))), mask)
    assert weights[torso].mean() > 0.9
    assert weights[mask & ~torso].mean() < 0.1


def test_each_fault_lowers_its_own_score(tmp_path, backbone):
    good = person(cloth(RED))
    scores = score_outputs(
        tmp_path,
        {
            "good": good,
            "flat": person(cloth(RED, folds=0)),
            "sticker": person(np.roll(cloth(RED, seed=2, folds=0.05), (6, -5), (0, 1))),
            "enlarged": resize_image(resize_image(good, 128, 96), HEIGHT, WIDTH),
            "green": person(cloth(GREEN)),
        },
    )
    drop = scores.select_dtypes(float).rsub(scores.select_dtypes(float).loc["good"])
    assert drop.loc[["flat", "sticker", "paste"], "drape"].min() > 0.4
    assert drop.loc["enlarged", "detail"] > 0.3
    assert drop.loc["green", "correctness"] > 0.15
    assert scores.loc[["good", "green", "identity"], "gate"].tolist() == [1, 0, 0]


def test_without_a_mask_the_changed_region_is_judged(tmp_path, backbone):
    outputs = {"good": person(cloth(RED)), "green": person(cloth(GREEN))}
    scores = score_outputs(tmp_path, outputs, mask="")
    assert scores.loc["good", "correctness"] > scores.loc["green", "correctness"] + 0.15
    assert scores.loc["identity", ["correctness", "gate"]].tolist() == [0, 0]


def test_in_a_paired_task_a_redrawn_garment_passes_and_a_copy_does_not(tmp_path, backbone):
    scores = score_outputs(
        tmp_path, {"redrawn": person(cloth(RED))}, source=RED, truth="source.png"
    )
    assert scores.loc[["redrawn", "identity"], "gate"].tolist() == [1, 0]
