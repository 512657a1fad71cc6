"""Plant known defects in sound tasks, audit them, and print how many were caught for what.

    python benchmarks/audit_defects.py DATA [--part develop|held-out] [--seed N]

DATA holds `rooms`, `interiors` and `swatches-ambientcg`. The thresholds were chosen on the
`develop` part. Each defect is audited as a suite of its own, with amounts drawn at random.
"""

import argparse
import csv
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import PIL.Image
from scipy import ndimage

import editgauge
from editgauge.core.types import Mask
from editgauge.images.regions import dilate
from editgauge.images.resize import resize_mask
from editgauge.metrics.material.classifier import FAMILY_INDEX
from editgauge.scoring.demo import DEMO_SUITE

Row = dict[str, str]

DEVELOP = {
    *(f"room{number:02}" for number in range(10)),
    *(f"room{number:03}" for number in range(8)),
    *("floor1", "floor2", "floor3", "floor4", "000972_wall", "001299_floor", "001299_wall"),
}
NEARLY_EMPTY = "floor5"
INTERIOR_LABELS = ("brick", "marble", "fabric", "metal", "tile", "wood")
SETS = ("demo", "rooms", "interiors")


def shifted(mask: Mask, rng: np.random.Generator) -> Mask:
    """Move a mask by 2 to 15% of the frame's width, in any direction."""
    length, angle = rng.uniform(0.02, 0.15) * mask.shape[1], rng.uniform(0, 2 * np.pi)
    return ndimage.shift(mask, np.round([length * np.sin(angle), length * np.cos(angle)]), order=0)


def grown(mask: Mask, rng: np.random.Generator) -> Mask:
    """Grow a mask by 1.5 to 7% of the frame's width, with a disc or a square."""
    radius = round(rng.uniform(0.015, 0.07) * mask.shape[1])
    square = rng.random() < 0.5
    return ndimage.maximum_filter(mask, 2 * radius + 1) if square else dilate(mask, radius)


MASK_DEFECTS: dict[str, tuple[Callable[[Mask, np.random.Generator], Mask], str]] = {
    "shifted mask": (shifted, "mask-misses-object"),
    "grown mask": (grown, "mask-spills-over-object"),
    "inverted mask": (lambda mask, rng: ~mask, "mask-inverted"),
    "empty mask": (lambda mask, rng: np.zeros_like(mask), "mask-empty"),
}
TRUTH_DEFECTS = {
    "leaked": "truth-leaks-outside-mask",
    "reshaped": "truth-reshapes-surface",
    "wrong-material": "truth-disagrees-with-reference",
}


def read_rows(path: Path) -> list[Row]:
    """Read a CSV file."""
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def sound_tasks(data: Path) -> Iterator[Row]:
    """Yield the rendered tasks, and each real photo paired with a swatch."""
    for name, root in (("demo", DEMO_SUITE), ("rooms", data / "rooms")):
        for row in read_rows(root / "tasks.csv"):
            files = {column: str(root / row[column]) for column in ("source", "mask", "reference")}
            yield {"id": row["id"], "set": name, "label": row["label"], **files}
    swatches = data / "swatches-ambientcg"
    large = [row for row in read_rows(swatches / "labels.csv") if int(row["width"]) > 128]
    large = [row for row in large if row["class"] in INTERIOR_LABELS]
    real = data / "interiors"
    photos = {
        f"floor{mask.stem}": (real / "floor/images" / f"{mask.stem}.jpg", mask)
        for mask in sorted((real / "floor/masks").iterdir())
    } | {
        mask.stem: (mask.with_stem(mask.stem.partition("_")[0]), mask)
        for mask in sorted((real / "nyu").glob("*_[fw]*.png"))
    }
    for number, (name, (photo, mask)) in enumerate(photos.items()):
        swatch = large[number % len(large)]
        files = {
            "source": str(photo),
            "mask": str(mask),
            "reference": str(swatches / swatch["file"]),
        }
        yield {"id": name, "set": "interiors", "label": swatch["class"], **files}


def with_truth(rows: list[Row], output: str) -> list[Row]:
    """Give each rendered task one of its outputs as the truth."""
    return [
        row | {"truth": str(next((root / folder).glob(f"{row['id']}.*")))}
        for row in rows
        if row["set"] != "interiors"
        for root in [Path(row["source"]).parents[1]]
        for folder in [
            "truth" if (row["set"], output) == ("demo", "valid") else f"outputs/{output}"
        ]
    ]


def plant(rows: list[Row], folder: Path, seed: int) -> Iterator[tuple[str, str | None, list[Row]]]:
    """Yield each condition's name, the reason that it should get, and its tasks."""
    rng = np.random.default_rng(seed)
    yield "clean", None, rows
    yield "clean, with a truth", None, with_truth(rows, "valid")
    for name, (spoil, reason) in MASK_DEFECTS.items():
        spoiled = []
        for row in rows:
            size = editgauge.read_image(row["source"]).shape[:2]
            mask = spoil(resize_mask(editgauge.read_mask(row["mask"]), *size), rng)
            PIL.Image.fromarray(mask).save(path := folder / f"{name} {row['id']}.png")
            spoiled.append(row | {"mask": str(path)})
        yield name, reason, spoiled
        if name == "inverted mask":  # The one mask check that reads a truth.
            yield f"{name}, with a truth", reason, with_truth(spoiled, "valid")
    for name, same in (
        ("reference of another family", False),
        ("reference of a look-alike label", True),
    ):
        swapped = [
            row | {"reference": others[rng.integers(len(others))]["reference"]}
            for row in rows
            if (others := [other for other in rows if differs(row, other, same_family=same)])
        ]
        yield name, "reference-disagrees-with-label", swapped
    copies = []
    for row in rows:
        picture = PIL.Image.fromarray(editgauge.read_image(row["source"]))
        picture = picture.resize(
            tuple(np.round(rng.uniform(0.5, 1) * np.array(picture.size)).astype(int))
        )
        picture.save(path := folder / f"copy {row['id']}.jpg", quality=int(rng.integers(50, 90)))
        copies.append(row | {"id": f"copy-{row['id']}", "source": str(path)})
    yield "resized, re-encoded copy", "near-duplicate", [r | {"set": "-"} for r in rows] + copies
    for output, reason in TRUTH_DEFECTS.items():
        yield f"`{output}` as the truth", reason, with_truth(rows, output)


def differs(row: Row, other: Row, *, same_family: bool) -> bool:
    """Tell whether two tasks have different labels, of one family or of two."""
    related = FAMILY_INDEX[row["label"]] == FAMILY_INDEX[other["label"]]
    return row["label"] != other["label"] and related == same_family


def audit(rows: list[Row], folder: Path) -> dict[str, dict[str, str]]:
    """Return each task's reasons."""
    (folder / "tasks.json").write_text(json.dumps(rows))
    (folder / "suite.toml").write_text('protocol = "material"\n[mask]\nstretch = true\n')
    return {task.task: task.reasons for task in editgauge.audit_suite(folder).tasks}


def main() -> None:
    """Print the table, then every miss."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=("develop", "held-out"), default="held-out")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    every = list(sound_tasks(arguments.data.resolve()))
    rows = [
        row
        for row in every
        if row["id"] != NEARLY_EMPTY and (row["id"] in DEVELOP) == (arguments.part == "develop")
    ]
    misses = []
    print(f"| Tasks | Counted | {' | '.join(SETS)} |\n|---|---|{'---|' * len(SETS)}")
    with tempfile.TemporaryDirectory() as scratch:
        for name, reason, tasks in plant(rows, Path(scratch), arguments.seed):
            found = audit(tasks, Path(scratch))
            hits, totals = Counter[str](), Counter[str]()
            for row in (row for row in tasks if row["set"] in SETS):
                reasons = found[row["id"]]
                hit = reason in reasons if reason else bool(reasons)
                hits[row["set"]] += hit
                totals[row["set"]] += 1
                if hit != bool(reason):
                    misses.append(f"{name}, {row['id']} ({row['label']}): {reasons or 'accepted'}")
            cells = " | ".join(f"{hits[s]}/{totals[s]}" if totals[s] else "–" for s in SETS)
            print(f"| {name} | {f'`{reason}`' if reason else 'rejected'} | {cells} |", flush=True)
        real = audit([row for row in every if row["id"] == NEARLY_EMPTY], Path(scratch))
    print("", f"The nearly empty real mask: {real[NEARLY_EMPTY]}", *misses, sep="\n")


if __name__ == "__main__":
    main()
