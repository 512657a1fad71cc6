"""Every preset through `generate` and its real pipeline class, with tiny random weights."""

import functools
import json
import shutil
import subprocess
import sys
import weakref
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import create_autospec

import diffusers
import huggingface_hub
import numpy as np
import pytest
import tomli_w
import torch
from safetensors.torch import load_file

import editgauge
from editgauge.editors.diffusers import editor, loading, running
from editgauge.editors.diffusers.presets import PRESETS
from editgauge.generation.systems import PROMPTS
from tests import tiny_pipelines
from tests.fakes import box_mask, picture, save, write_manifest

SOURCE, MASK, REFERENCE = picture(0, 64, 96), box_mask(64, 96), picture(1, 64, 32)
SOURCE[:, 60:] //= 8  # An edge for the ControlNet.
OLD, NEW = "a" * 40, "b" * 40

INPAINTS = {"image": "source", "mask_image": "mask"}
FED = {
    ("instruct-pix2pix", "A"): {"image": "source"},
    ("sdxl-inpaint", "B"): INPAINTS,
    ("sdxl-controlnet", "B"): INPAINTS | {"control_image": "edges"},
    ("sdxl-ip-adapter", "C"): INPAINTS | {"ip_adapter_image": "reference"},
    ("sd3.5-inpaint", "B"): INPAINTS,
    ("flux-fill", "B"): INPAINTS,
    ("flux-kontext", "A"): {"image": "source"},
    ("flux-kontext-inpaint", "B"): INPAINTS,
    ("flux-kontext-inpaint", "C"): INPAINTS | {"image_reference": "reference"},
    ("qwen-edit", "A"): {"image": "source"},
    ("qwen-edit-inpaint", "B"): INPAINTS,
    ("qwen-edit-plus", "A"): {"image": ["source"]},
    ("qwen-edit-plus", "B"): {"image": ["source", "mask"]},
    ("qwen-edit-plus", "C"): {"image": ["source", "mask", "reference"]},
}
GUIDANCE = {"instruct": 7.5, "sdxl-con": 5, "sdxl": 7.5, "sd3": 7, "flux-fill": 30, "flux": 3.5}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Return a function that gives the settings of a preset's tiny checkpoint."""
    root = tmp_path_factory.mktemp("tiny")
    adapters = {
        "sdxl-controlnet": tiny_pipelines.save_controlnet,
        "sdxl-ip-adapter": tiny_pipelines.save_ip_adapter,
    }

    @functools.cache
    def settings(preset):
        model = root / tiny_pipelines.BUILDERS[preset].__name__
        if not model.exists():
            tiny_pipelines.save_tiny(preset, model)
        found = {"preset": preset, "model": str(model), "dtype": "float32", "steps": 2}
        if preset in adapters:
            found["adapter"] = str(adapters[preset](root / preset))
        return found

    return settings


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """An empty Hugging Face cache, and no network."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


@pytest.fixture
def generate(tmp_path, monkeypatch, cli):
    """Return a function that runs one system on a suite of one task."""
    # A full collection takes longer than a tiny pipeline. The test of freeing puts it back.
    monkeypatch.setattr(running, "free_memory", lambda device: None)

    def run(settings, track="B", *options, source=SOURCE, reference=REFERENCE, out="out"):
        pictures = {"source": source, "mask": box_mask(*source.shape[:2]), "reference": reference}
        row = {c: save(tmp_path / f"{c}.png", pixels).name for c, pixels in pictures.items()}
        write_manifest(tmp_path / "tasks.csv", [{"id": "t", **row, "instruction": "make it wood"}])
        system = {"name": "s", "track": track, "editor": "diffusers", **settings}
        (systems := tmp_path / "systems.toml").write_text(tomli_w.dumps({"system": [system]}))
        options = ("--out", tmp_path / out, "--device", "cpu", *options)
        result = cli("generate", tmp_path / "tasks.csv", systems, *options)
        record, image = tmp_path / out / "s/records/t.json", tmp_path / out / "s/t.png"
        result.record = json.loads(record.read_text()) if record.exists() else None
        result.image = editgauge.read_image(image) if image.exists() else None
        return result

    return run


@pytest.fixture
def watch(monkeypatch):
    """Return a function that notes each call of a preset's pipeline, and of its denoiser."""

    def install(name):
        kind, calls = getattr(diffusers, PRESETS[name].pipeline), []
        real = kind.__call__

        @functools.wraps(real)
        def noting(pipeline, **arguments):
            call = SimpleNamespace(pipeline=weakref.ref(pipeline), arguments=arguments, passes=[])
            calls.append(call)
            denoiser = getattr(pipeline, "unet", None) or pipeline.transformer
            with denoiser.register_forward_pre_hook(lambda *_: call.passes.append(1)):
                return real(pipeline, **arguments)

        monkeypatch.setattr(kind, "__call__", noting)
        if name.startswith("qwen"):
            shrink_qwen(name, kind, monkeypatch)
        return calls

    return install


def shrink_qwen(name, kind, monkeypatch):
    """Its megapixel is hard-coded, and its processor needs torchvision."""
    module, pixels = sys.modules[kind.__module__], MASK.size
    real = module.calculate_dimensions
    monkeypatch.setattr(module, "calculate_dimensions", lambda _, ratio: real(pixels, ratio))
    monkeypatch.setattr(kind, "_get_qwen_prompt_embeds", tiny_pipelines.qwen_prompt_embeds)
    small = replace(PRESETS[name], fixed_pixels=pixels, needs_torchvision=False)
    monkeypatch.setitem(PRESETS, name, small)


def recognise(fed):
    if isinstance(fed, list):
        return [recognise(one) for one in fed]
    pixels = np.asarray(fed)
    known = {"source": SOURCE, "mask": np.dstack([MASK * 255] * 3), "reference": REFERENCE}
    for name, wanted in known.items():
        if np.array_equal(pixels, wanted):
            return name
    traces_edge = pixels[:, 59:61].any(axis=(1, 2)).mean() > 0.8 and not pixels[:, 65:].any()
    return "edges" if pixels.shape == SOURCE.shape and traces_edge else "unknown"


def test_every_preset_and_track_is_run_and_documented():
    assert set(FED) == {(name, track) for name, p in PRESETS.items() for track in p.feeds}
    rows = (Path(__file__).parents[2] / "docs/open-editors.md").read_text().splitlines()
    for name, preset in PRESETS.items():
        row = next(row for row in rows if row.startswith(f"| `{name}` |"))
        assert f"| {', '.join(preset.feeds)} |" in row
        for weights in filter(None, (preset, preset.adapter)):
            assert weights.model in row
            assert weights.licence in row


@pytest.mark.parametrize(("preset", "track"), FED)
def test_the_pipeline_gets_its_tracks_inputs_and_no_others(preset, track, tiny, generate, watch):
    calls, is_qwen = watch(preset), preset.startswith("qwen")
    run = generate(tiny(preset), track)
    assert run.status == 0, run.err + run.out
    (call,) = calls
    given, used = call.arguments, run.record["settings"]["arguments"]

    assert {k: recognise(v) for k, v in given.items() if "image" in k} == FED[preset, track]
    prompt, _, legend = given["prompt"].partition("\n")
    assert prompt == (PROMPTS["C"] if track == "C" else "make it wood")
    pictures = FED[preset, track]["image"]
    assert legend.count("Picture") == (len(pictures) if legend else 0)
    assert bool(legend) == (isinstance(pictures, list) and len(pictures) > 1)
    assert track != "C" or "wood" not in repr(given)
    assert (given["generator"].device.type, given["generator"].initial_seed()) == ("cpu", 0)

    # Every step ran, whatever the pipeline's own strength. Qwen's guidance takes a second pass.
    assert len(call.passes) == (4 if is_qwen else 2)
    assert run.record["settings"]["steps_run"] == 2
    assert used.get("strength", 1) == 1
    if is_qwen:
        assert used["true_cfg_scale"] == 4
    else:
        assert used["guidance_scale"] == next(g for k, g in GUIDANCE.items() if k in preset)

    assert run.image.shape == SOURCE.shape
    assert (run.image != SOURCE)[~MASK].mean() > 0.5
    assert run.record["pasted_back"] is False
    assert run.record["prompt"] == given["prompt"]
    assert run.record["revision"].startswith("sha256:")
    assert "Euler" in run.record["sampler"]


@pytest.mark.parametrize("preset", ["sdxl-ip-adapter", "flux-kontext-inpaint", "qwen-edit-plus"])
def test_the_reference_moves_the_output_and_a_seed_repeats_it(preset, tiny, generate, watch):
    watch(preset)
    first, again = (generate(tiny(preset), "C", out=out).image for out in ("first", "again"))
    other = generate(tiny(preset), "C", reference=255 - REFERENCE).image
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(("preset", "track"), [("sdxl-controlnet", "B"), ("sdxl-ip-adapter", "C")])
def test_an_adapter_is_scaled_and_recorded(preset, track, tiny, generate):
    full = generate(tiny(preset), track)
    none = generate(tiny(preset) | {"adapter_scale": 0}, track, out="none")
    assert not np.array_equal(full.image, none.image)
    assert full.record["settings"]["adapter"] == {
        "model": tiny(preset)["adapter"],
        "revision": full.record["asked"]["settings"]["adapter_revision"],
        "scale": 1,
    }


def test_settings_reach_the_pipeline(tiny, generate, watch, monkeypatch):
    calls, watermarks = watch("sdxl-inpaint"), []
    module = sys.modules[diffusers.StableDiffusionXLInpaintPipeline.__module__]
    monkeypatch.setattr(module, "is_invisible_watermark_available", lambda: True)
    monkeypatch.setattr(module, "StableDiffusionXLWatermarker", watermarks.clear, raising=False)
    watermarks.append("none was made")
    settings = {"steps": 4, "strength": 0.5, "guidance": 2, "arguments": {"negative_prompt": "it"}}
    run = generate(tiny("sdxl-inpaint") | settings | {"dtype": "bfloat16"})
    wanted = {"num_inference_steps": 4, "guidance_scale": 2, "negative_prompt": "it"}
    assert wanted.items() <= calls[0].arguments.items()
    assert wanted.items() <= run.record["settings"]["arguments"].items()
    assert len(calls[0].passes) == run.record["settings"]["steps_run"] == 2
    assert watermarks
    assert editor.Diffusers(preset="sdxl-inpaint").steps == 50


@pytest.mark.parametrize(
    ("preset", "track", "budget", "size"),
    [
        ("instruct-pix2pix", "A", {}, (104, 48)),
        ("flux-kontext-inpaint", "C", {"max_pixels": 2048}, (64, 32)),
        ("flux-fill", "B", {"min_pixels": 8192}, (128, 64)),
        ("qwen-edit-plus", "C", {}, (96, 64)),
    ],
)
def test_an_odd_size_keeps_its_shape(preset, track, budget, size, tiny, generate, watch):
    watch(preset)
    run = generate(tiny(preset) | budget, track, source=picture(2, 101, 51), reference=SOURCE)
    assert (run.record["height"], run.record["width"]) == size


def test_a_frame_blacked_out_by_the_safety_checker_is_a_refusal(tmp_path, tiny, generate):
    tiny_pipelines.instruct_pix2pix(censoring=True).save_pretrained(tmp_path / "strict")
    run = generate(tiny("instruct-pix2pix") | {"model": "strict"}, "A")
    assert (run.record["status"], run.image) == ("refused", None)
    assert "safety checker" in run.record["reason"]


def test_an_overflow_is_a_failure_and_not_a_black_frame(tiny, generate):
    run = generate(tiny("sdxl-inpaint") | {"guidance": 1e300})
    assert (run.record["status"], run.image) == ("failed", None)
    assert "not finite" in run.record["reason"]


@pytest.mark.parametrize(
    ("error", "offload", "words"),
    [
        (torch.OutOfMemoryError("CUDA out of memory."), "none", 'offload = "model"'),
        (RuntimeError("MPS backend out of memory"), "model", 'offload = "sequential"'),
        (MemoryError(), "none", "main memory"),
    ],
)
def test_out_of_memory_names_the_way_out(error, offload, words, tiny, generate, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(diffusers.FluxTransformer2DModel, "forward", fail)
    run = generate(tiny("flux-fill") | {"offload": offload})
    assert (run.status, run.record) == (4, None)
    assert words in " ".join(run.err.split())


@pytest.mark.parametrize(
    ("offload", "method"),
    [("model", "enable_model_cpu_offload"), ("sequential", "enable_sequential_cpu_offload")],
)
def test_an_offloaded_pipeline_is_never_moved_whole(offload, method):
    pipeline = create_autospec(diffusers.DiffusionPipeline, instance=True)
    loading.place(pipeline, "cuda:1", offload)
    getattr(pipeline, method).assert_called_once_with(device="cuda:1")
    pipeline.to.assert_not_called()


def test_the_weights_are_freed_when_the_system_ends(tiny, generate, watch, monkeypatch):
    monkeypatch.setattr(running, "free_memory", loading.free_memory)
    calls = watch("flux-fill")
    assert generate(tiny("flux-fill")).status == 0
    assert calls[0].pipeline() is None


def test_a_moved_branch_is_refused_until_the_commit_is_pinned(
    tmp_path, hub, tiny, generate, monkeypatch
):
    settings, asked = tiny("flux-fill") | {"model": "maker/fill"}, []

    def download(name, revision, **_):
        asked.append((name, revision))
        return tiny("flux-fill")["model"]

    monkeypatch.setattr(diffusers.DiffusionPipeline, "download", download)
    (main := hub / "models--maker--fill/refs/main").parent.mkdir(parents=True)
    main.write_text(OLD)
    assert generate(settings).record["revision"] == OLD

    main.write_text(NEW)
    (tmp_path / "out/s/records/t.json").rename(tmp_path / "out/s/records/earlier.json")
    (tmp_path / "out/s/t.png").rename(tmp_path / "out/s/earlier.png")
    moved = generate(settings)
    assert (moved.status, moved.record) == (2, None)
    assert OLD in moved.err
    assert NEW in moved.err
    assert generate(settings | {"revision": OLD, "offload": "model"}).record["revision"] == OLD
    assert asked == [("maker/fill", OLD)] * 2


def test_changed_local_weights_are_noticed(tmp_path, tiny, generate):
    model = shutil.copytree(tiny("flux-fill")["model"], tmp_path / "mine")
    (model / "vae").rename(tmp_path / "vae")
    (model / "vae").symlink_to(tmp_path / "vae")
    settings = tiny("flux-fill") | {"model": "mine"}
    assert generate(settings).status == 0
    tiny_pipelines.vae(16).save_pretrained(tmp_path / "vae")
    run = generate(settings)
    assert run.status == 2
    assert "revision" in run.err


@pytest.mark.parametrize("component", ["vae", "text_encoder"])
def test_pickled_weights_are_not_loaded(component, tmp_path, tiny, generate):
    model = shutil.copytree(tiny("flux-fill")["model"], tmp_path / "mine")
    (weights,) = (model / component).glob("*.safetensors")
    name = "diffusion_pytorch_model.bin" if component == "vae" else "pytorch_model.bin"
    torch.save(load_file(weights), weights.with_name(name))
    weights.unlink()
    run = generate(tiny("flux-fill") | {"model": "mine"})
    assert (run.status, run.record) == (4, None)
    assert "safetensors" in run.err


@pytest.mark.parametrize(
    ("settings", "track", "words"),
    [
        ({"preset": "flux-fil"}, "B", "Did you mean 'flux-fill'?"),
        ({"preset": "flux-fill"}, "C", "cannot take track C"),
        ({"preset": "flux-kontext", "strength": 0.5}, "A", "pure noise"),
        ({"preset": "flux-fill", "strength": 0.01}, "B", "none of the 50 steps"),
        ({"preset": "flux-fill", "adapter_scale": 1}, "B", "has no ControlNet"),
        ({"preset": "qwen-edit", "max_pixels": 4096}, "A", "always uses 1,048,576"),
        ({"preset": "flux-fill", "min_pixels": 2**21}, "B", "above max_pixels"),
        ({"preset": "flux-fill", "model": "./absent"}, "B", "neither a folder"),
        ({"preset": "flux-fill", "model": ".", "revision": "v1"}, "B", "has no revision"),
        ({"preset": "sdxl-inpaint", "arguments": {"padding_mask_crop": 8}}, "B", "pastes"),
        ({"preset": "qwen-edit", "arguments": {"true_cfg_scale": 2}}, "A", "Set guidance"),
        ({"preset": "sdxl-inpaint", "arguments": {"clip_skp": 1}}, "B", "mean 'clip_skip'?"),
    ],
)
def test_bad_settings_are_refused_up_front(settings, track, words, generate):
    run = generate(settings, track)
    assert run.status == 2
    assert words in " ".join(run.err.split())


def test_a_model_out_of_reach_stops_a_run_but_not_a_dry_run(generate):
    assert generate({"preset": "flux-fill"}, "B", "--dry-run").status == 0
    run = generate({"preset": "flux-fill"})
    assert run.status == 4
    assert "FLUX.1-Fill-dev: cannot find" in " ".join(run.err.split())


def test_qwen_asks_for_torchvision_before_it_loads(generate, monkeypatch):
    monkeypatch.setattr(editor, "find_spec", lambda name: None)
    run = generate({"preset": "qwen-edit"}, "A")
    assert run.status == 4
    assert "pip install torchvision" in " ".join(run.err.split())


def test_importing_loads_no_heavy_package():
    code = "import sys, editgauge.editors.diffusers; print({'torch', 'diffusers'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
