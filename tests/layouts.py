"""Small VITON-HD and DressCode folders of one drawn figure."""

import json

import numpy as np

from tests.fakes import picture, save

HEIGHT, WIDTH = 128, 96

# OpenPose's order of 18, up to the ankles.
STANDING = {
    "nose": (48, 14),
    "neck": (48, 28),
    "right_shoulder": (36, 28),
    "right_elbow": (24, 48),
    "right_wrist": (24, 68),
    "left_shoulder": (60, 28),
    "left_elbow": (72, 48),
    "left_wrist": (72, 68),
    "right_hip": (42, 70),
    "right_knee": (42, 100),
    "right_ankle": (42, 120),
    "left_hip": (54, 70),
    "left_knee": (54, 100),
    "left_ankle": (54, 120),
}
LABELS = {
    "viton-hd": {"hair": 2, "face": 13, "top": 5, "trousers": 9, "arm": 14, "leg": 16},
    "dresscode": {"hair": 2, "face": 11, "top": 4, "trousers": 6, "arm": 14, "leg": 12},
}


def parse_map(scheme):
    label, parse = LABELS[scheme], np.zeros((HEIGHT, WIDTH), np.uint8)
    parse[2:8, 40:56], parse[8:26, 40:56] = label["hair"], label["face"]
    parse[26:70, 34:62], parse[70:100, 36:60] = label["top"], label["trousers"]
    parse[28:80, 20:28] = parse[28:80, 68:76] = label["arm"]
    parse[100:124, 38:58] = label["leg"]
    return parse


def points(**moved):
    return [[*point, 0.9] for point in (STANDING | moved).values()] + [[0, 0, 0]] * 4


def openpose(**moved):
    return {"people": [{"pose_keypoints_2d": np.ravel(points(**moved)).tolist()}]}


def dresscode_pose():
    return {"keypoints": [[4 * x, 4 * y, sure, n] for n, (x, y, sure) in enumerate(points())]}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def photo(seed):
    return picture(seed, HEIGHT, WIDTH)


def viton_hd(root, pairs=((1, 2), (2, 3), (3, 1))):
    for number in (1, 2, 3):
        name, parse = f"{number:05}_00", parse_map("viton-hd")
        parse[0, number] = 2
        save(root / f"test/image/{name}.jpg", photo(number))
        save(root / f"test/cloth/{name}.jpg", photo(10 + number))
        save(root / f"test/image-parse-v3/{name}.png", parse)
        write(root / f"test/openpose_json/{name}_keypoints.json", openpose())
    write(root / "test_pairs.txt", "".join(f"{p:05}_00.jpg {g:05}_00.jpg\n" for p, g in pairs))
    return root


def dresscode(root):
    for index, category in enumerate(("upper_body", "lower_body", "dresses")):
        folder, own, other = root / category, f"0{index}1", f"0{index}2"
        for seed, name in enumerate((f"{own}_0", f"{own}_1", f"{other}_1")):
            save(folder / f"images/{name}.jpg", photo(3 * index + seed))
        save(folder / f"label_maps/{own}_4.png", parse_map("dresscode"))
        write(folder / f"keypoints/{own}_2.json", dresscode_pose())
        write(folder / "test_pairs_paired.txt", f"{own}_0.jpg\t{own}_1.jpg")
        write(folder / "test_pairs_unpaired.txt", f"{own}_0.jpg\t{other}_1.jpg")
    return root
