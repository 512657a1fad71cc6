"""Editing data sets, laid out as their makers' own scripts read and write them."""

import io
import json
import shutil

import numpy as np
import PIL.Image
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from editgauge.core import extras
from editgauge.core.errors import InputError, ResourceError
from editgauge.images.masks import read_mask
from editgauge.suites.loading import inspect_suite, load_suite
from editgauge.suites.outputs import load_systems
from editgauge.suites.saving import save_suite
from tests.fakes import box_mask, picture, save

PIE_PATHS = {
    "000000000000": "0_random_140/000000000000.jpg",
    "311000000001": "3_delete_object_80/1_artificial/1_animal/311000000001.jpg",
}
ROWS_10_TO_19 = [5120, 5120]


def outputs_of(folder, suite):
    [system] = load_systems(folder, suite)
    return {task: file.relative_to(folder).as_posix() for (task, _), file in system.files.items()}


def with_hole(seed):
    return np.dstack([picture(seed), np.where(box_mask(), 254, 255).astype(np.uint8)])


def stored(array, name=None):
    content = io.BytesIO()
    PIL.Image.fromarray(array).save(content, "PNG")
    return {"bytes": content.getvalue(), "path": name}


def write_parquet(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows), path)
    return path


@pytest.fixture
def pie(tmp_path):
    root, entries = tmp_path / "pie", {}
    for key, path in PIE_PATHS.items():
        save(root / "annotation_images" / path, picture(1, 512, 512))
        entries[key] = {
            "image_path": path,
            "editing_prompt": "a [rusty] bicycle",
            "editing_instruction": "Remove the bird" if key[0] == "3" else "",
            "editing_type_id": key[0],
            "mask": ROWS_10_TO_19,
        }
    (root / "mapping_file.json").write_text(json.dumps(entries))
    return root


def test_pie_bench(pie, tmp_path):
    suite = load_suite(pie)
    assert (suite.name, suite.protocol, suite.axes) == ("pie", "edit", ("editing_type",))
    assert [task.instruction for task in suite.tasks] == ["a rusty bicycle", "Remove the bird"]
    assert suite.tasks[1].tags == {"editing_type": "delete object"}
    assert np.flatnonzero(read_mask(suite.tasks[0].mask)).tolist() == list(range(5120, 10240))
    assert load_suite(suite.path) == suite

    nested = {key: f"annotation_images/{path}" for key, path in PIE_PATHS.items()}
    for path in nested.values():
        save(tmp_path / "p2p" / path, picture(2))
    assert outputs_of(tmp_path / "p2p", suite) == nested
    assert outputs_of(tmp_path / "p2p/annotation_images", suite) == PIE_PATHS


@pytest.mark.parametrize("runs", [[1], [1, "2"], [-4, 9], [5, -1], [512 * 512 + 1, 1], None])
def test_bad_runs_are_a_fault_of_their_task_alone(pie, runs):
    entries = json.loads((pie / "mapping_file.json").read_text())
    entries["000000000000"]["mask"] = runs
    (pie / "mapping_file.json").write_text(json.dumps(entries))
    suite, [fault] = inspect_suite(pie)
    assert fault.startswith(f"{suite.tasks[0].place}: 'mask' ")
    assert suite.tasks[1].mask_share == 10 / 512


@pytest.mark.parametrize("text", ["[1]", "{", '{"1": 2}', '{"1": {}, "1": {}}'])
def test_a_broken_mapping_file_is_named(pie, text):
    (pie / "mapping_file.json").write_text(text)
    with pytest.raises(InputError, match=r"^mapping_file\.json"):
        load_suite(pie)


def test_half_a_surrogate_pair_is_a_fault_of_its_id(tmp_path):
    (tmp_path / "mapping_file.json").write_text('{"\\ud800": {"image_path": "a", "mask": []}}')
    with pytest.raises(InputError, match="cannot name an output file"):
        load_suite(tmp_path)


def test_unpacked_masks_are_remade(pie, private_cache):
    mask = load_suite(pie).tasks[0].mask
    content = mask.read_bytes()
    assert mask.is_relative_to(private_cache)
    mask.write_bytes(b"damaged")
    assert load_suite(pie).tasks[0].mask.read_bytes() == content
    shutil.rmtree(private_cache / "unpacked")
    assert load_suite(pie).tasks[0].mask.read_bytes() == content


def test_a_saved_suite_outlives_the_cache(pie, private_cache, tmp_path):
    suite = load_suite(pie)
    manifest = save_suite(suite, tmp_path / "saved")
    shutil.rmtree(private_cache)
    assert [t.digests for t in load_suite(manifest).tasks] == [t.digests for t in suite.tasks]


def test_masks_unpack_without_a_writable_cache(pie, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EDITGAUGE_CACHE", str(tmp_path / "file" / "cache"))
    assert load_suite(pie).tasks[0].mask_share == 10 / 512


def test_brushbench_counts_from_one_and_has_two_masks(tmp_path):
    root = tmp_path / "BrushBench"
    save(root / "images/a.jpg", picture(0, 512, 512))
    save(tmp_path / "out/images/a.jpg", picture(1))
    save(tmp_path / "out/images/a_masked.jpg", picture(1))
    entry = {"image": "images/a.jpg", "caption": "a cake", "inpainting_mask": [1, 512]}
    entries = {"007": entry | {"outpainting_mask": [513, 1024]}}
    (root / "mapping_file.json").write_text(json.dumps(entries))
    suite = load_suite(root)
    assert suite.tasks[0].instruction == "a cake"
    assert np.flatnonzero(read_mask(suite.tasks[0].mask)).tolist() == list(range(512))
    assert outputs_of(tmp_path / "out", suite) == {"007": "images/a.jpg"}
    (root / "suite.toml").write_text('[columns]\nmask = "outpainting_mask"')
    assert load_suite(root).tasks[0].mask_share == 2 / 512


@pytest.mark.parametrize("listed", [True, False])
def test_magicbrush_has_a_task_per_turn(tmp_path, listed):
    root = tmp_path / "test"
    for seed, name in enumerate(["input", "output1", "output2"]):
        save(root / f"images/42/42-{name}.png", picture(seed))
    turns = []
    for turn, source in ((1, "input"), (2, "output1")):
        save(root / f"images/42/42-mask{turn}.png", with_hole(turn))
        names = {"input": source, "mask": f"mask{turn}", "output": f"output{turn}"}
        turns.append({k: f"42-{v}.png" for k, v in names.items()} | {"instruction": "add a hat"})
    if listed:
        (root / "edit_sessions.json").write_text(json.dumps({"42": turns}))
    suite = load_suite(root)
    second = suite.tasks[1]
    assert (second.source.name, second.truth.name) == ("42-output1.png", "42-output2.png")
    assert second.instruction == ("add a hat" if listed else None)
    assert np.array_equal(read_mask(second.mask), box_mask())

    for name in ("42_1", "42_inde_2", "42_iter_2"):
        save(tmp_path / f"out/42/{name}.png", picture(5))
    expected = {"42_1": "42/42_1.png", "42_2": "42/42_inde_2.png"}
    assert outputs_of(tmp_path / "out", suite) == expected


def test_imagenhub(tmp_path):
    for folder in ("input", "GroundTruth", "Glide"):
        save(tmp_path / folder / "sample_42_1.jpg", picture(0))
    save(tmp_path / "mask/sample_42_1.jpg", box_mask())
    lookup = {f"sample_42_{turn}.jpg": {"instruction": "add a hat"} for turn in (1, 2)}
    (tmp_path / "dataset_lookup.json").write_text(json.dumps(lookup))
    suite = load_suite(tmp_path)
    [task] = suite.tasks
    assert (suite.protocol, task.instruction, task.mask_share) == ("edit", "add a hat", 0.25)
    assert task.truth.parent.name == "GroundTruth"
    assert "sample_42_2 has no input image" in suite.warnings[0]
    assert outputs_of(tmp_path / "Glide", suite) == {"sample_42_1": "sample_42_1.jpg"}


def test_parallel_folders_pair_by_name(tmp_path):
    for name in ("source/007.jpg", "source/b.png", "reference/007.png", "reference/a.png"):
        save(tmp_path / name, picture(0))
    save(tmp_path / "Masks/007_mask.png", box_mask())
    save(tmp_path / "Masks/B.png", box_mask())
    (tmp_path / "prompts").mkdir()
    (tmp_path / "prompts/b.txt").write_text("Add a hat.\n")
    (tmp_path / "tags.csv").write_text("id,label,room\n007,wood,hall\nc,wood,hall\n")
    suite = load_suite(tmp_path)
    first, second = suite.tasks
    assert (first.mask.name, first.reference.name) == ("007_mask.png", "007.png")
    assert (second.mask.name, second.reference, second.instruction) == ("B.png", None, "Add a hat.")
    assert (suite.protocol, first.tags) == (None, {"label": "wood", "room": "hall"})
    warnings = "\n".join(suite.warnings)
    assert all(text in warnings for text in ("no file for b", "name: a.png", "tags.csv:3"))
    save(tmp_path / "source/b.jpg", picture(0))
    with pytest.raises(InputError, match="share a name"):
        load_suite(tmp_path)


def test_an_image_folder_of_one_split(tmp_path):
    row = {"file_name": "007.png", "mask_file_name": "m.png", "text": "a hat"}
    for split in ("test", "train"):
        save(tmp_path / split / "007.png", picture(0))
        save(tmp_path / split / "m.png", box_mask())
        (tmp_path / split / "metadata.jsonl").write_text(json.dumps(row))
    with pytest.raises(InputError, match="several splits"):
        load_suite(tmp_path)
    shutil.rmtree(tmp_path / "train")
    [task] = load_suite(tmp_path).tasks
    assert (task.id, task.instruction, task.mask_share) == ("007", "a hat", 0.25)
    (tmp_path / "suite.toml").write_text('[mask]\nedit = "black"')
    assert load_suite(tmp_path).tasks[0].mask_share == 0.75


def test_magicbrush_in_parquet_shards(tmp_path):
    for shard in (0, 1):
        images = {"source_img": picture(0), "mask_img": with_hole(0), "target_img": picture(1)}
        row = {"img_id": "042", "turn_index": shard + 1, "instruction": "add a hat"}
        row |= {column: stored(array) for column, array in images.items()}
        file = write_parquet(tmp_path / f"data/dev-0000{shard}-of-00002-ab12.parquet", [row])
    suite = load_suite(tmp_path)
    assert [(t.id, t.mask_share) for t in suite.tasks] == [("042_1", 0.25), ("042_2", 0.25)]
    assert suite.tasks[0].truth.read_bytes() == row["target_img"]["bytes"]
    assert (suite.protocol, suite.axes) == ("edit", ("turn",))
    assert load_suite(file) == suite
    file.unlink()
    with pytest.raises(InputError, match="1 of the 2 shards"):
        load_suite(tmp_path)


@pytest.mark.parametrize(
    ("names", "ids"), [(["../../a.png", "/x/b.png"], ["a", "b"]), ([None, None], ["0", "1"])]
)
def test_parquet_images_stay_in_the_cache(tmp_path, private_cache, names, ids):
    rows = [{"image": stored(picture(n), name)} for n, name in enumerate(names)]
    suite = load_suite(write_parquet(tmp_path / "set.parquet", rows))
    assert [task.id for task in suite.tasks] == ids
    assert {task.source.resolve().parents[2] for task in suite.tasks} == {private_cache.resolve()}


def test_parquet_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(extras.EXTRAS, "parquet", ("no_such_module",))
    with pytest.raises(ResourceError, match=r"\[parquet\]"):
        load_suite(write_parquet(tmp_path / "tasks.parquet", [{"id": "a"}]))
