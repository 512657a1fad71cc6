"""Finding a person's visible hands from their keypoints."""

import cv2
import numpy as np

from editgauge.core.types import Floats, Mask
from editgauge.images.regions import dilate, large_parts
from editgauge.metrics.tryon.skin import skin_like
from editgauge.suites.pose import SIDES, Pose

_MIN_HAND_POINTS = 5
# In forearm lengths past the wrist. The start leaves room for a long cuff.
_HAND_SPAN = (0.2, 0.45)
_HAND_RADIUS = 0.17
# Of the frame's mean side.
_FOREARM = (0.1, 0.35)
_USUAL_FOREARM = 0.2
_MIN_SKIN = 0.15
_SAME_SKIN = 9.0  # CIELAB units of chroma.


def visible_hands(pose: Pose, lab: Floats) -> list[Mask]:
    """Return the skin of each hand in a CIELAB image. One in a pocket or a glove is left out."""
    hands = []
    skin = skin_like(lab)
    for side in SIDES:
        area = _hand_area(pose, side, skin.shape)
        if area is None or (area & skin).sum() <= _MIN_SKIN * area.sum():
            continue
        # A tan skirt behind the hand has skin's hue too, but seldom this person's chroma.
        tone = np.median(lab[area & skin, 1:], axis=0)
        alike = np.linalg.norm(lab[..., 1:] - tone, axis=-1) < _SAME_SKIN
        hands.append(large_parts(area & skin & alike))
    return hands


def _hand_area(pose: Pose, side: str, shape: tuple[int, ...]) -> Mask | None:
    """Return the hull of the hand's points or, without them, a stretch past the wrist."""
    unit = float(np.prod(shape)) ** 0.5
    points = pose.hands.get(side)
    if points is not None and len(points) >= _MIN_HAND_POINTS:
        return _around(points, 0.1 * float(np.ptp(points, axis=0).max()), shape)
    if (wrist := pose.joints.get(f"{side}_wrist")) is None:
        return None
    forearm = np.subtract(wrist, pose.joints.get(f"{side}_elbow", wrist))
    seen = float(np.linalg.norm(forearm))
    # A forearm that points at the camera looks short, and its hand does not.
    length = unit * float(np.clip(seen / unit, *_FOREARM) if seen else _USUAL_FOREARM)
    stretch = wrist + np.outer(_HAND_SPAN, forearm * length / max(seen, 1e-9))
    return _around(stretch, _HAND_RADIUS * length, shape)


def _around(points: Floats, radius: float, shape: tuple[int, ...]) -> Mask:
    corners = np.rint(np.clip(points, -max(shape), 2 * max(shape))).astype(np.int32)
    hull = cv2.fillConvexPoly(np.zeros(shape, np.uint8), cv2.convexHull(corners), (1,))
    return dilate(np.asarray(hull > 0), radius)
