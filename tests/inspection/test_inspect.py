import json

import numpy as np
import pytest

import editgauge
from tests.fakes import material_suite, picture, save


@pytest.fixture
def inspect(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(output, *more, source="source/000.png", protocol="material"):
        return cli("inspect", output, "--source", source, "--protocol", protocol, *more)

    return run


@pytest.mark.weights
def test_the_packaged_files_give_a_verdict_and_a_picture_of_the_fault(cli, inspect):
    assert cli("demo", "--copy", "rooms").status == 0
    task = "--mask", "rooms/mask/room00.png", "--label", "wood"
    good = inspect("rooms/outputs/re-rendered/room00.jpg", *task, source="rooms/source/room00.jpg")
    assert (good.status, good.out[:8]) == (0, "Accepted")
    plain = editgauge.read_image("inspection.png")
    bad = inspect("rooms/outputs/leaked/room00.jpg", *task, source="rooms/source/room00.jpg")
    assert bad.status == 1
    assert "another surface was changed" in bad.out.splitlines()[1]
    marks = editgauge.read_image("inspection.png")[60:, plain.shape[1] :]
    line = (marks == (230, 0, 126)).all(axis=-1)
    assert line.any(axis=0).mean() > 0.1
    assert line.mean() < 0.03


def test_json_holds_what_a_scorer_gives_and_draws_nothing_unasked(inspect, tmp_path, backbone):
    material_suite(tmp_path)
    done = inspect("source/000.png", "--mask", "mask/000.png", "--label", "wood", "--json")
    task = {"source": "source/000.png", "mask": "mask/000.png", "label": "wood"}
    result, found = editgauge.Scorer("material")("source/000.png", **task), json.loads(done.out)
    assert (done.status, found["accepted"]) == (1, False)
    assert (found["scores"], found["reasons"]) == (result.scores, list(result.reasons))
    assert not (tmp_path / "inspection.png").exists()


def test_it_cannot_tell_without_a_region_or_without_a_verdict(inspect, tmp_path, backbone):
    material_suite(tmp_path)
    no_verdict = inspect("outputs/a/000.png", "--mask", "mask/000.png", protocol="pixels")
    assert (no_verdict.status, no_verdict.out[:11]) == (3, "Cannot tell")
    no_region = inspect("outputs/a/000.png", "--instruction", "Make it nicer.")
    assert (no_region.status, no_region.out[:11]) == (3, "Cannot tell")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["gone.png"], "gone.png"),
        (["outputs/a/000.png", "--picture", "x.pdf"], "must end in"),
        (["outputs/a/000.png", "--picture", "mine.png"], "is another file"),
    ],
)
def test_bad_input_exits_2_and_replaces_nothing(inspect, tmp_path, arguments, words):
    material_suite(tmp_path)
    save(tmp_path / "mine.png", picture(0))
    done = inspect(*arguments, "--mask", "mask/000.png", protocol="pixels")
    assert (done.status, words in done.err) == (2, True)
    assert np.array_equal(editgauge.read_image(tmp_path / "mine.png"), picture(0))


@pytest.mark.parametrize(
    ("arguments", "field"), [(["gone.png"], "gone.png"), (["a.png", "--lable", "oak"], None)]
)
def test_under_json_an_error_is_json(inspect, tmp_path, arguments, field):
    material_suite(tmp_path, tasks=1)
    done = inspect(*arguments, "--json", protocol="pixels")
    [problem] = json.loads(done.out)["problems"]
    assert (done.status, problem["field"]) == (2, field)
    assert problem["message"] in done.err
