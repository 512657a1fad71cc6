"""Likeness: is it still the same person, in the rest of their own clothes?"""

import cv2
import numpy as np

from editgauge.core.types import Floats, Mask
from editgauge.images.regions import dilate, erode
from editgauge.images.resize import mask_coverage
from editgauge.metrics.alignment.aligned import AlignedCase, aligned
from editgauge.metrics.base import Case, Features, Reading
from editgauge.metrics.material.surface_head import LAST_LAYER
from editgauge.metrics.measures import amounts
from editgauge.metrics.person.fitting import Fitting, FittingMetric, fitting
from editgauge.metrics.person.parse import Kind

_ENOUGH = 150  # Pixels of the view, to say anything of a part.
_CLOTHED = 0.4  # What a change of width counts where a looser or tighter garment may be its cause.
_TONE_WEIGHTS = (0.6, 1, 1)
_SAME_COLOUR = 5  # In CIELAB.
_PRIOR_PATCHES = 3  # A chin at the frame's edge counts for less than a whole face.
_CHANGED_COLOUR = 14
_HEM_MARGIN = 12  # Pixels of the view, within which a new garment may rightly bare or cover more.


class Likeness(FittingMetric):
    """Sets the face, the skin, the build and the other clothes against the source's.

    A person is never set against a norm, and a part that the source does not show costs nothing.
    General features tell a redrawn or a spoilt face, and are no test of identity.
    """

    version = 2
    columns = amounts(
        face_change="The distance of the face's DINOv2 patches from the output's",
        skin_change="The CIELAB distance of the skin's median colour",
        build_change="The log of the ratio of the body's widths",
        clothes_recoloured="The share of the other clothes that changed colour",
    )

    def measure(self, case: Case, features: Features) -> Reading:
        fit, distances = fitting(case, features), _unmatched(features)
        before, garments = fit.before, fit.before.garment | fit.after.garment
        face = before.of(Kind.FACE) & fit.shown
        weights = mask_coverage(face, *distances.shape) ** 2
        clothes = before.of(Kind.OTHER_CLOTHES, Kind.SHOES, Kind.BAG) & fit.shown
        clothes &= ~dilate(garments, _HEM_MARGIN)
        recoloured = clothes & (fit.change > _CHANGED_COLOUR)
        share = recoloured.sum() / (clothes.sum() + 0.05 * before.person.sum() + 1)
        widened = _widened(fit) + _stretched(aligned(case))
        redrawn = face * 2 * cv2.resize(distances, face.shape[::-1])
        reshaped = fit.after.person * 3 * abs(widened)
        return fit.measured(
            "likeness",
            np.max([redrawn, reshaped, recoloured], axis=0).clip(0, 1),
            face_change=(
                float((weights * distances).sum() / (weights.sum() + _PRIOR_PATCHES)),
                "the face has changed",
            ),
            skin_change=(_tone_change(fit), "the skin's tone has changed"),
            build_change=(
                abs(widened),
                f"the body is {'wider' if widened > 0 else 'slimmer'} than it was",
            ),
            clothes_recoloured=(float(share), "other clothes have changed"),
        )


def _unmatched(features: Features) -> Floats:
    """Return each source patch's cosine distance from the output's nearest, so a head may move."""
    before, after = (features[role][LAST_LAYER].astype(np.float32) for role in ("before", "after"))
    cosines = before @ after.reshape(-1, after.shape[-1]).T / after.shape[-1]
    return np.asarray(1 - cosines.max(axis=-1))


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
    if case.drift is None:
        return 0.0
    across, down = np.linalg.norm(case.drift[:2, :2], axis=0)
    rows, columns = np.divide(case.native_size, case.scene.size)
    return float(np.log(across * columns / (down * rows)))


def _widths(body: Mask, garment: Mask) -> tuple[Floats, Mask]:
    """Return the body's span in each row, and whether the garment sets neither end of it."""
    body = erode(body, 2)
    left, right = body.argmax(axis=1), body.shape[1] - 1 - body[:, ::-1].argmax(axis=1)
    rows, seen = np.arange(len(body)), body.any(axis=1)
    own = seen & ~garment[rows, left] & ~garment[rows, right]
    return np.where(seen, right - left + 1.0, 1), own
