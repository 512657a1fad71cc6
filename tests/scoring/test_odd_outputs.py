import io
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

import editgauge
from editgauge.images.resize import resize_image
from editgauge.metrics.base import Case
from editgauge.metrics.flags.checks import output_flags
from editgauge.metrics.flags.pasted_back import pasted_back_flags
from editgauge.metrics.scene import Scene
from editgauge.scoring.demo import DEMO_SUITE
from editgauge.suites.loading import load_suite
from editgauge.suites.outputs import load_systems
from tests.fakes import save
from tests.layouts import photo, viton_hd

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(tmp_path):
    return viton_hd(tmp_path, [(1, 2)])


def strip(folder, order):
    task = load_suite(folder).tasks[0]
    panels = {"p": editgauge.read_image(task.source), "g": editgauge.read_image(task.reference)}
    panels |= {"r": photo(40), "?": photo(41)}
    return save(folder / "strip/00001_00.png", np.hstack([panels[key] for key in order])).parent


@pytest.mark.parametrize("order", ["pgr", "rgp", "pr"])
def test_the_result_panel_of_a_strip_is_scored(folder, order):
    plain = save(folder / "plain/00001_00.png", photo(40)).parent
    run = editgauge.score(
        folder, [plain, strip(folder, order)], protocol="pixels", pairs="unpaired"
    )
    psnr = run.scores.set_index("system")["psnr_outside"]
    assert psnr["strip"] == psnr["plain"]
    flags = run.notes[run.notes["subject"].str.startswith("flag:")]
    assert flags.query("subject == 'flag:strip'")["system"].tolist() == ["strip"]
    assert set(flags["system"]) <= {"strip", "plain"}


@pytest.mark.parametrize("order", ["p?r", "pgp", "??r"])
def test_a_strip_without_one_clear_result_is_called_one(folder, order):
    warnings = editgauge.check(
        folder, strip(folder, order), protocol="pixels", pairs="unpaired"
    ).warnings
    assert any("not clear which is the result" in warning for warning in warnings)


def pasted_back(suite, outputs, step=1):
    (system,) = load_systems(outputs, suite)
    files = [(task, system.files[task.id, 0]) for task in suite.tasks[::step]]
    return [bool(pasted_back_flags(editgauge.read_image(f), f, Scene(t))) for t, f in files]


@pytest.mark.parametrize("scale", [1, 0.6, 1.5])
@pytest.mark.parametrize("suffixes", [["png"], ["jpg"], ["webp"], ["jpg", "png"]])
def test_pasting_back_is_seen_however_the_output_is_saved(tmp_path, scale, suffixes):
    suite = load_suite(DEMO_SUITE)
    scene = Scene(suite.tasks[0])
    image = PIL.Image.fromarray(np.where(scene.mask[..., None], np.uint8(90), scene.source))
    image = image.resize([round(scale * side) for side in image.size], PIL.Image.Resampling.LANCZOS)
    for suffix in suffixes:
        file = tmp_path / f"output.{suffix}"
        image.save(file)
        image = PIL.Image.fromarray(editgauge.read_image(file))
    assert "flag:pasted" in pasted_back_flags(np.asarray(image), file, scene)


def test_a_faithful_render_is_not_pasted_back():
    assert not any(pasted_back(load_suite(DEMO_SUITE), DEMO_SUITE / "outputs/re-rendered"))


def test_real_runs_and_strips(shared_data):
    folder = shared_data / "tryon-catvton-runs"
    suite = load_suite(folder)
    for outputs in (folder / "outputs").iterdir():
        assert set(pasted_back(suite, outputs, step=5)) == {"maskfree" not in outputs.name}
    found = editgauge.check(folder, folder / "triptychs/maskbased_9f4a1bf", protocol="pixels")
    assert "20 of 20 outputs repeat the task's inputs in a strip" in found.warnings[0]


def echoes(scene, output):
    case = Case(scene, resize_image(output, *scene.size), output.shape[:2])
    return set(output_flags(case)) & {"flag:unchanged", "flag:reference"}


def resaved(image, scale):
    image, file = PIL.Image.fromarray(image), io.BytesIO()
    size = [round(scale * side) for side in image.size]
    image.resize(size, PIL.Image.Resampling.LANCZOS).save(file, "JPEG", quality=75)
    return np.asarray(PIL.Image.open(file))


@pytest.fixture(params=["mask", "no mask"])
def scene(request):
    suite = load_suite(DEMO_SUITE)
    task = suite.tasks[1]
    return Scene(task if request.param == "mask" else replace(task, mask=None))


@pytest.mark.parametrize("scale", [1, 0.5, 1.5])
def test_an_input_that_comes_back_is_flagged(scene, scale):
    assert echoes(scene, resaved(scene.source, scale)) == {"flag:unchanged"}
    recoloured, redrawn = scene.reference[..., ::-1], np.rot90(scene.reference)
    for output in (scene.reference, recoloured, redrawn):
        assert echoes(scene, resaved(output, scale)) == {"flag:reference"}


@pytest.mark.parametrize(("side", "change"), [(6, 50), (60, 12)])
def test_a_small_or_faint_edit_is_an_edit(scene, side, change):
    output = scene.source.copy()
    output[30 : 30 + side, 20 : 20 + side] -= np.uint8(change)
    assert not echoes(scene, output)


def test_a_frame_full_of_the_swatch_is_right_if_the_mask_asks_for_it(tmp_path):
    suite = load_suite(DEMO_SUITE)
    everything = save(tmp_path / "mask.png", np.ones(Scene(suite.tasks[1]).size, bool))
    scene = Scene(replace(suite.tasks[1], mask=everything, digests={}))
    assert not echoes(scene, scene.reference)


def test_score_counts_returned_inputs_but_not_its_own_anchors(folder):
    task = load_suite(folder).tasks[0]
    systems = [
        save(folder / name / "00001_00.png", editgauge.read_image(file)).parent
        for name, file in {"idle": task.source, "swapped": task.reference}.items()
    ]
    notes = editgauge.score(folder, systems, protocol="pixels", pairs="unpaired").notes
    flagged = notes[notes["subject"].isin(["flag:unchanged", "flag:reference"])]
    found = set(zip(flagged["system"], flagged["subject"], strict=True))
    assert found == {("idle", "flag:unchanged"), ("swapped", "flag:reference")}


@pytest.mark.parametrize("name", ["rooms", "tryon-catvton-runs"])
def test_real_edits_are_not_taken_for_inputs(shared_data, name):
    suite = load_suite(shared_data / name)
    systems = load_systems(sorted((shared_data / name / "outputs").iterdir()), suite)
    for task in suite.tasks[::5]:
        scene = Scene(replace(task, mask=None))
        for system in systems:
            assert not echoes(scene, editgauge.read_image(system.files[task.id, 0]))
