import numpy as np
import pytest

from editgauge.images.colour import to_linear
from editgauge.metrics.grading import share_in_words
from editgauge.metrics.material.colour import compare_colours
from editgauge.metrics.material.labels import describe
from editgauge.metrics.region import outlines
from editgauge.metrics.region.words import read_request


@pytest.mark.parametrize(
    ("instruction", "surface", "side", "wanted"),
    [
        ("Change the floor to wood.", "floor", "", "wood"),
        ("change the wood floor to tiled floor", "floor", "", "tiled floor"),
        ("let the cabinets be made of dark wood", "cabinet", "", "dark wood"),
        ("Paint the left wall sage green.", "wall", "left", "sage green"),
        ("Paint the walls navy and keep the floor as it is", "wall", "", "navy"),
        ("Replace the wall behind the sofa with brick", "wall", "", "brick"),
        ("replace the floor next to the couch with tile", "floor", "", "tile"),
        ("Put light oak herringbone on the floor", "floor", "", "light oak herringbone"),
        ("Change the wall cabinets to walnut", "cabinet", "", "walnut"),
        ("Reupholster the ottoman in green velvet", "ottoman", "", "green velvet"),
        ("Change the floor", "floor", "", ""),
        ("Make it nicer", "", "", ""),
    ],
)
def test_an_instruction_is_taken_apart(instruction, surface, side, wanted):
    found = read_request(instruction)
    assert (found.surface, found.side, found.wanted) == (surface, side, wanted)


@pytest.mark.parametrize(
    ("label", "parts"),
    [
        ("light oak herringbone", (("wood",), (), "light", "herringbone")),
        ("Carrara marble", (("marble",), ("white",), "", "")),
        ("sage green paint", (("paint",), ("sage",), "", "")),
        ("black and white marble tiles", (("marble", "tile"), ("black", "white"), "", "")),
        ("white marble with gold veins", (("marble",), ("white",), "", "")),
        ("cork", ((), (), "", "")),
    ],
)
def test_a_label_is_taken_apart(label, parts):
    found = describe(label)
    assert (found.labels, found.colours, found.tone, found.pattern) == parts


def test_a_colour_is_allowed_its_light_and_no_more():
    oak, green = to_linear(np.array([[[176, 130, 82], [70, 160, 70]]], np.uint8))[0]
    warm = np.array([0.6, 0.5, 0.38])
    assert compare_colours(oak * warm, oak, warm).size < 0.1
    assert compare_colours(oak * warm * 1.6, oak, warm).size < 0.5
    for seen, name in (green * warm, "green"), (oak * warm / 15, "far too dark"):
        mismatch = compare_colours(seen, oak, warm)
        assert (mismatch.size > 1, str(mismatch)) == (True, name)


def test_walls_are_told_apart_by_where_they_face():
    bearings = np.radians(np.repeat([110, 20, -70], [30, 50, 20])) * np.ones((40, 1))
    normals = np.dstack([np.sin(bearings), 0 * bearings, -np.cos(bearings)]).astype(np.float32)
    walls = outlines.walls(np.ones((40, 100), bool), normals)
    for side, column in ("left", 10), ("back", 55), ("", 55), ("right", 95):
        chosen = outlines.on_side(walls, side)
        assert chosen[:, [10, 55, 95]].all(axis=0).tolist() == [c == column for c in (10, 55, 95)]


def test_a_share_is_said_as_people_say_it():
    said = [share_in_words(share) for share in (0.04, 0.35, 0.52, 0.9, 1)]
    assert said == ["about 4%", "about a third", "about half", "nearly all", "all"]
