import json
from collections import Counter

import pytest

import editgauge
from editgauge.suites.loading import load_suite
from tests.fakes import material_suite, read_manifest, write_manifest


@pytest.fixture
def frozen(tmp_path, cli):
    """Freeze a suite, and return a function that scores it."""
    outputs = material_suite(tmp_path)
    assert cli("freeze", tmp_path).status == 0
    return lambda: cli("score", tmp_path, *outputs, "--protocol", "pixels", "--out", tmp_path / "r")


def test_the_lock_has_every_digest_and_the_slice_counts(frozen, tmp_path):
    lock = json.loads((tmp_path / "tasks.lock").read_text())
    assert len(lock["files"]) == 13
    assert lock["slices"]["room"] == {"hall": 2, "kitchen": 2}
    assert frozen().status == 0


@pytest.mark.parametrize("name", ["source/002.png", "mask/000.png", "tasks.csv", "tasks.lock"])
def test_one_changed_byte_is_named(frozen, tmp_path, name):
    content = bytearray((tmp_path / name).read_bytes())
    content[-12 if name != "tasks.csv" else -3] ^= 1
    (tmp_path / name).write_bytes(content)
    done = frozen()
    assert done.status == 2
    assert name in done.err
    assert not (tmp_path / "r" / "scores.csv").exists()


def test_changed_rows_are_named_and_freezing_again_must_be_meant(frozen, tmp_path, cli):
    rows = read_manifest(tmp_path / "tasks.csv")
    rows[0]["room"] = "attic"
    write_manifest(tmp_path / "tasks.csv", rows[:-1])
    (tmp_path / "suite.toml").write_text('[mask]\nedit = "black"')
    said = frozen().err
    assert "task '000' has another room" in said
    assert "these tasks are gone: 003" in said
    assert "suite.toml is new" in said
    assert cli("freeze", tmp_path).status == 2
    assert cli("freeze", tmp_path, "--overwrite").status == 0
    assert frozen().status == 0


def test_a_frozen_suite_can_move(tmp_path):
    material_suite(tmp_path / "here")
    editgauge.freeze_suite(tmp_path / "here")
    assert editgauge.check((tmp_path / "here").rename(tmp_path / "there")).tasks == 4


def test_a_subset_is_balanced_stratified_and_seeded(tmp_path, cli):
    material_suite(tmp_path, systems=())
    template = read_manifest(tmp_path / "tasks.csv")[0]
    kinds = [(k, r) for k, n in (("saree", 4), ("shirt", 20)) for r in "aaab" for _ in range(n)]
    rows = [template | {"id": n, "kind": kind, "room": r} for n, (kind, r) in enumerate(kinds)]
    write_manifest(tmp_path / "tasks.csv", rows)

    def draw(name, **options):
        lock = editgauge.freeze_suite(tmp_path, out=tmp_path / name, balance="Kind", **options)
        return load_suite(lock.parent).tasks

    first = draw("one", sample=16, by="room")
    counts = Counter((task.tags["kind"], task.tags["room"]) for task in first)
    assert counts == {("saree", "a"): 6, ("saree", "b"): 2, ("shirt", "a"): 6, ("shirt", "b"): 2}
    ids = [task.id for task in first]
    assert ids == [task.id for task in draw("same", sample=16, by="room")]
    assert ids != [task.id for task in draw("other", sample=16, by="room", seed=1)]
    assert len(draw("largest")) == 32
    refused = cli("freeze", tmp_path, "--sample", 40, "--balance", "kind", "--out", tmp_path / "x")
    assert "saree 16, shirt 80" in refused.err
    assert cli("freeze", tmp_path, "--sample", 4, "--out", tmp_path / "one").status == 2


def test_a_subset_of_a_full_grid_keeps_every_axis(tmp_path):
    material_suite(tmp_path, systems=())
    template = read_manifest(tmp_path / "tasks.csv")[0]
    rows = [template | {"id": n, "kind": n % 6, "room": n // 6} for n in range(24)]
    write_manifest(tmp_path / "tasks.csv", rows)
    lock = editgauge.freeze_suite(tmp_path, out=tmp_path / "half", sample=12)
    slices = json.loads(lock.read_text())["slices"]
    assert (set(slices["kind"].values()), set(slices["room"].values())) == ({2}, {3})
