"""Runs of `material`, `tryon` and `edit` with the real weights, which pin those protocols' scores.

The rooms are the demo's renders, and the people are drawn.
"""

import shutil
from pathlib import Path

import numpy as np

import editgauge
from tests import drawn_people as people
from tests.fakes import picture, read_manifest, save, write_manifest

PROTOCOLS = ("material", "tryon", "edit")
SYSTEMS = ("good", "faulty")

_DEMO = Path(editgauge.__file__).with_name("demo")


def draw_rooms(folder, rooms, faulty, text):
    """Copy some of the demo's tasks. `text` says which of their columns of words to keep."""
    rows = []
    for row in (row for row in read_manifest(_DEMO / "tasks.csv") if row["id"] in rooms):
        files = {column: row[column] for column in ("source", "mask", "reference")}
        copies = {file: file for file in files.values()}
        for system, made_by in zip(SYSTEMS, ("re-rendered", faulty), strict=True):
            copies[f"outputs/{system}/{row['id']}.jpg"] = f"outputs/{made_by}/{row['id']}.jpg"
        for target, source in copies.items():
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(_DEMO / source, folder / target)
        rows.append({"id": row["id"], **files, text: row[text]})
    write_manifest(folder / "tasks.csv", rows)


def draw_people(folder):
    """One task with a mask and a pose, one that is sheer, and one with neither mask nor label."""
    cloth = picture(7, *people.SIZE)
    garment = np.where(people.TOP[..., None], cloth, np.uint8(255))
    save(folder / "person.png", people.person())
    save(folder / "garment.png", garment)
    save(folder / "mask.png", people.LOOSE)
    people.pose_file(folder / "pose.json")
    rows = [
        {"id": "masked", "mask": "mask.png", "keypoints": "pose.json", "label": "top", "sheer": ""},
        {"id": "sheer", "mask": "mask.png", "keypoints": "", "label": "dress", "sheer": "yes"},
        {"id": "bare", "mask": "", "keypoints": "", "label": "", "sheer": ""},
    ]
    write_manifest(
        folder / "tasks.csv",
        [r | {"source": "person.png", "reference": "garment.png"} for r in rows],
    )
    for number, row in enumerate(rows):
        folds = 1 + 0.1 * np.sin(np.arange(people.SIZE[1]) / (4 + number))[:, None]
        good = people.person(top=(cloth * folds).clip(0, 255))
        faulty = people.paint(good, people.HAND | people.box(110, 150, 80, 210), people.NEW)
        for system, image in zip(SYSTEMS, (good, faulty), strict=True):
            save(folder / "outputs" / system / f"{row['id']}.jpg", image)


def make_runs(folder):
    """Write a suite for each protocol, with its outputs and its run."""
    draw_rooms(folder / "material", ("room00", "room01", "room02"), "leaked", "label")
    draw_rooms(folder / "edit", ("room03", "room04"), "wrong-material", "instruction")
    draw_people(folder / "tryon")
    for protocol in PROTOCOLS:
        suite = folder / protocol
        outputs = [suite / "outputs" / system for system in SYSTEMS]
        editgauge.score(suite, outputs, out=suite / "run", protocol=protocol, device="cpu")
        (suite / "run/gallery.zip").unlink()
