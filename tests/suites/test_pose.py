import numpy as np
import pytest

from editgauge.core.errors import InputError
from editgauge.suites.pose import Pose, read_pose
from editgauge.suites.posture import posture
from tests.layouts import HEIGHT, STANDING, WIDTH, dresscode_pose, openpose, points, write

BODY = np.array(points())
COCO_ORDER = [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10]
BODY_25 = np.vstack([BODY[:8], [0, 0, 0], BODY[8:], np.zeros((6, 3))])


def read(tmp_path, content):
    return read_pose(write(tmp_path / "p.json", content), (HEIGHT, WIDTH), (2 * HEIGHT, 2 * WIDTH))


@pytest.mark.parametrize(
    "content",
    [
        openpose(),
        dresscode_pose(),
        {"people": [{"pose_keypoints_2d": BODY_25.ravel().tolist()}]},
        [{"keypoints": BODY[COCO_ORDER].ravel().tolist()}],
        {"people": [{"pose_keypoints": (BODY / [WIDTH, HEIGHT, 1]).ravel().tolist()}]},
        {"people": [{"keypoints": (BODY / [3, 3, 1]).tolist()}, *openpose()["people"]]},
    ],
    ids=["openpose-18", "dresscode", "openpose-25", "coco", "shares", "bystander"],
)
def test_every_format_gives_the_same_joints(tmp_path, content):
    joints = read(tmp_path, content).joints
    assert joints == {name: pytest.approx((2 * x, 2 * y)) for name, (x, y) in STANDING.items()}


def test_only_confident_hand_points_are_kept(tmp_path):
    content = openpose()
    content["people"][0] |= {
        "hand_left_keypoints_2d": [5, 6, 0.9, 7, 8, 0.01],
        "hand_right_keypoints_2d": [],
    }
    assert {s: p.tolist() for s, p in read(tmp_path, content).hands.items()} == {"left": [[10, 12]]}


@pytest.mark.parametrize("content", [{"people": []}, [], {"keypoints": [0] * 54}])
def test_a_file_may_list_nobody(tmp_path, content):
    assert read(tmp_path, content) is None


@pytest.mark.parametrize(
    "content", ["{", "", "3", {"a": 1}, {"keypoints": [1] * 9}, {"keypoints": [[1], [1, "x"]]}]
)
def test_a_malformed_file_is_refused(tmp_path, content):
    with pytest.raises(InputError, match="is not a pose file"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("moved", "expected"),
    [
        ({}, "standing"),
        ({"left_wrist": (56, 66)}, "standing"),
        ({"left_wrist": (38, 50)}, "crossed limbs"),
        ({"left_ankle": (38, 120)}, "crossed limbs"),
        ({"left_knee": (80, 76), "right_knee": (70, 78)}, "seated"),
        ({"left_elbow": (70, 10)}, "extreme"),
        ({"neck": (10, 40)}, "extreme"),
    ],
)
def test_postures(moved, expected):
    assert posture(Pose(STANDING | moved)) == expected
