"""The try-on protocol on real outputs, with the real networks."""

import pytest

import editgauge
from benchmarks.tryon_retrieval import first_place_rate, score_all_pairs
from tests.fakes import write_manifest

pytestmark = pytest.mark.weights


def test_real_runs_beat_both_anchors(shared_data, tmp_path):
    folder = shared_data / "tryon-catvton-runs"
    outputs = [folder / "outputs" / run for run in ("maskfree_790e12a", "trained384_0804b3d")]
    editgauge.freeze_suite(folder / "tasks.csv", sample=5, out=tmp_path)
    scores = editgauge.score(tmp_path, outputs, protocol="tryon").scores
    gated = scores.groupby("system")["gated"].mean()
    assert gated["identity"] == 0
    assert gated.drop(["identity", "paste"]).min() > gated["paste"]


def test_the_right_garment_is_ranked_first(shared_data):
    assert first_place_rate(score_all_pairs(shared_data / "tryon-idm-vton-wild/index.csv")) >= 0.9


def test_a_label_of_another_type_closes_the_gate(shared_data, tmp_path):
    folder = shared_data / "tryon-idm-vton-wild" / "1"
    labels = ["t-shirt", "upper body", "skirt", "kimono"]
    files = {"source": folder / "h/3.jpeg", "reference": folder / "c3/c3.jpeg"}
    write_manifest(tmp_path / "tasks.csv", [{"id": x, "label": x, **files} for x in labels])
    (tmp_path / "out").mkdir()
    for label in labels:
        (tmp_path / "out" / f"{label}.jpg").symlink_to(folder / "c3/3.jpeg")
    scores = editgauge.score(tmp_path, tmp_path / "out", protocol="tryon").scores
    gate = scores.query("system == 'out'").set_index("task")["gate"]
    assert gate[labels].tolist() == [1, 1, 0, 0]
