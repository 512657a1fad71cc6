import json

import pytest
from scipy.stats import kendalltau

import editgauge
from editgauge.sensitivity.tables import sensitivity_report
from tests.fakes import material_suite, write_manifest
from tests.synthetic_runs import make_run

pytestmark = pytest.mark.slow


@pytest.fixture
def outputs(tmp_path):
    return material_suite(tmp_path, tasks=10, systems="abcd")


def means(run, column, tasks=None):
    rows = run.scores[run.scores["system"].isin(list("abcd"))]
    return rows[rows["task"].isin(tasks or rows["task"])].groupby("system")[column].mean()


def test_each_variation_equals_a_run_made_that_way(outputs, tmp_path, backbone, cli):
    (outputs[0] / "000.png").unlink()
    protocol = 'extends = "material"\n[metrics.material]\nthreshold = 1e-9\n'
    (tmp_path / "own.toml").write_text(protocol)
    (tmp_path / "wide.toml").write_text(f"{protocol}[metrics.preservation]\nband = 12")
    run = editgauge.score(tmp_path, outputs, protocol=tmp_path / "own.toml", out=tmp_path / "run")
    wide = editgauge.score(tmp_path, outputs, protocol=tmp_path / "wide.toml")
    accepted = ["000", "001", "002"]
    verdicts = [
        {"task": task, "verdict": "accepted" if task in accepted else "rejected"}
        for task in run.slices.index
    ]
    write_manifest(tmp_path / "audit.csv", verdicts)
    parts = run.scores[["family", "preservation", "structure", "harmony"]]
    run.scores["by_family"] = (parts.mean(axis="columns") * run.scores["gate"]).fillna(0)
    expected = {
        "overall, without the gate": means(run, "overall"),
        "family-only correctness": means(run, "by_family"),
        "a band of 12 pixels": means(wide, "gated"),
        "audited tasks alone": means(run, "gated", accepted),
    }
    assert not means(wide, "gated").equals(means(run, "gated"))
    found = json.loads(
        cli("sensitivity", run.path, "--audit", tmp_path, "--band", 12, "--json").out
    )
    for name, values in expected.items():
        ranking = found["rankings"][name]
        assert ranking["means"] == pytest.approx(values.to_dict())
        assert ranking["tau"] == pytest.approx(kendalltau(means(run, "gated"), values).statistic)
        assert ranking["low"] <= ranking["tau"] <= ranking["high"]


def test_what_cannot_be_tried_is_said(outputs, tmp_path, cli):
    run = editgauge.score(tmp_path, outputs, protocol="pixels", out=tmp_path / "run")
    (tmp_path / "source/000.png").unlink()
    said = " ".join(cli("sensitivity", run.path).out.split())
    assert "No variation could be tried" in said
    assert "moved or changed" in said
    write_manifest(tmp_path / "audit.csv", [{"task": "x", "verdict": "accepted"}])
    assert "has no verdict on 000" in cli("sensitivity", run.path, "--audit", tmp_path).err


@pytest.mark.parametrize(
    ("second", "verdict", "sentence"),
    [
        (0.5, "rejected", "No variation could be tried"),
        (0.5, "accepted", "a leads under every variation"),
        (0.8, "accepted", "a is level with b"),
    ],
)
def test_neither_a_tie_nor_an_empty_variation_passes_for_a_result(
    tmp_path, second, verdict, sentence
):
    run = make_run({"a": {"ssim": [0.8]}, "b": {"ssim": [second]}})
    write_manifest(tmp_path / "audit.csv", [{"task": "0", "verdict": verdict}])
    found = editgauge.rank_sensitivity(run, audit=tmp_path, bands=())
    assert sentence in sensitivity_report(found).verdict
