"""Scoring images that a program holds in memory."""

import io
import multiprocessing
import pickle
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

import editgauge
from editgauge import InputError
from editgauge.images.files import encode_png
from editgauge.scoring.engine.scenes import RecentScenes
from editgauge.suites.model import InMemory, Task
from tests.fakes import box_mask, material_suite, picture, save

pytestmark = pytest.mark.slow

SOURCE, MASK, SWATCH = picture(0), box_mask(), picture(100, 48, 48)
TASK = {"source": SOURCE, "mask": MASK, "reference": SWATCH, "label": "wood"}


def edit(seed=1):
    return np.where(MASK[..., None], picture(seed), SOURCE + np.uint8(2))


def tensor(array):
    return torch.from_numpy(np.moveaxis(np.atleast_3d(array), -1, 0).copy())


FORMS = {
    "path": lambda array, file: save(file, array),
    "text": lambda array, file: str(save(file, array)),
    "pil": lambda array, _: Image.fromarray(array),
    "strided array": lambda array, _: np.asfortranarray(array),
    "bytes": lambda array, file: save(file, array).read_bytes(),
    "float array": lambda array, _: array / (1.0 if array.dtype == bool else 255.0),
    "channels first": lambda array, _: tensor(array).numpy(),
    "one of a batch": lambda array, _: tensor(array)[None],
    "ComfyUI": lambda array, _: torch.tensor(array)[None] / (1.0 if array.dtype == bool else 255.0),
    "byte tensor": lambda array, _: tensor(array),
    "float tensor": lambda array, _: (
        tensor(array) / (1.0 if array.dtype == bool else 255.0)
    ).requires_grad_(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_an_edit_gets_the_same_scores(form, backbone, tmp_path):
    expected = editgauge.Scorer("material")(edit(), **TASK).scores
    images = {"output": edit(), "source": SOURCE, "mask": MASK, "reference": SWATCH}
    given = {name: FORMS[form](array, tmp_path / f"{name}.png") for name, array in images.items()}
    found = editgauge.Scorer("material")(**given, label="wood").scores
    assert "quality" in found
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "mask",
    [
        *(MASK * kind(top) for kind in (np.uint8, np.int64) for top in (1, 255)),
        MASK * np.uint16(65535),
        MASK * 1.0,
        torch.from_numpy(MASK),
        torch.from_numpy(MASK).long(),
    ],
)
def test_a_mask_may_be_flat(mask):
    scorer = editgauge.Scorer("pixels")
    assert scorer(edit(), source=SOURCE, mask=mask) == scorer(edit(), source=SOURCE, mask=MASK)


def test_it_agrees_with_a_run(backbone, tmp_path):
    run = editgauge.score(tmp_path, material_suite(tmp_path, tasks=1, systems=["a"]))
    row = run.scores.set_index("system").loc["a"]
    files = {column: tmp_path / column / "000.png" for column in ("source", "mask", "reference")}
    found = editgauge.Scorer("material")(tmp_path / "outputs/a/000.png", **files, label="wood")
    assert found.scores == pytest.approx(row.drop(["task", "seed", "status"]).dropna().to_dict())


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("output", edit().astype(int), "int64 array of shape (60, 80, 3)"),
        ("output", edit()[..., :2], "shape (60, 80, 2)"),
        ("output", torch.stack([tensor(edit())] * 2), "tensor of shape (2, 3, 60, 80)"),
        ("source", tensor(SOURCE) / 127.5 - 1, "has values from -0."),
        ("source", tensor(SOURCE).float(), "has values from"),
        ("source", tensor(SOURCE) * torch.nan, "nan"),
        ("reference", {}, "got a dict"),
        ("mask", MASK - 2, "from -2 to -1"),
        ("mask", MASK * 255.0, "to 255"),
    ],
)
def test_a_wrong_form_names_its_argument_and_the_right_ones(name, value, cause):
    with pytest.raises(InputError) as caught:
        editgauge.Scorer("pixels")(**{"output": edit(), **TASK, name: value})
    [problem] = caught.value.problems
    assert problem.place == name
    assert cause in problem.text
    assert "Give a path, a PIL image" in problem.text


def test_a_missing_or_misshapen_input_is_named(backbone):
    scorer = editgauge.Scorer("material")
    with pytest.raises(InputError, match=r"^source: is missing"):
        scorer(edit(), mask=MASK, label="wood")
    with pytest.raises(InputError, match=r"^mask: is 60x80 but source is 80x60"):
        scorer(edit(), **TASK | {"mask": MASK.T})


def test_a_score_that_cannot_be_had_comes_with_its_reason():
    found = editgauge.Scorer("pixels")(SOURCE, source=SOURCE)
    assert "harmony" not in found.scores
    assert found.notes["harmony"] == "the task has no mask"
    assert "unchanged" in found.flags


def test_a_batch_equals_its_edits_and_shares_their_work(backbone):
    outputs = [edit(seed) for seed in range(1, 5)]
    together = editgauge.Scorer("material").batch(torch.stack([*map(tensor, outputs)]), **TASK)
    assert backbone.seen["tokens"] == len(outputs) + 1
    for output, found in zip(outputs, together, strict=True):
        alone = editgauge.Scorer("material")(output, **TASK)
        assert found.scores == pytest.approx(alone.scores, abs=1e-5)


def test_a_batch_may_give_each_edit_its_own_task():
    scorer = editgauge.Scorer("pixels")
    sources, masks = np.stack([SOURCE, picture(5)]), np.stack([MASK, ~MASK])
    found = scorer.batch([edit(), edit()], source=sources, mask=masks)
    assert found == [scorer(edit(), source=s, mask=m) for s, m in zip(sources, masks, strict=True)]
    with pytest.raises(InputError, match="source: has 2 items for 3 outputs"):
        scorer.batch([edit()] * 3, source=sources)


def test_a_bad_picture_in_a_batch_fails_alone(caplog):
    scorer, good = editgauge.Scorer("pixels"), edit()
    outputs, masks = [good, None, b"junk", "absent.png", good], [MASK] * 4 + [MASK.T]
    first, *bad = scorer.batch(outputs, source=SOURCE, mask=masks)
    assert first == scorer(good, source=SOURCE, mask=MASK)
    places = [result.error.partition(":")[0] for result in bad]
    assert places == ["outputs[1]", "outputs[2]", "absent.png", "mask[4]"]
    assert all(result.accepted is None and not result.scores for result in bad)
    assert caplog.text.count("was not scored") == 4


def test_so_does_one_that_is_cut_short_badly_named_or_of_another_shape():
    cut = Image.open(io.BytesIO(encode_png(edit())[:900]))
    sources = [SOURCE] * 3 + [picture(0, 80, 60)]
    found = editgauge.Scorer("pixels").batch(
        [edit(), cut, "a\0", edit()], source=sources, mask=MASK
    )
    assert [bool(result.error) for result in found] == [False, True, True, True]


@pytest.mark.parametrize("source", ["absent.png", b"junk", None])
def test_a_bad_input_that_a_batch_shares_is_raised(source):
    with pytest.raises(InputError, match=r"^(source|absent.png): "):
        editgauge.Scorer("pixels").batch([edit()] * 2, source=source, mask=[MASK] * 2)


def test_one_picture_with_a_batchs_axis_serves_every_output():
    scorer, outputs = editgauge.Scorer("pixels"), np.stack([edit(1), edit(2), edit(3)])
    comfy = {"source": torch.tensor(SOURCE)[None] / 255, "mask": torch.tensor(MASK)[None] * 1.0}
    expected = scorer.batch(outputs, source=SOURCE, mask=MASK)
    assert scorer.batch(torch.tensor(outputs) / 255, **comfy) == expected


def test_a_slight_overshoot_is_clipped():
    scorer, over = editgauge.Scorer("pixels"), edit() / 255
    over[:9], over[-9:] = 1.1, -0.1
    assert scorer(over, **TASK) == scorer(over.clip(0, 1), **TASK)


def test_a_result_has_codes_sentences_and_on_request_its_region_and_maps(backbone):
    scorer = editgauge.Scorer("material")
    idle, drawn = scorer(SOURCE, **TASK), scorer(SOURCE, **TASK, maps=True)
    assert (idle.protocol, idle.protocol_version) == ("material", 3)
    assert (idle.region, idle.maps) == (None, {})
    assert {f.code: f.reason for f in idle.faults}["surface_coverage"].endswith("is unchanged")
    assert idle.flags["unchanged"].startswith("The output is the source, unchanged")
    assert np.array_equal(np.asarray(Image.open(io.BytesIO(drawn.region))) > 0, MASK)
    missed = np.asarray(Image.open(io.BytesIO(drawn.maps["surface_coverage"])).resize((80, 60)))
    assert missed[MASK].mean() > 10 * missed[~MASK].mean()
    assert [fault.code for fault in scorer(0 * SOURCE, **TASK).faults] == ["blank"]


def test_after_prepare_only_the_outputs_passes_are_left(backbone):
    expected = editgauge.Scorer("material")(edit(), **TASK)
    scorer = editgauge.Scorer("material")
    scorer.prepare(**TASK)
    backbone.seen.clear()
    assert scorer(edit(), **TASK) == expected
    assert backbone.seen == {"tokens": 1, "texture": 1, "region_and_whole": 1, "characters": 1}


def test_known_tasks_are_kept_within_a_bound(monkeypatch):
    monkeypatch.setattr("editgauge.scoring.engine.scenes._MAX_PIXELS", 2_100_000)
    scenes = RecentScenes()
    tasks = [Task(name, "", InMemory(SOURCE), digests={"source": name}) for name in "abc"]
    first, second = (scenes.get(task) for task in tasks[:2])
    assert scenes.get(replace(tasks[0], id="again")) is first
    scenes.get(tasks[2])
    assert (scenes.get(tasks[0]) is first, scenes.get(tasks[1]) is second) == (True, False)
    assert len({id(scene) for scene in [scenes.get(tasks[0]) for _ in range(300)]}) == 2


def test_threads_that_share_a_scorer_get_their_own_results(backbone):
    scorer, outputs = editgauge.Scorer("material"), [edit(seed) for seed in range(1, 5)]
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda output: scorer(output, **TASK), outputs))
    assert found == [editgauge.Scorer("material")(output, **TASK) for output in outputs]


def test_warming_fails_at_once_without_the_models(tmp_path, monkeypatch, backbone, cli):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(editgauge.ResourceError, match="`editgauge download --protocol tryon`"):
        editgauge.Scorer("tryon").warm()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    refused = cli("serve", "--protocol", "tryon", "--port", "0")
    assert (refused.status, refused.out, backbone.loads) == (4, "", 0)


def test_networks_load_once(backbone):
    scorer = editgauge.Scorer("material")
    scorer(edit(1), **TASK)
    loads = backbone.loads
    scorer(edit(2), **TASK)
    assert backbone.loads == loads > 0


def test_it_writes_only_into_a_cache_that_it_is_given(
    backbone, tmp_path, private_cache, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    first = editgauge.Scorer("material")(edit(), **TASK)
    assert not [*tmp_path.iterdir(), *private_cache.iterdir()]
    editgauge.Scorer("material", cache="kept")(edit(), **TASK)
    loads = backbone.loads
    assert editgauge.Scorer("material", cache="kept")(edit(), **TASK) == first
    assert backbone.loads == loads


def process_state():
    return (
        (torch.get_num_threads(), cv2.getNumThreads()),
        (torch.is_grad_enabled(), torch.is_inference_mode_enabled()),
        torch.get_rng_state().tolist(),
        pickle.dumps(np.random.get_state()),  # noqa: NPY002
        random.getstate(),
    )


@pytest.fixture(params=[1, 3])
def threads(request):
    before = torch.get_num_threads(), cv2.getNumThreads()
    torch.set_num_threads(request.param)
    cv2.setNumThreads(request.param)
    yield
    torch.set_num_threads(before[0])
    cv2.setNumThreads(before[1])


@pytest.mark.parametrize("gradients", [True, False])
def test_the_callers_process_is_left_as_it_was(backbone, threads, gradients):
    with torch.set_grad_enabled(gradients):
        before = process_state()
        editgauge.Scorer("material")(edit(), **TASK)
        assert process_state() == before
        with pytest.raises(InputError):
            editgauge.Scorer("material")("absent.png", **TASK)
        assert process_state() == before


@pytest.mark.weights
def test_real_networks_ignore_the_callers_modes_and_leave_them(tmp_path):
    # Words of its own make the text tower load.
    task = {"source": SOURCE, "mask": MASK, "instruction": "add a small green lamp"}
    before = process_state()
    with torch.autocast("cpu", torch.bfloat16):
        found = editgauge.Scorer("edit")(tensor(edit()), **task)
    assert process_state() == before
    plain = editgauge.Scorer("edit")(save(tmp_path / "edit.png", edit()), **task)
    assert found.scores == pytest.approx(plain.scores, abs=1e-5)


@pytest.mark.weights
@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:This process.*multi-threaded")
@pytest.mark.parametrize("threads", [2], indirect=True)
def test_a_warm_scorer_loads_nothing_more_and_works_in_forks(cli, monkeypatch, threads):
    assert "facebook/dinov2-small is in " in cli("download", "--protocol", "edit").out
    task = {"source": SOURCE, "mask": MASK, "instruction": "add a small green lamp"}
    fresh, warm = editgauge.Scorer("edit"), editgauge.Scorer("edit").warm()
    with monkeypatch.context() as patch:
        patch.setattr("editgauge.backends.backbones.vit.load_file", None)
        expected = warm(edit(), **task).scores

    def check(scorer, output):
        sys.exit(scorer(output, **task).scores != pytest.approx(expected, abs=1e-3))

    nearly = edit()
    nearly[0, 0, 0] += 1  # So that no cache answers.
    for scorer in (fresh, warm):
        child = multiprocessing.get_context("fork").Process(target=check, args=(scorer, nearly))
        child.start()
        child.join(90)
        child.kill()
        assert child.exitcode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_scorer_may_first_be_built_inside_a_fork():
    program = """
import multiprocessing, sys, cv2, numpy as np, editgauge
cv2.setNumThreads(4)
cv2.GaussianBlur(np.zeros((2000, 2000), np.uint8), (9, 9), 2)
grey = np.full((64, 64, 3), 99, np.uint8)
work = lambda: editgauge.Scorer("pixels")(grey, source=grey)
child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
child.start()
child.join(60)
sys.exit(child.exitcode != 0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
