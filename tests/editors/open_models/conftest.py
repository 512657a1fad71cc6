import functools
import json
import sys
import weakref
from dataclasses import replace
from types import SimpleNamespace

import diffusers
import huggingface_hub
import pytest
import tomli_w

import editgauge
from editgauge.editors.diffusers import editor
from editgauge.editors.diffusers.presets import PRESETS
from tests import tiny_pipelines
from tests.editors.open_models.scene import MASK, REFERENCE, SOURCE
from tests.fakes import box_mask, save, write_manifest


@pytest.fixture(scope="session")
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
def generate(tmp_path, cli):
    """Return a function that runs one system on a suite of one task."""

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
            call.dtype = pipeline.dtype
            if name.startswith("qwen"):
                pipeline.processor = tiny_pipelines.qwen_processor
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
    monkeypatch.setattr(editor, "find_spec", lambda name: "found")
    monkeypatch.setitem(PRESETS, name, replace(PRESETS[name], fixed_pixels=pixels))
