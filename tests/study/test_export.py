import json

import pandas as pd
import pytest

import editgauge
from tests.study.studies import cast_votes, make_study


def test_an_export_gives_the_same_results_and_names_no_rater(tmp_path, cli):
    study = make_study(tmp_path)
    votes = cast_votes(study)
    out = tmp_path / "export"
    assert cli("study", "export", study.path, "--out", out, "--pictures").status == 0

    original, again = (editgauge.analyze_study(path) for path in (study.path, out / "votes.csv"))
    stored = json.loads((out / "results.json").read_text())
    for system, strength in original.strengths.items():
        assert again.strengths[system].estimate == pytest.approx(strength.estimate)
        assert stored["strengths"][system]["estimate"] == pytest.approx(strength.estimate)

    answers, history = (pd.read_csv(out / name) for name in ("answers.csv", "history.csv"))
    assert len(answers) == len(votes.table)
    assert set(answers["rater"]) == set(history["rater"]) == set(stored["raters"])
    assert not set(answers["rater"]) & set(votes.table["rater"])
    assert "time" not in history
    materials = json.loads((out / "materials.json").read_text())
    assert "seed" not in materials
    digest = materials["tasks"]["000"]["outputs"]["alpha"]
    assert (out / f"pictures/{digest}.jpg").read_bytes() == study.output_picture("000", "alpha")

    assert "Give the table" in cli("study", "analyze", out).err
    assert "not an empty folder" in cli("study", "export", study.path, "--out", out).err
