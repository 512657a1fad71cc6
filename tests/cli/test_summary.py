"""What `score` prints."""

from itertools import count

import pytest

from editgauge.core import progress
from tests.fakes import material_suite


def test_a_run_fits_one_screen_and_full_has_the_rest(cli, tmp_path, backbone):
    command = "score", tmp_path, *material_suite(tmp_path), "--out", tmp_path / "run"
    brief, full = cli(*command), cli(*command, "--full")
    assert len(brief.out.splitlines()) <= 30 < len(full.out.splitlines())
    assert all(words in brief.out for words in ("Leaderboard", "usable", "weakest slices"))
    assert f"Next: editgauge compare {tmp_path / 'run'} a b" in brief.err


@pytest.mark.parametrize(("tasks", "suggested"), [(39, False), (40, True)])
def test_discover_is_suggested_only_where_it_can_search(cli, tmp_path, tasks, suggested):
    (outputs,) = material_suite(tmp_path, tasks, systems=["a"])
    done = cli("score", tmp_path, outputs, "--protocol", "pixels", "--out", tmp_path / "run")
    assert done.status == 0
    assert ("Next: editgauge discover" in done.err) is suggested


def test_a_run_in_which_nothing_could_be_scored_fails_with_the_cause(cli, tmp_path):
    a, _ = material_suite(tmp_path)
    for file in a.iterdir():
        file.write_bytes(b"")
    done = cli("score", tmp_path, a, "--protocol", "pixels", "--out", tmp_path / "run")
    assert done.status == 2
    assert "no output could be given" in done.err
    assert "The commonest cause" in done.err


def test_long_work_shows_progress_in_a_log(capsys, monkeypatch):
    monkeypatch.setattr(progress, "monotonic", count(step=4).__next__)
    assert list(progress.progress_bar(range(7), "Scoring", 7, show=True)) == list(range(7))
    assert capsys.readouterr().err.splitlines() == [
        "Scoring: 3 of 7",
        "Scoring: 6 of 7, about 1 min left",
    ]
