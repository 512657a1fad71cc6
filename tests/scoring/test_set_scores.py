import shutil

import numpy as np
import pandas as pd
import pytest

import editgauge
from editgauge.images.resize import resize_image
from editgauge.stats import frechet_distance
from editgauge.stats.sets import RealSet
from tests.fakes import picture, read_manifest, save, write_manifest

PROTOCOL = """
name = "sets"
version = 1
primary = ["ssim_outside"]
anchors = []
[metrics.pixels_outside]
[metrics.frechet_dinov2]
"""


@pytest.fixture
def score(tmp_path, backbone):
    """Eight tasks without truths, in two kinds, and the systems a and b."""
    rows = []
    for n in range(8):
        for folder, offset in (("source", 0), ("a", 100), ("b", 200)):
            save(tmp_path / folder / f"{n}.png", picture(n + offset))
        rows.append({"id": n, "source": f"source/{n}.png", "kind": "xy"[n // 4]})
    write_manifest(tmp_path / "tasks.csv", rows)
    (tmp_path / "p.toml").write_text(PROTOCOL)

    def run(*systems, **options):
        folders = [tmp_path / name for name in systems]
        return editgauge.score(tmp_path, folders, protocol=tmp_path / "p.toml", **options)

    return run


def change(folder, column, values):
    rows = zip(read_manifest(folder / "tasks.csv"), values, strict=True)
    write_manifest(folder / "tasks.csv", [row | {column: value} for row, value in rows])


def distance(run, system="a", tag=""):
    table = run.set_scores.set_index(["system", "metric", "slice"])
    return table.loc[system, "fd_dinov2", tag]


def expected(backbone, outputs, real):
    sides = ([resize_image(picture(n), 224, 224) for n in side] for side in (outputs, real))
    return frechet_distance(*map(backbone.embedding, sides))


def test_the_real_set_is_the_truths_or_else_the_sources(tmp_path, score, backbone):
    run = score("a")
    found = distance(run, tag="y")
    assert found["n"] == 4
    assert found["floor"] > 0
    assert found["value"] == pytest.approx(expected(backbone, range(104, 108), range(4, 8)), 1e-4)
    report = editgauge.render(run, "md")
    assert "against the sources, on dinov2 features" in report
    assert "fd_dinov2 (kid_dinov2) by kind" in report

    change(tmp_path, "truth", [f"a/{n}.png" for n in range(8)])
    run = score("a")
    assert distance(run)["value"] == pytest.approx(0, abs=1e-9)
    assert "against the truths" in editgauge.render(run, "md")


def test_seeds_are_averaged_and_do_not_raise_n(tmp_path, score):
    for seed, name in enumerate("ab"):
        shutil.copytree(tmp_path / name, tmp_path / "both" / f"seed-{seed}")
    run = score("a", "b", "both")
    assert distance(run, "both")["n"] == 8
    mean = np.mean([distance(run, name)["value"] for name in "ab"])
    assert distance(run, "both")["value"] == pytest.approx(mean)


def test_a_repeated_source_counts_once(tmp_path, score):
    change(tmp_path, "source", [f"source/{min(n, 4)}.png" for n in range(8)])
    run = score("a")
    assert [distance(run, tag=tag)["n"] for tag in ("", "x", "y")] == [5, 4, 1]
    assert np.isnan(distance(run, tag="y")["value"])
    assert "1 of 2 slices" in editgauge.render(run, "md")


def test_a_missing_output_brings_its_own_n_and_floor(tmp_path, score):
    (tmp_path / "b/0.png").unlink()
    report = editgauge.render(score("a", "b"), "md")
    assert "| real vs real | 8 |" in report
    assert "| real vs real | 7 |" in report
    assert "n=3, floor" in report


def test_a_repeat_in_any_order_compares_nothing_again(tmp_path, score, monkeypatch):
    first = score("a", "b")
    write_manifest(tmp_path / "tasks.csv", read_manifest(tmp_path / "tasks.csv")[::-1])
    monkeypatch.delattr(RealSet, "compare")
    pd.testing.assert_frame_equal(score("b", "a").set_scores, first.set_scores, check_exact=True)


def test_a_kept_system_keeps_only_the_slices_that_did_not_change(tmp_path, score):
    out = tmp_path / "run"
    before = distance(score("a", out=out), tag="x")["value"]
    change(tmp_path, "kind", "rrrryyzz")
    score("b", out=out)
    run = editgauge.load_run(out)
    assert set(run.set_scores.query("system == 'a'")["slice"]) == {"", "r"}
    assert distance(run, tag="r")["value"] == before
    assert "a: lacks set scores for new slices of kind" in editgauge.render(run, "md")
    assert "lacks set scores" not in editgauge.render(score("a", out=out), "md")
