"""Lettering: does the worn garment read as the reference's does?"""

import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from editgauge.core.column import REASON, Column
from editgauge.core.types import Floats, Image, Mask
from editgauge.images.resize import reduce_to_area
from editgauge.metrics import views
from editgauge.metrics.alignment.aligned import AlignedMetric
from editgauge.metrics.base import Case, Features, Need, Reading, TextNeed, error_map
from editgauge.metrics.person.outfit import outfit
from editgauge.metrics.region.found import unpack
from editgauge.metrics.scene import Scene
from editgauge.metrics.text_lines import TextLine, text_lines
from editgauge.metrics.tryon.worn import working_size

_COLUMN = "lettering_error"
_VIEW_AREA = 1024 * 768
_MIN_LETTERS = 3  # Buttons and motifs are read as a letter or two.
# Legibility rises from 0 to 1 over each span. Lengths are in roots of the garment's area.
_CONFIDENCE = (0.9, 0.98)
_HEIGHT = (0.07, 0.12)
_BELOW_TOP = (0.12, 0.2)  # A neck label lies above this.
_ON_GARMENT = (0.6, 0.9)
_WRONG_LETTER = 3  # One wrong letter spoils a word, while a hidden one does not.
_MALFORMED = (0.55, 0.9)  # The confidence in melted or mirrored letters, and in sound ones.
_UNSEEN = 0.5  # Lettering of which nothing is read may be lost, or only hidden or small.
_LOOK_ALIKES = str.maketrans("01l", "oii")


@dataclass(frozen=True, eq=False)
class _Line(TextLine):
    """One with its letters as they are compared, and a confidence for each of those."""

    letters: str


def _reduced(scene: Scene, image: Image) -> Image:
    return reduce_to_area(image, _VIEW_AREA)


def _worn_view(scene: Scene, image: Image) -> Image:
    return _reduced(scene, np.ascontiguousarray(image[scene.once(_worn_box)]))


def _worn_box(scene: Scene) -> views.Box:
    return views.box_around(outfit(scene).mask(scene.size), margin=0.02, least_aspect=0.6)


REFERENCE_CHARACTERS = Need("ocr", "characters", "reference", _reduced)


class Lettering(AlignedMetric):
    """The share of the reference's legible lettering that does not read the same when worn.

    A line's error, at most 1, adds three times the share of wrong letters, the reader's doubt, and
    half the square of the share of missing letters, since an arm may hide those. So a line that is
    lost, wholly hidden or too small to read has ½. Lines weigh by their size and legibility, and
    the most legible one sets the ceiling, so small type alone never gives a large error.

    It cannot see typefaces, logos, script, tightly arched lines or invented lettering.
    """

    columns = (
        Column(
            name=_COLUMN,
            description="How much of the reference's lettering does not read the same",
            higher_is_better=False,
        ),
    )
    requires = ("source", "reference")
    backbones = ("ocr",)

    def needs(self, scene: Scene) -> Mapping[str, Need | TextNeed]:
        if not outfit(scene).lettering:
            return {}
        return {"worn": Need("ocr", "characters", "output", _worn_view)}

    def measure(self, case: Case, features: Features) -> Reading:
        scene = case.scene
        if not outfit(scene).lettering:
            return Reading({_COLUMN: 0.0})
        texts, weights, legibility = zip(*json.loads(outfit(scene).lettering), strict=True)
        worn = _lines(features["worn"])
        errors, places = _compare(texts, worn)
        losses = errors * weights / sum(weights) * max(legibility)
        reading = Reading({_COLUMN: min(1.0, float(losses.sum()))})
        if losses.any():
            worst = int(losses.argmax())
            read = " ".join(line.text for line in places[worst][:3])
            reading.notes[REASON + _COLUMN] = (
                f'the lettering reads "{read}", not "{texts[worst]}"'
                if read
                else f'the lettering "{texts[worst]}" is lost or cannot be read'
            )
        reading.maps["lettering"] = error_map(_loss_map(scene, errors, places))
        return reading


def legible_lettering(scene: Scene, characters: Floats, product: str) -> str:
    """Return the text, weight and legibility of the garment's lines as JSON, or "" for none.

    Args:
        scene: The task.
        characters: The feature `REFERENCE_CHARACTERS`.
        product: The garment in the reference, by `pack`.
    """
    garment = unpack(product, working_size(*scene.reference.shape[:2]))
    side, top = max(garment.sum(), 1) ** 0.5, garment.any(axis=1).argmax()
    legible = []
    for line in _lines(characters):
        if len(line.letters) < _MIN_LETTERS:
            continue
        corners = line.corners * garment.shape[::-1]
        height = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).min() / side
        spans = {
            _CONFIDENCE: line.confidences.mean(),
            _HEIGHT: height,
            _BELOW_TOP: (corners[:, 1].mean() - top) / side,
            _ON_GARMENT: garment[line.filled(garment.shape)].mean(),
        }
        if clear := float(np.prod([np.interp(v, span, (0, 1)) for span, v in spans.items()])):
            legible.append((line.text, float(clear * height * len(line.letters)), clear))
    return json.dumps(legible) if legible else ""


def _lines(characters: Floats) -> list[_Line]:
    lines = []
    for line in text_lines(characters):
        if letters := _letters(line.text):
            confidences = line.confidences.repeat([len(_letters(sign)) for sign in line.text])
            lines.append(_Line(line.text.strip(), confidences, line.corners, letters))
    return lines


def _letters(text: str) -> str:
    """Drop what the reader is fickle about: case, accents, spaces and punctuation."""
    plain = unicodedata.normalize("NFKD", text).casefold().translate(_LOOK_ALIKES)
    return "".join(filter(str.isalnum, plain))


def _compare(texts: tuple[str, ...], worn: list[_Line]) -> tuple[Floats, list[list[_Line]]]:
    """Return each wanted line's error, and the worn lines that stand for it.

    Runs of letters are paired, the longest first, since a fold or an arm splits and joins lines.
    """
    wanted = [_letters(text) for text in texts]
    # A letter that has been paired is blanked, on each side by a sign that matches nothing.
    missing, spare = [list(letters) for letters in wanted], [list(line.letters) for line in worn]
    pairs: set[tuple[int, int]] = set()
    while True:
        runs = [
            (run.size, (i, j) in pairs, i, j, run.a, run.b)
            for i, ours in enumerate(missing)
            for j, theirs in enumerate(spare)
            if (run := SequenceMatcher(None, ours, theirs).find_longest_match()).size
            # One letter matches by chance, unless it stands alone or its line is recognised.
            and (run.size > 1 or len(theirs) == 1 or (i, j) in pairs)
        ]
        if not runs:
            break
        size, _, i, j, a, b = max(runs)
        missing[i][a : a + size], spare[j][b : b + size] = "-" * size, "+" * size
        pairs.add((i, j))
    paired = {j for _, j in pairs}
    strays = [line for j, line in enumerate(worn) if j not in paired and len(line.letters) > 1]
    errors, places = [], []
    for i, letters in enumerate(missing):
        if found := [j for j in range(len(worn)) if (i, j) in pairs]:
            confidences = np.concatenate([worn[j].confidences for j in found])
            extra = np.concatenate([spare[j] for j in found]) != "+"
            errors.append(_error(len(letters), confidences, extra))
        else:
            errors.append(1 if strays else _UNSEEN)
        places.append([worn[j] for j in found] or strays)
    return np.array(errors), places


def _error(wanted: int, confidences: Floats, extra: Mask) -> float:
    """Return the error of a line of `wanted` letters, from those read and which of them differ."""
    lost, wrong = max(0, wanted - (~extra).sum()), confidences[extra].sum()
    if lost > extra.sum():  # Something hides letters, and one that it cuts may be misread.
        wrong = max(0, wrong - 1)
    malformed = np.interp(confidences.mean(), _MALFORMED, (1, 0))
    return float(
        min(1, _UNSEEN * (lost / wanted) ** 2 + _WRONG_LETTER * wrong / wanted + malformed)
    )


def _loss_map(scene: Scene, errors: Floats, places: list[list[_Line]]) -> Floats:
    """Mark each line where it was read, or the whole garment if nothing was."""
    box = scene.once(_worn_box)
    garment = outfit(scene).mask(scene.size)[box]
    loss = np.zeros(garment.shape, np.float32)
    for error, lines in zip(errors, places, strict=True):
        for where in [line.filled(garment.shape) for line in lines] or [garment]:
            np.maximum(loss, np.float32(error), out=loss, where=where)
    return views.in_frame(loss, box, scene.size)
