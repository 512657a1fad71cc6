import re
import runpy
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
import tomli_w
import torch

import editgauge
from editgauge.editors.tryon.adapter import Adapter, LowRank
from editgauge.editors.tryon.adapter_files import write_adapter
from tests.fakes import box_mask, picture, save, write_manifest
from tests.tiny_pipelines import save_controlnet, save_tiny

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def write_tiny_systems(folder):
    """Write the example with tiny checkpoints and one step, and otherwise as it is."""
    example = tomllib.loads((ROOT / "examples/tryon-comparison.toml").read_text())
    flux = save_tiny("flux-fill", folder / "flux")
    for system in example["system"]:
        system |= {"steps": 1, "dtype": "float32", "model": str(flux)}
        if system.get("preset") == "sdxl-controlnet":
            system["model"] = str(save_tiny("sdxl-controlnet", folder / "sdxl"))
            system["adapter"] = str(save_controlnet(folder / "controlnet"))
    (folder / "tryon-comparison.toml").write_text(tomli_w.dumps(example))
    torch.manual_seed(0)
    layers = {"proj_out": LowRank(torch.randn(2, 32), torch.randn(64, 2), 2)}
    write_adapter(Adapter(layers), folder / "merged.safetensors")
    return [system["name"] for system in example["system"]]


def write_suite(folder):
    mask = box_mask(96, 64)
    hand = mask & False
    hand[40:56, 24:40] = True
    rows = []
    for number, category in enumerate(["saree", "t-shirt"] * 2):
        photos = ("source", "reference", "truth")
        images = {name: picture(10 * number + n, 96, 64) for n, name in enumerate(photos)}
        images |= {"mask": mask, "occluders": hand}
        files = {name: save(folder / f"{name}/{number}.png", a) for name, a in images.items()}
        rows.append({"id": number, **files, "instruction": f"a {category}", "category": category})
    write_manifest(folder / "tasks.csv", rows)


def expanded(word):
    """Expand a star as a shell does, which leaves hidden files out."""
    return sorted(Path().glob(word.replace("*", "[!.]*"))) or [word]


def test_the_documented_commands_give_the_table(cli, backbone, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = write_tiny_systems(tmp_path / "examples")
    write_suite(tmp_path)
    page = (ROOT / "docs/tryon-model.md").read_text().partition("## Comparing")[2]
    *commands, script = map(shlex.split, re.search(r"```sh\n(.*?)```", page, re.S)[1].splitlines())
    for _, *words in commands:
        result = cli(*(path for word in words for path in expanded(word)))
        assert result.status == 0, result.err

    def table(*options):
        monkeypatch.setattr(sys, "argv", [*script[1:], *options])
        runpy.run_path(str(ROOT / script[1]), run_name="__main__")
        lines = capsys.readouterr().out.splitlines()
        header, _, *rows = (line.strip("| ").split(" | ") for line in lines)
        return {row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in rows}

    found = table()
    run = editgauge.load_run(script[2])
    assert sorted(found) == sorted(names)
    for name, row in found.items():
        scores = run.scores[run.scores["system"] == name].set_index("task")
        whole = run.set_scores.query("system == @name and metric == 'fd_dinov2' and axis == ''")
        assert len(row) == 4
        assert row["fd_dinov2 ↓"] == f"{whole['value'].item():.1f} (n=4)"
        assert row["SSIM, saree ↑"].startswith(f"{scores['ssim'][['0', '2']].mean():.3f} [")
    assert found["pipeline"]["Occlusion pass rate ↑"].startswith("100% [")
    assert found["flux-fill"]["Occlusion pass rate ↑"].startswith("0% [")

    simulated = [
        {"rater": rater, "task": task, "system": "pipeline", "value": "pass" if task else "fail"}
        for rater in "abc"
        for task in range(4)
    ]
    write_manifest(tmp_path / "votes.csv", simulated)
    rated = table("--study", "votes.csv")
    assert rated["pipeline"]["Occlusion, people ↑"].startswith("75% [")
    assert rated["flux-fill"]["Occlusion, people ↑"] == "–"

    write_manifest(tmp_path / "votes.csv", [row | {"system": "other"} for row in simulated])
    with pytest.raises(SystemExit, match="2"):
        table("--study", "votes.csv")
