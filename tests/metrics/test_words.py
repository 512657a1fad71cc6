import numpy as np
import pytest

from editgauge.images.colour import to_linear
from editgauge.metrics.material.colour import compare_colours
from editgauge.metrics.material.labels import describe
from editgauge.metrics.measures import share_in_words
from editgauge.metrics.region import outlines
from editgauge.metrics.region.targets import targets_of
from editgauge.metrics.scene import NotMeasurable
from editgauge.suites.model import Task


def understood(instruction=None, **given):
    return "; ".join(map(str, targets_of(Task("a", "a", instruction=instruction, **given))))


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
        ("Reupholster the bench in green velvet", "bench", "", "green velvet"),
        ("Change the floor", "floor", "", ""),
        ("grey carpet", "floor", "", "grey"),
        ("Remove the carpet and add oak", "floor", "", "oak"),
    ],
)
def test_an_instruction_is_taken_apart(instruction, surface, side, wanted):
    [found] = targets_of(Task("a", "a", instruction=instruction))
    assert (found.thing, found.side, found.material) == (surface, side, wanted)


def test_each_surface_has_its_own_words():
    words = "can you make the floors dark walnut and paint the walls white"
    assert understood(words, label="wood") == "floor → dark walnut; wall → white"


@pytest.mark.parametrize(
    ("asked", "label", "judged"),
    [
        ("dark oak", "wood", "dark oak"),
        ("pink", "pink paint", "pink paint"),
        ("green", "velvet", "green velvet"),
        ("oak", "marble", "marble"),
    ],
)
def test_a_label_and_an_instruction_fill_each_other_in_and_the_label_rules(asked, label, judged):
    assert understood(f"Change the floor to {asked}.", label=label) == f"floor → {judged}"


@pytest.mark.parametrize(
    ("instruction", "cause"),
    [
        ("cambia el suelo a madera de nogal", "not in English"),
        ("Make it nicer", "instruction"),
        ("Remove the sofa.", "edit protocol"),
    ],
)
def test_what_cannot_be_read_is_refused_unless_the_caller_gave_the_parts(instruction, cause):
    with pytest.raises(NotMeasurable, match=f"{cause}.*give the surface and a label"):
        understood(instruction)
    given = {"surface": "floor and walls", "label": "oak"}
    assert understood(instruction, **given) == understood(**given) == "floor → oak; wall → oak"


@pytest.mark.parametrize(
    ("label", "parts"),
    [
        ("light oak herringbone", (("wood",), (), "light")),
        ("Carrara marble", (("marble",), ("white",), "")),
        ("sage green paint", (("paint",), ("sage",), "")),
        ("black and white marble tiles", (("marble", "tile"), ("black", "white"), "")),
        ("white marble with gold veins", (("marble",), ("white",), "")),
        ("cork", ((), (), "")),
    ],
)
def test_a_label_is_taken_apart(label, parts):
    found = describe(label)
    assert (found.labels, found.colours, found.tone) == parts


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
    for side, column in ("left", 10), ("back", 55), ("right", 95):
        chosen = walls[outlines.on_side(walls, side)]
        assert chosen[:, [10, 55, 95]].all(axis=0).tolist() == [c == column for c in (10, 55, 95)]


def test_a_share_is_said_as_people_say_it():
    said = [share_in_words(share) for share in (0.04, 0.35, 0.52, 0.9, 1)]
    assert said == ["about 4%", "about a third", "about half", "nearly all", "all"]
