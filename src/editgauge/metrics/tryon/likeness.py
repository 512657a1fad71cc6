"""Likeness: is it still the same person, in the rest of their own clothes?"""

import numpy as np
from pydantic import Field

from editgauge.core.column import Column
from editgauge.core.types import Floats, Mask
from editgauge.images.colour import lengths
from editgauge.images.regions import blur, dilate, erode
from editgauge.images.resize import mask_coverage, same_aspect
from editgauge.metrics.alignment.aligned import AlignedCase, aligned
from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.grading import grade
from editgauge.metrics.material.surface_head import LAST_LAYER
from editgauge.metrics.person.fitting import Fitting, FittingMetric, fitting
from editgauge.metrics.person.parse import Kind

_ENOUGH = 150  # Pixels of the view, to say anything of a part.
_CLOTHED = 0.4  # What a change of width counts where a looser or tighter garment may be its cause.
_TONE_WEIGHTS = (0.6, 1, 1)
_SAME_COLOUR = 5  # In CIELAB.


class Likeness(FittingMetric):
    """Grades changes of the face, the skin's tone, the build and the clothes that were to stay.

    Each is set against the same person in the source, never against a norm, and a part that the
    source does not show costs nothing. The face is compared by general features: it tells a redrawn
    or a spoilt face, and is no test of identity.

    Attributes:
        face_tolerance: The distance of the face's DINOv2 tokens at which the score is ½.
        tone_tolerance: The same for the CIELAB distance of the skin's median colour.
        build_tolerance: The same for the log of the ratio of the body's widths.
        clothes_tolerance: The same for the share of the other clothes that changed colour.
    """

    columns = (Column(name="likeness", description="The face, skin and build are unchanged"),)

    face_tolerance: float = Field(0.35, gt=0)
    tone_tolerance: float = Field(11.0, gt=0)
    build_tolerance: float = Field(0.14, gt=0)
    clothes_tolerance: float = Field(0.3, gt=0, lt=1)

    def measure(self, case: Case, features: Features) -> Reading:
        fit = fitting(case, features)
        face = fit.before.of(Kind.FACE) & fit.shown
        skin = fit.after.of(Kind.SKIN, Kind.FACE)
        widened, (recoloured, clothes) = _widened(fit) + _stretched(aligned(case)), _recoloured(fit)
        changes = {
            "the face has changed": (_face_change(face, features) / self.face_tolerance, face),
            "the skin's tone has changed": (_tone_change(fit) / self.tone_tolerance, skin),
            f"the body is {'wider' if widened > 0 else 'slimmer'} than it was": (
                abs(widened) / self.build_tolerance,
                fit.before.person ^ fit.after.person,
            ),
            "other clothes have changed": (recoloured / self.clothes_tolerance, clothes),
        }
        faults = {reason: (grade(fault), where) for reason, (fault, where) in changes.items()}
        return fit.worst("likeness", faults)


def _face_change(face: Mask, features: Features) -> float:
    before, after = (features[role][LAST_LAYER].astype(np.float32) for role in ("before", "after"))
    weights = mask_coverage(face, *before.shape[:2]) ** 2
    # A chin at the frame's edge counts for less than a whole face.
    return float(np.sum(weights * np.mean((before - after) ** 2, axis=-1)) / (weights.sum() + 2))


def _tone_change(fit: Fitting) -> float:
    """Compare skin where both show it, and newly bared skin with the range of the source's."""
    had, has = (erode(parse.of(Kind.SKIN, Kind.FACE), 1) for parse in (fit.before, fit.after))
    changes = [np.zeros(3)]
    if (both := had & has).sum() >= _ENOUGH:
        changes.append(np.median(fit.after.lab[both], 0) - np.median(fit.before.lab[both], 0))
    if min(had.sum(), (bared := has & ~dilate(had, 3)).sum()) >= 2 * _ENOUGH:
        tone, span = (
            np.median(fit.after.lab[bared], 0),
            np.quantile(fit.before.lab[had], (0.15, 0.85), 0),
        )
        changes.append(tone - tone.clip(*span))
    return float(np.linalg.norm(np.multiply(changes, _TONE_WEIGHTS), axis=1).max())


def _widened(fit: Fitting) -> float:
    """Return the log of the ratio of the body's widths, row by row from shoulders to knees."""
    before, after = fit.before, fit.after
    body, new_body = (parse.person & ~parse.of(Kind.BAG) for parse in (before, after))
    # Where the picture stayed, so did the body, however the two parses differ.
    stayed = fit.change < _SAME_COLOUR
    width, own = _widths(body, before.garment)
    new_width, new_own = _widths(np.where(stayed, body, new_body), after.garment)
    trunk = before.person & ~before.arm & (before.level > 0.1) & (before.level < 2)
    rows = (trunk.sum(axis=1) > width / 3) & (new_width > 1) & fit.shown.any(axis=1)
    if not rows.any():
        return 0.0
    ratios, plain = np.log(new_width / width), rows & own & new_own
    changes = [_CLOTHED * np.median(ratios[rows])]
    if plain.any():
        changes.append(np.median(ratios[plain]) * plain.sum() / (plain.sum() + 0.1 * rows.sum()))
    return float(max(changes, key=abs))


def _stretched(case: AlignedCase) -> float:
    """Return the same for a stretch of the whole picture, which alignment has undone."""
    if case.drift is None or not same_aspect(case.native_size, case.scene.size):
        return 0.0
    across, down = np.linalg.norm(case.drift[:2, :2], axis=0)
    return float(np.log(across / down))


def _widths(body: Mask, garment: Mask) -> tuple[Floats, Mask]:
    """Return the body's span in each row, and whether the garment sets neither end of it."""
    body = erode(body, 2)
    left, right = body.argmax(axis=1), body.shape[1] - 1 - body[:, ::-1].argmax(axis=1)
    rows, seen = np.arange(len(body)), body.any(axis=1)
    own = seen & ~garment[rows, left] & ~garment[rows, right]
    return np.where(seen, right - left + 1.0, 1), own


def _recoloured(fit: Fitting) -> tuple[float, Mask]:
    had = erode(fit.before.of(Kind.OTHER_CLOTHES, Kind.SHOES), 2) & fit.shown
    both = had & fit.after.of(Kind.OTHER_CLOTHES, Kind.SHOES)
    changed = both & (lengths(blur(fit.after.lab - fit.before.lab, 3)) > 14)
    return float(changed.sum() / (had.sum() + 0.05 * fit.before.person.sum() + 1)), changed
