"""The choice is tested with an editor whose quality follows from the merged file it is given."""

import json
from contextlib import contextmanager

import numpy as np
import pytest
import torch

from editgauge.editors.base import Edit, Failure
from editgauge.editors.tryon.adapter import Adapter, LowRank
from editgauge.editors.tryon.adapter_files import read_adapter, write_adapter
from editgauge.editors.tryon.editor import TryOn
from tests import tiny_pipelines
from tests.fakes import box_mask, picture, save, write_manifest
from tests.tryon.random_adapters import MLP, QUERY, random_adapter

pytestmark = pytest.mark.slow

KINDS = {"saree": 12, "shirt": 6}
SYSTEM = '[[system]]\nname = "plain"\ntrack = "C"\neditor = "tryon"\nmodel = "model"\n'


def make_suite(folder, kinds):
    """The reference's brightness tells an editor the kind, and the source is the truth."""
    rows = []
    save(folder / "mask.png", box_mask(32, 32))
    for number, kind in enumerate(kinds):
        save(folder / f"{number}.png", picture(number, 32, 32))
        save(folder / f"{kind}.png", np.full((32, 32, 3), 200 * (kind == "saree"), np.uint8))
        files = {"source": f"{number}.png", "truth": f"{number}.png", "mask": "mask.png"}
        rows.append({"id": number, **files, "reference": f"{kind}.png", "category": kind})
    write_manifest(folder / "tasks.csv", rows)


@pytest.fixture
def sweep(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "systems.toml").write_text(SYSTEM)

    def run(*arguments):
        common = ("tasks.csv", "systems.toml", "--out", "sweep", "--protocol", "pixels")
        return cli("adapter", "sweep", *common, *arguments)

    return run


@pytest.fixture
def editor(sweep, tmp_path, monkeypatch):
    """`drape` helps sarees, and harms shirts above a weight of 0.5. `noise` harms both."""
    make_suite(tmp_path, [kind for kind, count in KINDS.items() for _ in range(count)])
    (tmp_path / "model").mkdir()
    for name, layer in (("drape", QUERY), ("noise", MLP)):
        unit = LowRank(torch.ones(1, 1), torch.ones(1, 1), alpha=1)
        write_adapter(Adapter({layer: unit}), tmp_path / f"{name}.safetensors")
    state = {"calls": 0, "failing": None}

    @contextmanager
    def start(self, context):
        layers = read_adapter(self.adapter_path(context.folder)).layers if self.adapter else {}
        drape, harm = (float(layers[n].update()) if n in layers else 0 for n in (QUERY, MLP))

        def edit(request):
            state["calls"] += 1
            if drape == state["failing"] and not request.reference.any():
                raise Failure("out of memory")
            level = 30 * (1 - drape) ** 0.5 if request.reference.any() else 10 + 12 * (drape > 0.5)
            noise = np.random.default_rng(0).normal(0, level + 20 * harm, request.source.shape)
            return Edit((request.source + noise).clip(0, 255).astype(np.uint8))

        yield edit

    monkeypatch.setattr(TryOn, "start", start)
    monkeypatch.setattr(TryOn, "faults", lambda *_: [])
    monkeypatch.setattr(TryOn, "require_ready", lambda *_: None)
    monkeypatch.setattr(TryOn, "identity", lambda self, _: {"adapter": self.adapter})
    return state


def test_the_best_total_loses_if_it_harms_a_slice_and_a_wider_grid_resumes(sweep, editor, tmp_path):
    done = sweep("drape.safetensors:0.25,1", "--json")
    assert json.loads(done.out)["winner"] == "merge_0.25"
    assert editor["calls"] == 3 * 18

    done = sweep("drape.safetensors:0.25,0.5,1")
    found = json.loads((tmp_path / "sweep" / "sweep.json").read_text())
    assert editor["calls"] == 4 * 18
    assert (done.status, found["winner"]) == (0, "merge_0.5")
    assert float(read_adapter(tmp_path / found["adapter"]).layers[QUERY].update()) == 0.5
    assert [(t["name"], t["comparison"]["outcome"]) for t in found["trials"]] == [
        ("merge_1", "regression"),
        ("merge_0.5", "pass"),
        ("merge_0.25", "pass"),
    ]
    assert "category=shirt" in done.out
    assert "chosen on this suite" in done.out

    refused = sweep("noise.safetensors:0.5")
    assert refused.status == 2
    assert "(merge_0.5) of other adapters" in refused.err


def test_it_says_when_no_merge_passes(sweep, editor):
    done = sweep("drape.safetensors:0", "noise.safetensors:0,1", "--json")
    found = json.loads(done.out)
    assert (done.status, found["winner"], found["adapter"]) == (1, None, None)
    assert [trial["weights"] for trial in found["trials"]] == [[0, 1]]
    assert found["verdict"].startswith("No merge wins")


def test_a_merge_cannot_win_by_lacking_outputs_nor_by_the_baselines_lack(sweep, editor):
    for failing, message in ((0, "The baseline plain lacks 6"), (0.5, "merge_0.5 lacks 6")):
        editor["failing"] = failing
        done = sweep("drape.safetensors:0.5")
        assert done.status == 4
        assert message in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--metric", "sim"], "Did you mean 'ssim'?"),
        (["--by", "categry"], "Did you mean 'category'?"),
        (["--margin", "-1"], "--margin"),
        (["--baseline", "plan"], "Did you mean 'plain'?"),
        (["--system", "other"], "no tryon system is 'other'"),
    ],
)
def test_bad_options_are_found_before_any_work(sweep, editor, tmp_path, arguments, message):
    done = sweep("drape.safetensors", *arguments)
    assert (done.status, editor["calls"]) == (2, 0)
    assert message in done.err
    assert not (tmp_path / "sweep").exists()


def test_the_real_pipeline_runs_each_merge_and_one_task_decides_nothing(sweep, tmp_path):
    make_suite(tmp_path, ["saree"])
    tiny_pipelines.save_tiny("flux-fill", tmp_path / "model")
    (tmp_path / "systems.toml").write_text(SYSTEM + 'steps = 1\ndtype = "float32"\n')
    write_adapter(random_adapter(0), tmp_path / "a.safetensors")
    done = sweep("a.safetensors")
    images = {file.read_bytes() for file in (tmp_path / "sweep" / "outputs").glob("*/0.png")}
    assert len(images) == 3
    assert done.status == 3
    assert "No merge is shown to be no worse" in done.out
