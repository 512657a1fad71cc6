"""How hard a pose is to dress, from its joints alone."""

import math
from collections.abc import Mapping

from editgauge.suites.pose import SIDES, Pose

_Joints = Mapping[str, complex]
"""Points as x + iy, with y downwards."""

_MAX_LEAN = 30  # Degrees from upright.
_SEATED_THIGH = 0.4  # Its drop, as a share of the torso's length. Standing, it is 0.7 to 0.9.
_PAST_MIDLINE = 0.1  # As a share of the shoulders' width.


def posture(pose: Pose | None) -> str:
    """Return the first of these that fits, judging only by the joints that are in view.

    - `undetected`: nobody, or no neck.
    - `extreme`: the torso leans by over 30 degrees, an elbow is above the neck, or an ankle is
      above its hip.
    - `seated`: no thigh drops by more than 0.4 of the torso's length.
    - `crossed limbs`: a wrist is past the body's midline, or the ankles have changed sides.
    - `standing`: any other.
    """
    if pose is None or "neck" not in pose.joints:
        return "undetected"
    joints = {name: complex(*point) for name, point in pose.joints.items()}
    hips = [joints[name] for name in ("left_hip", "right_hip") if name in joints]
    torso = sum(hips) / len(hips) - joints["neck"] if hips else 0j
    if _is_extreme(joints, torso):
        return "extreme"
    thighs = _spans(joints, "hip", "knee")
    if thighs and max(thigh.imag for thigh in thighs) < _SEATED_THIGH * abs(torso):
        return "seated"
    return "crossed limbs" if _arms_cross(joints, torso) or _legs_cross(joints) else "standing"


def _spans(joints: _Joints, start: str, end: str) -> list[complex]:
    ends = [(f"{side}_{start}", f"{side}_{end}") for side in SIDES]
    return [joints[b] - joints[a] for a, b in ends if a in joints and b in joints]


def _is_extreme(joints: _Joints, torso: complex) -> bool:
    elbows = [joints[name] for name in ("left_elbow", "right_elbow") if name in joints]
    return (
        abs(math.degrees(math.atan2(torso.real, torso.imag))) > _MAX_LEAN
        or any(elbow.imag < joints["neck"].imag for elbow in elbows)
        or any(leg.imag < 0 for leg in _spans(joints, "hip", "ankle"))
    )


def _arms_cross(joints: _Joints, torso: complex) -> bool:
    down = torso / abs(torso) if torso else 1j

    def sideways(name: str) -> float:
        return ((joints[name] - joints["neck"]) / down).imag

    return any(
        sideways(f"{side}_wrist") / shoulder < -2 * _PAST_MIDLINE
        for side in SIDES
        if {f"{side}_wrist", f"{side}_shoulder"} <= joints.keys()
        and (shoulder := sideways(f"{side}_shoulder"))
    )


def _legs_cross(joints: _Joints) -> bool:
    if not {"left_hip", "right_hip", "left_ankle", "right_ankle"} <= joints.keys():
        return False
    hips, ankles = (joints[f"left_{part}"] - joints[f"right_{part}"] for part in ("hip", "ankle"))
    return hips.real * ankles.real < 0
