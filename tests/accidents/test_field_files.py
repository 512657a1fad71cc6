"""Files as the field's own tools write them, and as editors spoil them."""

import json
import shutil

import numpy as np
import openpyxl
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import editgauge
from editgauge.core.errors import InputError, ResourceError
from editgauge.core.paths import absolute
from editgauge.images.transparency import read_reference
from editgauge.metrics import scene
from editgauge.scoring.engine import jobs
from editgauge.study.analysis.vote_tables import read_votes
from editgauge.suites.pose import read_pose
from editgauge.suites.tables.reading import read_table
from tests import layouts
from tests.fakes import box_mask, material_suite, picture, save, write_manifest

REGION = box_mask(96, 128)


def warnings_of(run):
    return " ".join(json.loads(editgauge.render(run, "json"))["warnings"])


def with_alpha(colours, alpha):
    return np.dstack([colours, np.uint8(alpha)])


@pytest.mark.parametrize("hole", [0, 77])
def test_a_mask_in_a_photos_alpha_needs_the_setting_that_names_its_side(tmp_path, hole):
    save(file := tmp_path / "m.png", with_alpha(picture(0, 96, 128), np.where(REGION, hole, 255)))
    assert np.array_equal(editgauge.read_mask(file, invert=True), REGION)
    with pytest.raises(InputError, match=r'alpha channel.*edit = "black"'):
        editgauge.read_mask(file)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(0.05, 1), st.integers(0, 255), st.integers(0, 3))
def test_paint_at_any_opacity_and_with_any_stray_frame(tmp_path_factory, opacity, grey, frame):
    strokes = REGION.astype(int)
    strokes[:, 50:70] *= 2
    strokes[:, 60:70] += REGION[:, 60:70]
    alpha = np.round(255 * (1 - (1 - opacity) ** strokes))
    if frame:
        alpha = np.pad(alpha[frame:-frame, frame:-frame], frame, constant_values=alpha.max())
    file = tmp_path_factory.mktemp("paint") / "m.png"
    save(file, with_alpha(np.full((96, 128, 3), grey, np.uint8), alpha))
    assert np.array_equal(editgauge.read_mask(file), REGION)


def test_a_frame_around_a_label_map_is_not_taken_for_the_mask(tmp_path):
    save(tmp_path / "m.png", np.pad(np.uint8(REGION + 1), 1, constant_values=255))
    with pytest.raises(InputError, match=r"map of 3 labels \(1, 2, 255\)"):
        editgauge.read_mask(tmp_path / "m.png")


def test_a_source_that_is_transparent_under_its_mask_scores_like_the_opaque_one(tmp_path):
    outputs = material_suite(tmp_path, tasks=1)
    opaque = editgauge.score(tmp_path, outputs, protocol="pixels").scores
    save(tmp_path / "source/000.png", with_alpha(picture(0), 255 * ~box_mask()))
    assert editgauge.score(tmp_path, outputs, protocol="pixels").scores.equals(opaque)
    files = {name: tmp_path / name / "000.png" for name in ("source", "mask")}
    alone = editgauge.Scorer("pixels")(outputs[0] / "000.png", **files)
    assert alone.scores["harmony"] == opaque.query("system == 'a'").harmony.item()


@pytest.mark.parametrize(("cloth", "page"), [(252, 216), (90, 255)])
def test_only_a_white_cut_out_is_laid_on_grey(tmp_path, cloth, page):
    save(tmp_path / "g.png", with_alpha(np.uint8(np.dstack([REGION] * 3) * cloth), 255 * REGION))
    assert np.array_equal(read_reference(tmp_path / "g.png")[..., 0], np.where(REGION, cloth, page))


def test_a_parse_map_with_a_new_palette_is_refused_by_task(tmp_path):
    layouts.viton_hd(tmp_path)
    file = tmp_path / "test/image-parse-v3/00002_00.png"
    labels = np.asarray(PIL.Image.open(file))
    save(file, np.uint8(np.unique(labels, return_inverse=True)[1].reshape(labels.shape)))
    with pytest.raises(InputError, match=r"test_pairs.txt:2: .*not the labels of viton-hd"):
        editgauge.check(tmp_path)


@pytest.mark.parametrize("body_unit", [1, 200])
@pytest.mark.parametrize("hand_unit", [1, 200])
def test_a_body_and_its_hands_may_count_in_different_units(tmp_path, body_unit, hand_unit):
    person = {"pose_keypoints_2d": [0.5 * body_unit, 0.25 * body_unit, 1] * 18}
    person["hand_left_keypoints_2d"] = [0.25 * hand_unit, 0.5 * hand_unit, 1] * 21
    (file := tmp_path / "p.json").write_text(json.dumps({"people": [person]}))
    pose = read_pose(file, (200, 200), (100, 100))
    assert (pose.joints["nose"], tuple(pose.hands["left"][0])) == ((50, 25), (25, 50))


@pytest.mark.parametrize("name", ["{}_00001_", "00007-{}", "00007-3141592653-{}", "{}-0000"])
def test_names_with_a_front_ends_counter_pair(tmp_path, name):
    a, _ = material_suite(tmp_path)
    for file in list(a.iterdir()):
        file.rename(a / f"{name.format(file.stem)}.png")
    assert editgauge.check(tmp_path, a, protocol="pixels").systems[0].readable == 4
    shutil.copy(next(a.iterdir()), a / "001_00002_.png")
    if name == "{}_00001_":
        with pytest.raises(InputError, match="are each the output for '001'"):
            editgauge.check(tmp_path, a, protocol="pixels")


def test_outputs_of_other_tasks_turned_ones_and_exact_ones_are_named(tmp_path):
    a, b = material_suite(tmp_path)
    for number in range(4):
        shutil.copy(a / f"{(number + 1) % 4:03}.png", b / f"{number:03}.png")
    save(a / "000.png", np.rot90(editgauge.read_image(a / "000.png")).copy())
    save(a / "001.png", np.where(box_mask()[..., None], picture(9), picture(1)))
    said = warnings_of(editgauge.score(tmp_path, [a, b], protocol="pixels"))
    assert "b: 4 of 4 outputs show another task's source" in said
    assert "a: 1 of 4 outputs are turned or mirrored" in said
    assert "a: 1 of 4 outputs match exactly, and count as 100 dB in psnr_outside" in said
    assert said.count("another task's") == 1


def test_a_dropped_colour_profile_is_flagged(tmp_path):
    a, _ = material_suite(tmp_path, tasks=2)
    wide = PIL.PngImagePlugin.PngInfo()
    wide.add(b"cICP", bytes([12, 13, 0, 1]))  # Display P3.
    PIL.Image.fromarray(picture(0)).save(tmp_path / "source/000.png", pnginfo=wide)
    said = warnings_of(editgauge.score(tmp_path, a, protocol="pixels"))
    assert "1 of 2 outputs have no wide-gamut colour profile" in said


def test_mixed_codecs_are_stated_and_decoders_recorded(tmp_path, backbone):
    for number in range(3):
        save(tmp_path / f"truth/{number}.png", picture(number))
        for system, suffix in {"a": "jpg", "b": "png", "c": "jpg"}.items():
            save(tmp_path / f"{system}/{number}.{suffix}", picture(number))
    rows = [{"id": n, "truth": f"truth/{n}.png", "category": "top"} for n in range(3)]
    write_manifest(tmp_path / "tasks.csv", rows)
    run = editgauge.score(tmp_path, [tmp_path / name for name in "abc"], protocol="paired")
    assert warnings_of(run).count("Compression") == 1
    assert "a, c: the truths are PNG or the like and the outputs JPEG" in warnings_of(run)
    assert "libjpeg-turbo" in run.info.packages


@pytest.mark.parametrize(
    ("module", "reader", "file"),
    [(jobs, "read_image", "outputs/a/000.png"), (scene, "task_image", "source/000.png")],
)
def test_a_file_overwritten_during_a_run_cannot_poison_the_cache(
    tmp_path, monkeypatch, module, reader, file
):
    a, _ = material_suite(tmp_path, tasks=1)
    original, read = (tmp_path / file).read_bytes(), getattr(module, reader)
    with monkeypatch.context() as patch:
        patch.setattr(
            module, reader, lambda *how: (save(tmp_path / file, picture(5)), read(*how))[1]
        )
        with pytest.raises(ResourceError, match="changed while it was in use"):
            editgauge.score(tmp_path, a, protocol="pixels")
    (tmp_path / file).write_bytes(original)
    again = editgauge.score(tmp_path, a, protocol="pixels").scores
    monkeypatch.setenv("EDITGAUGE_CACHE", str(tmp_path / "fresh"))
    assert again.equals(editgauge.score(tmp_path, a, protocol="pixels").scores)


def test_a_merged_cell_holds_for_every_row_that_it_spans(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "surface"], [1, "floor"], [2], [3, "wall"], [4], [5]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.active.merge_cells("B4:B5")
    book.save(tmp_path / "t.xlsx")
    surfaces = [row.cells["surface"] for row in read_table(tmp_path / "t.xlsx").rows]
    assert surfaces == ["floor", "floor", "wall", "wall", ""]


def test_two_stray_quotes_are_named_and_prose_of_several_lines_is_read(tmp_path):
    (file := tmp_path / "t.csv").write_text('id,x,text\n1,a,"oak\n2,b,ash\n3,c,12"\n')
    with pytest.raises(
        InputError, match=r"t.csv:2: a double quote here is not closed until line 4"
    ):
        read_table(file)
    file.write_text('id,x,text\n1,a,"Use oak,\nnot ash, elm, or pine"\n')
    assert len(read_table(file).rows) == 1


def test_no_name_commands_the_terminal(cli, tmp_path):
    a, _ = material_suite(tmp_path)
    manifest = tmp_path / "tasks.csv"
    manifest.write_text(manifest.read_text().replace("hall", "\x1b[31mhall"))
    scored = cli("score", tmp_path, a, "--protocol", "pixels", "--out", tmp_path / "run", "--full")
    for done in (
        scored,
        cli("check", tmp_path, "--protocol", "pixels"),
        cli("report", tmp_path / "run", "--format", "csv"),
        cli("compare", tmp_path / "run", "\x1b[31mhall", "a"),
    ):
        assert "\x1b" not in done.out + done.err
        assert "[31mhall" in done.out + done.err


def test_an_arenas_and_a_crowd_platforms_votes(tmp_path):
    votes = ["leftvote", "rightvote", "tievote", "bothbad_vote"]
    rows = [
        {"user_id": "r", "task": v, "left_model": "x", "right_model": "y", "vote_type": v}
        for v in votes
    ]
    write_manifest(file := tmp_path / "votes.csv", rows)
    assert read_votes(file).table["winner"].tolist() == ["a", "b", "tie", "tie"]
    file.write_text(
        "WorkerId,AssignmentStatus,Input.task,Input.model_a,Input.model_b,Answer.choice\n"
        "w1,Approved,t,x,y,left\nw2,Rejected,t,x,y,right\nw3,Submitted,t,x,y,left\n"
    )
    found = read_votes(file)
    assert found.table["winner"].tolist() == ["a", "a"]
    assert "votes.csv:3: rejected or returned work; 1 not counted." in found.warnings


@pytest.mark.parametrize(("stray", "counted"), [(-99, False), (999, False), (55, True), (-1, True)])
def test_a_grade_far_from_the_others_is_named_by_row(tmp_path, stray, counted):
    grades = [stray, *[2, 3, 4, 5] * 3]
    rows = [{"rater": "r", "task": i, "system": "x", "value": g} for i, g in enumerate(grades)]
    write_manifest(tmp_path / "r.csv", rows)
    found = read_votes(tmp_path / "r.csv")
    assert (stray in found.table["value"].tolist()) == counted
    assert [w for w in found.warnings if w.startswith(f"r.csv:2: {stray} is far")]


def test_a_path_with_dots_keeps_the_name_of_its_link(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "shard.parquet").symlink_to("blob")
    assert absolute(tmp_path / "a/../shard.parquet") == tmp_path / "shard.parquet"
