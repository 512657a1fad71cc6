"""The contract that holds for every metric: what is computed, how often, and from what."""

import shutil

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import editgauge
from editgauge.scoring.engine import loop
from tests.fakes import material_suite, picture, read_manifest, save, write_manifest

pytestmark = pytest.mark.slow


def image_counts(backbone):
    return {feature: n for feature, n in backbone.seen.items() if feature != "text"}


_SIGLIP_AND_OCR = {"region_and_whole": 20, "region": 5, "characters": 20}


@pytest.mark.parametrize("chunk_pixels", [1, 10**9])
@pytest.mark.parametrize(
    ("metrics", "passes"),
    [
        ([], {"tokens": 20, "texture": 45, **_SIGLIP_AND_OCR}),
        (["material"], {"tokens": 20, "texture": 45, **_SIGLIP_AND_OCR}),
    ],
)
def test_a_view_costs_one_pass_per_image_cold_and_none_warm(
    tmp_path, backbone, monkeypatch, chunk_pixels, metrics, passes
):
    monkeypatch.setattr(loop, "_CHUNK_PIXELS", chunk_pixels)
    outputs = material_suite(tmp_path, tasks=5)
    cold = editgauge.score(tmp_path, outputs, metrics=metrics)
    # Two systems, `paste` and the source. The words' metric shares every pass with the others.
    assert image_counts(backbone) == passes

    backbone.seen.clear()
    backbone.loads = 0
    warm = editgauge.score(tmp_path, outputs, metrics=metrics)
    assert (backbone.loads, backbone.seen) == (0, {})
    assert_frame_equal(cold.scores, warm.scores, check_exact=True)


def test_adding_a_system_scores_only_that_system(tmp_path, backbone):
    a, b = material_suite(tmp_path)
    editgauge.score(tmp_path, [a])
    backbone.seen.clear()
    editgauge.score(tmp_path, [a, b])
    assert backbone.seen == {"tokens": 4, "texture": 4, "region_and_whole": 4, "characters": 4}


def test_batch_size_row_order_names_and_cache_state_change_no_score(
    tmp_path, backbone, private_cache
):
    outputs = material_suite(tmp_path / "suite")
    first = editgauge.score(tmp_path / "suite", outputs, batch_size=8)
    assert max(backbone.batches) == 4  # The most on a CPU.

    shutil.rmtree(private_cache)
    moved = shutil.move(tmp_path / "suite", tmp_path / "moved")
    write_manifest(moved / "tasks.csv", read_manifest(moved / "tasks.csv")[::-1])
    save(moved / "outputs/a/stray.png", picture(9))
    editgauge.score(moved, [moved / "outputs/b"], batch_size=3)
    second = editgauge.score(moved, [moved / "outputs/b", moved / "outputs/a"], batch_size=1)
    assert_frame_equal(first.scores, second.scores, check_exact=True)
    assert first.info.suite.digest == second.info.suite.digest


@pytest.mark.parametrize("file", ["outputs/a/000.png", "source/000.png", "reference/000.png"])
def test_overwriting_an_image_changes_its_score_and_no_other(tmp_path, backbone, file):
    a, _ = material_suite(tmp_path)
    before = editgauge.score(tmp_path, a, out=tmp_path / "run").scores.query("system == 'a'")
    save(tmp_path / file, picture(999))
    after = editgauge.score(tmp_path, a, out=tmp_path / "run").scores.query("system == 'a'")
    assert (before["quality"] != after["quality"]).tolist() == [True, False, False, False]


def test_damaged_cache_entries_are_recomputed(tmp_path, backbone, private_cache):
    outputs = material_suite(tmp_path, tasks=2)
    first = editgauge.score(tmp_path, outputs)
    entries = [path for path in private_cache.rglob("*") if path.is_file()]
    for number, entry in enumerate(entries):
        content = entry.read_bytes()
        entry.write_bytes([b"", content[:-9], content[:-9] + b"7" * 9][number % 3])
    assert entries
    assert_frame_equal(first.scores, editgauge.score(tmp_path, outputs).scores)


def test_a_cache_that_cannot_be_written_costs_only_a_warning(tmp_path, backbone, monkeypatch):
    outputs = material_suite(tmp_path, tasks=2)
    first = editgauge.score(tmp_path, outputs)
    monkeypatch.setenv("EDITGAUGE_CACHE", str(tmp_path / "tasks.csv" / "cache"))
    second = editgauge.score(tmp_path, outputs)
    assert_frame_equal(first.scores, second.scores)
    assert "EDITGAUGE_CACHE" in second.info.warnings[-1]


def test_an_interrupted_run_resumes(tmp_path, backbone, monkeypatch, cli):
    outputs = material_suite(tmp_path, tasks=8)
    command = ("score", tmp_path, *outputs, "--out", tmp_path / "run")
    tokens = backbone.tokens

    def interrupt_second_chunk(frames):
        if backbone.seen["tokens"] >= 16:
            raise KeyboardInterrupt
        return tokens(frames)

    with monkeypatch.context() as patch:
        patch.setattr(backbone, "tokens", interrupt_second_chunk)
        assert cli(*command).status == 130
    assert cli(*command).status == 0
    # Tokens are too large to cache, so those of the chunk that was under way are made again.
    assert 8 * 4 <= backbone.seen["tokens"] < 8 * 4 + 16


def test_missing_and_unreadable_outputs_are_rows_that_count_against_their_system(
    tmp_path, backbone, cli
):
    a, b = material_suite(tmp_path)
    (a / "000.png").unlink()
    (a / "001.png").write_bytes((a / "001.png").read_bytes()[:200])
    result = cli("score", tmp_path, a, b, "--out", tmp_path / "run")
    assert result.status == 0
    assert "missing" in result.err
    assert "unreadable" in result.err
    rows = editgauge.load_run(tmp_path / "run").scores.query("system == 'a'")
    assert rows["status"].tolist() == ["missing", "unreadable", "ok", "ok"]
    assert (rows[["quality", "accepted"]][:2] == 0).all(axis=None)
    assert rows["harmony"][:2].isna().all()


@pytest.mark.parametrize(
    ("protocol", "total", "of_full_mask"),
    [
        ("material", "quality", []),  # It is judged without preservation.
        ("matreplace", "gated", ["the mask leaves nothing outside it"]),
    ],
)
def test_a_score_that_cannot_be_computed_is_empty_with_its_reason(
    tmp_path, backbone, protocol, total, of_full_mask
):
    a, _ = material_suite(tmp_path)
    rows = read_manifest(tmp_path / "tasks.csv")
    rows[0]["mask"] = ""
    write_manifest(tmp_path / "tasks.csv", rows)
    save(tmp_path / "mask/001.png", np.zeros((60, 80), bool))
    save(tmp_path / "mask/002.png", np.ones((60, 80), bool))
    run = editgauge.score(tmp_path, a, protocol=protocol)
    assert run.scores.query("system == 'a'")[total].isna().tolist() == [
        True,
        True,
        bool(of_full_mask),
        False,
    ]
    assert run.notes.query(f"system == 'a' and subject == '{total}'")["text"].tolist() == [
        "the task has no mask" + " or instruction or surface" * (protocol == "material"),
        "fewer than 64 pixels lie inside the mask",
        *of_full_mask,
    ]
    empty = run.scores.drop(columns="status").isna().sum(axis=None)
    assert empty == (~run.notes["subject"].str.startswith(("flag:", "reason:"))).sum()


def test_each_seed_has_its_rows(tmp_path):
    a, b = material_suite(tmp_path, tasks=2)
    (tmp_path / "seeded").mkdir()
    shutil.copytree(a, tmp_path / "seeded/seed-1")
    shutil.copytree(b, tmp_path / "seeded/seed-7")
    scores = editgauge.score(tmp_path, [tmp_path / "seeded", b], protocol="pixels").scores
    assert scores.query("system == 'seeded'")["seed"].tolist() == [1, 7, 1, 7]
    seventh, plain = scores.query("seed == 7"), scores.query("system == 'b'")
    assert seventh["psnr_outside"].tolist() == plain["psnr_outside"].tolist()


def test_odd_outputs_are_flagged(tmp_path):
    a, _ = material_suite(tmp_path)
    source = editgauge.read_image(tmp_path / "source/002.png")
    mask = editgauge.read_mask(tmp_path / "mask/002.png")
    save(a / "000.png", picture(0, 80, 80))
    save(a / "001.png", np.zeros((120, 160, 3), np.uint8))
    save(a / "002.png", np.where(mask[..., None], source, picture(7)))
    notes = editgauge.score(tmp_path, a, protocol="pixels").notes
    flags = set(zip(notes["task"], notes["subject"], strict=True))
    assert flags >= {("000", "flag:aspect"), ("001", "flag:blank"), ("002", "flag:outside")}
    assert not [flag for flag in flags if flag[0] == "003"]
