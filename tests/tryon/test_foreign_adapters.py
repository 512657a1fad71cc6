"""LoRA files as other trainers name and scale them, and the devices that editors meet."""

import json
import logging

import pytest
import torch
from safetensors.torch import save_file

from editgauge.backbones import devices
from editgauge.core.errors import InputError, ResourceError
from editgauge.editors.own.arguments import placeholder_problems
from editgauge.editors.tryon.adapter_files import read_adapter
from editgauge.editors.tryon.lora_config import parse_settings

TO_Q = "transformer_blocks.0.attn.to_q"


def factors(rows, columns=16, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(4, columns, generator=generator), torch.randn(rows, 4, generator=generator)


def written(folder, tensors, **header):
    save_file(tensors, folder / "a.safetensors", header)
    return folder / "a.safetensors"


@pytest.mark.parametrize(
    ("key", "parts", "layer"),
    [
        ("double_blocks.0.processor.qkv_lora1.{}.weight", ("down", "up"), TO_Q),
        ("single_blocks.0.processor.qkv_lora.{}.weight", ("down", "up"), f"single_{TO_Q}"),
        ("base_model.model.double_blocks.0.img_attn.qkv.lora_{}.weight", "AB", TO_Q),
    ],
    ids=["XLabs", "XLabs single", "fal"],
)
def test_other_names_load_and_the_assumed_alpha_is_stated(cli, tmp_path, key, parts, layer):
    down, up = factors(48)
    file = written(tmp_path, dict(zip(map(key.format, parts), (down, up), strict=True)))
    torch.testing.assert_close(read_adapter(file).layers[layer].update().float(), up[:16] @ down)
    done = cli("adapter", "merge", file, "--out", tmp_path / "merged.safetensors")
    assert (done.status, "has no alpha" in done.err) == (0, True)


def test_kohyas_split_qkv_loads_at_its_trained_strength(tmp_path):
    downs, ups = zip(*(factors(16, seed=seed) for seed in range(3)), strict=True)
    name = "lora_unet_double_blocks_0_img_attn_qkv"
    tensors = {f"{name}.lora_down.weight": torch.cat(downs), f"{name}.alpha": torch.tensor(2.0)}
    tensors[f"{name}.lora_up.weight"] = torch.block_diag(*ups)
    header = {"ss_network_dim": "4", "ss_network_args": json.dumps({"split_qkv": "True"})}
    adapter = read_adapter(written(tmp_path, tensors, **header))
    torch.testing.assert_close(adapter.layers[TO_Q].update().float(), 2 / 4 * ups[0] @ downs[0])
    assert not adapter.alpha_is_assumed


@pytest.mark.parametrize("start", ["astra", "pissa", "not yet invented"])
def test_only_starts_that_are_known_to_leave_the_base_alone_are_taken(start):
    with pytest.raises(InputError, match=start):
        parse_settings({"init_lora_weights": start}, "adapter_config.json")


@pytest.mark.parametrize(
    ("start", "is_refused"),
    [
        (["cmd", "/C", "edit"], True),
        ([r"C:\tools\Edit.BAT"], True),
        (["powershell.exe", "-Command", "edit"], True),
        (["pwsh", "-File", "edit.ps1"], False),
        (["python", "edit.py"], False),
    ],
)
def test_an_instruction_never_reaches_a_windows_shell(start, is_refused):
    assert (
        bool(list(placeholder_problems([*start, "{instruction}", "{output}"], "A"))) == is_refused
    )


def test_a_gpu_that_pytorch_cannot_use_is_not_passed_over_in_silence(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(devices.shutil, "which", lambda name: name)
    with caplog.at_level(logging.WARNING):
        assert devices.resolve_device("auto") == "cpu"
    assert "cannot use it" in caplog.text
    with pytest.raises(ResourceError, match="cannot use it"):
        devices.resolve_device("cuda")


@pytest.mark.parametrize("said", ["DefaultCPUAllocator: not enough memory", "Invalid buffer size"])
def test_every_platforms_words_for_a_full_memory_are_known(said):
    assert devices.is_out_of_memory(RuntimeError(said))
