"""Roughly where a pose puts the hands."""

import cv2
import numpy as np

from editgauge.core.types import Mask
from editgauge.suites.pose import SIDES, Pose

# As shares of the forearm's length.
_PALM_BEYOND_WRIST = 0.4
_HAND_RADIUS = 0.42
_FINGER_WIDTH = 0.2
_MIN_HAND_POINTS = 8


def hand_zone(pose: Pose, height: int, width: int, *, sides: tuple[str, ...] = SIDES) -> Mask:
    """Return the hull of each hand's points or, with few of them, a disc beyond its wrist."""
    zone = np.zeros((height, width), np.uint8)
    for side in sides:
        wrist, points = pose.joints.get(f"{side}_wrist"), pose.hands.get(side)
        forearm = np.subtract(wrist, pose.joints.get(f"{side}_elbow", wrist)) if wrist else (0, 0)
        # A forearm that points at the camera is short, but its hand is no smaller.
        length = min(max(float(np.hypot(*forearm)), 0.12 * height), height)
        if points is not None and len(points) >= _MIN_HAND_POINTS:
            hull = cv2.convexHull(_pixels(points, zone))
            cv2.fillConvexPoly(zone, hull, (1,))
            cv2.polylines(zone, [hull], True, (1,), max(1, round(_FINGER_WIDTH * length)))
        elif wrist:
            x, y = _pixels(np.add(wrist, np.multiply(_PALM_BEYOND_WRIST, forearm)), zone)
            cv2.circle(zone, (int(x), int(y)), round(_HAND_RADIUS * length), (1,), cv2.FILLED)
    return zone > 0


def _pixels(
    points: np.typing.ArrayLike, frame: np.typing.NDArray[np.uint8]
) -> np.typing.NDArray[np.int32]:
    """Round to what OpenCV can draw, however far outside the frame a point lies."""
    reach = 2 * max(frame.shape)
    return np.asarray(np.rint(np.clip(np.asarray(points), -reach, reach)), np.int32)
