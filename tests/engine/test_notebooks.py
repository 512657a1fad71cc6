"""Tables in, and results out, as a notebook or a tracker wants them."""

import json
import pickle

import pandas as pd
import pytest

import editgauge
from editgauge import InputError
from editgauge.core.record import nan_to_none
from tests.fakes import material_suite, read_manifest, write_manifest

pytestmark = pytest.mark.slow


@pytest.fixture
def systems(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return material_suite(tmp_path, tasks=6)


@pytest.fixture
def run(systems):
    return editgauge.score("tasks.csv", systems, protocol="pixels", out="run")


def test_a_dataframe_is_scored_like_its_file(run, systems):
    tasks = pd.read_csv("tasks.csv", dtype=str)
    found = editgauge.score(tasks, systems, protocol="pixels")
    assert found.scores.equals(run.scores)
    assert found.slices.equals(run.slices)


def test_a_dataframes_problems_are_records_that_name_the_task(systems):
    tasks = pd.read_csv("tasks.csv", dtype=str)
    tasks.loc[2, "source"] = "absent.png"
    with pytest.raises(InputError) as caught:
        editgauge.score(tasks, systems, protocol="pixels")
    [problem] = pickle.loads(pickle.dumps(caught.value)).problems
    assert problem.task == "002"
    assert "absent.png" in problem.text
    assert str(caught.value) == f"{problem.place}: {problem.text}"


def test_the_leaderboard_and_the_flat_means_are_the_summarys(run):
    board, flat = run.leaderboard(), run.flat()
    summary = json.loads(editgauge.render(run, "json"))
    assert list(board.index) == [system["name"] for system in summary["systems"]]
    for system in summary["systems"]:
        name, estimate = system["name"], system["scores"]["ssim_outside"]
        assert board.loc[name, "ssim_outside"] == flat[f"{name}/ssim_outside"] == estimate["mean"]
        assert nan_to_none(board.loc[name, "ssim_outside_low"]) == estimate["low"]
    rows = run.scores.query("system == 'a'").set_index("task")
    halls = rows.loc[run.slices["room"] == "hall", "psnr_outside"]
    assert flat["a/psnr_outside/room=hall"] == pytest.approx(halls.mean())
    assert dict(flat)["a/psnr_outside_by_room/hall"] == pytest.approx(halls.mean())
    assert json.loads(json.dumps(flat, allow_nan=False)) == flat


def test_results_have_short_reprs_and_html_ones(run, systems):
    comparison = editgauge.compare(run, "a", "b")
    for result in (
        run,
        run.info,
        comparison,
        editgauge.check("tasks.csv", systems, protocol="pixels"),
    ):
        assert len(repr(result)) < 1000
    assert "<table" in run._repr_html_()
    assert "<table" in comparison._repr_html_()


def test_a_systems_name_stays_text_in_a_notebook(systems):
    run = editgauge.score("tasks.csv", {"<b>&": systems[0]}, protocol="pixels")
    assert "<b>" not in run._repr_html_()


@pytest.mark.parametrize("format", ["html", "md", "csv", "latex", "json"])
def test_a_folder_and_a_comparison_can_be_rendered(run, format):
    assert editgauge.render("run", format) == editgauge.render(editgauge.load_run("run"), format)
    assert "outside" in editgauge.render(editgauge.compare(run, "a", "b"), format)


def test_an_error_names_an_argument_in_python_and_a_flag_in_a_shell(systems, cli):
    with pytest.raises(InputError, match=r"^batch_size: "):
        editgauge.score("tasks.csv", systems, batch_size=0)
    refused = cli("score", "tasks.csv", *systems, "--out", "run", "--batch-size", 0)
    assert refused.err.startswith("Error: --batch-size: ")


def test_mlflow_takes_every_mean_whatever_the_names(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "mlruns").as_uri())
    import mlflow

    tags = ["a=b", "a+b", "a_b", "..", "", "Küche & Bad/WC", "x" * 300, "x" * 301]
    folders = material_suite(tmp_path, tasks=len(tags))
    rows = zip(read_manifest(tmp_path / "tasks.csv"), tags, strict=True)
    write_manifest(tmp_path / "tasks.csv", [row | {"room": tag} for row, tag in rows])
    systems = dict(zip(("v1+lora", "step 100"), folders, strict=True))
    flat = editgauge.score(tmp_path, systems, protocol="pixels", anchors=False).flat()
    with mlflow.start_run() as logged:
        mlflow.log_metrics(flat)
    assert mlflow.get_run(logged.info.run_id).data.metrics == flat
    assert sum("psnr_outside_by_room" in key for key in flat) == 2 * len(tags)
    assert flat["v1+lora/psnr_outside/room=a=b"] > 0
