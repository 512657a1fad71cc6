"""The real try-on outputs that faults are made from, split by person."""

import csv
import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from editgauge.core.types import Floats, Image, Mask
from editgauge.images.colour import to_lab
from editgauge.images.files import read_image
from editgauge.images.masks import read_mask
from editgauge.images.regions import blur, fill_holes, large_parts
from editgauge.images.resize import resize_image, resize_mask
from editgauge.suites.product_shot import garment_mask

PARTS = ("tune", "held-out")
LABEL_WIDTH = 768

# Model-labelled, in pixels of the 768×1024 photo: x and y of the elbow, wrist and fingertips.
ARMS = {
    "00654": [(507, 702, 311, 850, 255, 934), (227, 660, 219, 814, 213, 890)],
    "01265": [(547, 632, 555, 878, 552, 974)],
    "01985": [(513, 688, 420, 898, 392, 1010)],
    "02023": [(233, 604, 227, 856, 219, 954), (597, 576, 533, 758, 493, 814)],
    "02532": [(157, 660, 129, 926, 101, 1018), (690, 464, 499, 582, 454, 666)],
    "02944": [(249, 590, 193, 856, 188, 982), (577, 618, 502, 870, 465, 990)],
    "03191": [(230, 548, 163, 786, 146, 912), (544, 534, 566, 786, 566, 912)],
    "03921": [(202, 604, 182, 898, 174, 1002), (552, 604, 619, 890, 636, 1010)],
    "05006": [(168, 660, 151, 934, 157, 1018), (561, 660, 569, 929, 575, 1018)],
    "05378": [(95, 526, 219, 618, 235, 702), (695, 520, 549, 610, 533, 699)],
    "07342": [(107, 590, 163, 842, 177, 957)],
    "08088": [(235, 534, 219, 778, 199, 890)],
    "08239": [(538, 590, 558, 806, 566, 904)],
    "08650": [(118, 520, 98, 758, 98, 870), (429, 506, 440, 744, 434, 850)],
    "11085": [(692, 758, 348, 806, 263, 856), (272, 604, 235, 772, 244, 856)],
    "12345": [(249, 632, 213, 884, 202, 1004), (558, 618, 566, 862, 566, 982)],
    "12419": [(191, 604, 179, 884, 185, 988), (507, 604, 527, 870, 533, 985)],
    "12562": [(263, 604, 224, 884, 213, 988), (594, 618, 645, 912, 662, 1018)],
    "14651": [(306, 604, 311, 870, 311, 996), (690, 604, 718, 856, 718, 982)],
}
# Model-labelled outlines of lace and chiffon, in the same pixels.
SHEER_PANELS = {
    "11085": [(562, 362), (636, 404), (719, 733), (699, 810), (521, 821), (590, 692)],
    "1-04564": [(206, 371), (398, 393), (576, 357), (568, 434), (398, 472), (214, 439)],
    "00064": [(362, 351), (543, 335), (428, 527)],
}

_RUNS = ("maskbased_9f4a1bf", "maskfree_9f4a1bf", "output_0804b3d", "maskfree_790e12a")
_FLUX_RESULTS = (("1", "00035", "1.png"), ("1", "04564", "2.png"), ("00008", "00034", "3.png"))
_WORN_FOR_REAL = ("00055", "00057", "00064", "00067", "00069")


@dataclass(frozen=True)
class Photo:
    """A good output with its task's files. Arrays have the output's own size."""

    person: str
    source_file: Path
    mask_file: Path
    reference_file: Path
    output_file: Path
    sheer_panel: list[tuple[int, int]] | None = None

    @cached_property
    def output(self) -> Image:
        return read_image(self.output_file)

    @cached_property
    def source(self) -> Image:
        return resize_image(read_image(self.source_file), *self.output.shape[:2])

    @cached_property
    def mask(self) -> Mask:
        return resize_mask(read_mask(self.mask_file), *self.output.shape[:2])

    @cached_property
    def reference(self) -> Image:
        return read_image(self.reference_file)

    @property
    def scale(self) -> float:
        """The output's pixels per pixel of the labels."""
        return self.output.shape[1] / LABEL_WIDTH

    @cached_property
    def garment(self) -> Mask:
        """The mask's pixels that look more like the reference than like the backdrop or skin.

        It is found apart from the metrics' own region, so that their mistakes do not cancel.
        """
        output, source, reference = (
            to_lab(resize_image(image, 256, 192))
            for image in (self.output, self.source, self.reference)
        )
        mask = resize_mask(self.mask, 256, 192)
        cloth = reference[resize_mask(garment_mask(self.reference), 256, 192)]
        # Trousers are left out of the rivals: they often have the garment's colour.
        rivals = output[:96][~mask[:96]]
        lead = _distance(output, rivals) - _distance(output, cloth)
        if self.source_file != self.output_file:
            lead -= 10 * (np.linalg.norm(output - source, axis=2) < 3)
        found = fill_holes(large_parts(mask & (blur(np.clip(lead, -4, 4), 2) > 0)))
        return resize_mask(found, *self.output.shape[:2]) & self.mask


def part_of(person: str) -> str:
    """Return the part of the split that a person belongs to, by a fixed hash."""
    return PARTS[hashlib.sha256(person.encode()).digest()[0] % 2]


def load_photos(data: Path, part: str) -> list[Photo]:
    """List one part's photos in `tryon-catvton-runs` and `tryon-demos/catvton-flux`."""
    runs, flux = data / "tryon-catvton-runs", data / "tryon-demos" / "catvton-flux"

    def flux_photo(person: str, garment: str, output: Path, panel: str) -> Photo:
        source, mask = flux / f"person/{person}.jpg", flux / f"person/{person}_mask.png"
        reference = flux / f"garment/{garment}_00.jpg"
        return Photo(person[:5], source, mask, reference, output, SHEER_PANELS.get(panel))

    photos = [
        flux_photo(f"{name}_00", name, flux / f"person/{name}_00.jpg", name)
        for name in _WORN_FOR_REAL
    ]
    for name, garment, file in _FLUX_RESULTS:
        person = name if name == "1" else f"{name}_00"
        photos.append(flux_photo(person, garment, flux / "result" / file, f"{name}-{garment}"))
    with (runs / "tasks.csv").open(encoding="utf-8") as manifest:
        rows = list(csv.DictReader(manifest))
    for run in _RUNS:
        for row in rows:
            inputs = (runs / row[column] for column in ("source", "mask", "reference"))
            person, output = row["id"][:5], runs / "outputs" / run / f"{row['id']}.png"
            photos.append(Photo(person, *inputs, output, SHEER_PANELS.get(person)))
    return [photo for photo in photos if part_of(photo.person) == part]


def _distance(lab: Floats, samples: Floats) -> Floats:
    """Return each pixel's distance to the nearest of the samples' main colours."""
    weights = np.float32([0.5, 1, 1])
    cv2.setRNGSeed(0)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 10, 0)
    *_, colours = cv2.kmeans(samples[::4] * weights, 6, None, stop, 1, cv2.KMEANS_PP_CENTERS)
    return np.min([np.linalg.norm(lab * weights - colour, axis=2) for colour in colours], axis=0)
