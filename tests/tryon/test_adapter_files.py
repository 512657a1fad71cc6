import copy
import json

import accelerate
import peft
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from editgauge.core.errors import InputError
from editgauge.editors.tryon.adapter import Adapter, LowRank
from editgauge.editors.tryon.adapter_files import read_adapter, write_adapter
from editgauge.editors.tryon.applying import apply_adapter
from tests import tiny_pipelines
from tests.tryon.random_adapters import (
    MLP,
    QUERY,
    SINGLE_OUT,
    WIDTH,
    assert_same_updates,
    low_rank,
    peft_updates,
    random_adapter,
    updates,
)

A, B = (f"transformer.{QUERY}.lora_{factor}.weight" for factor in "AB")


@pytest.fixture(scope="module")
def original():
    torch.manual_seed(0)
    return tiny_pipelines.flux_fill()


@pytest.fixture
def pipeline(original):
    return type(original)(
        **original.components | {"transformer": copy.deepcopy(original.transformer)}
    )


@pytest.fixture
def file(tmp_path):
    return tmp_path / "lora.safetensors"


def predict(transformer):
    torch.manual_seed(1)
    shapes = {
        "hidden_states": (1, 4, 384),
        "encoder_hidden_states": (1, 3, WIDTH),
        "pooled_projections": (1, WIDTH),
        "timestep": (1,),
        "guidance": (1,),
        "img_ids": (4, 3),
        "txt_ids": (3, 3),
    }
    with torch.no_grad():
        return transformer(**{key: torch.rand(shape) for key, shape in shapes.items()}).sample


def kohya(shapes, rank=3, alpha=1.5):
    torch.manual_seed(0)
    tensors = {}
    for name, shape in shapes.items():
        layer = low_rank(*shape, rank)
        parts = {"lora_down.weight": layer.down, "lora_up.weight": layer.up}
        parts |= {"alpha": torch.tensor(alpha)} if alpha else {}
        tensors |= {f"{name}.{part}": tensor for part, tensor in parts.items()}
    return tensors


def test_an_adapter_comes_back_as_it_was_written_and_always_in_the_same_bytes(file):
    adapter = random_adapter(0, control="depth")
    written = set()
    for _ in range(5):
        write_adapter(adapter, file)
        written.add(file.read_bytes())
    back = read_adapter(file)
    assert len(written) == 1
    assert_same_updates(updates(back), updates(adapter), 0)
    assert all(back.layers[name].alpha == one.alpha for name, one in adapter.layers.items())
    assert (back.control.kind, back.origin) == ("depth", {"seed": 0})
    assert torch.equal(back.control.weight, adapter.control.weight)


# peft matches names by their ends, and `proj_out` ends the single blocks' too.
@pytest.mark.parametrize(
    "names", [[QUERY, MLP, SINGLE_OUT, "proj_out", "x_embedder"], ["proj_out"]]
)
@pytest.mark.filterwarnings("error:.*(target|pattern)")
def test_diffusers_loads_our_file_at_its_strength(pipeline, file, names):
    adapter = random_adapter(0, names, control="pose")
    write_adapter(adapter, file)
    ours = copy.deepcopy(pipeline.transformer)
    plain = predict(ours)
    apply_adapter(ours, read_adapter(file))
    pipeline.load_lora_weights(file)
    assert_same_updates(peft_updates(pipeline.transformer), updates(adapter))
    torch.testing.assert_close(predict(ours), predict(pipeline.transformer))
    assert (predict(ours) - plain).abs().max() > 0.01


@pytest.mark.parametrize("rslora", [False, True])
@pytest.mark.parametrize("saver", ["peft", "pipeline", "model"])
def test_files_of_peft_and_diffusers_keep_their_strength(pipeline, tmp_path, saver, rslora):
    config = peft.LoraConfig(
        r=4,
        lora_alpha=16,
        target_modules=["to_q", "to_out.0", "proj_out"],
        rank_pattern={"^proj_out": 2},
        alpha_pattern={"attn.to_q": 3},
        use_rslora=rslora,
        init_lora_weights=False,
    )
    model = pipeline.transformer
    if saver == "peft":
        peft.get_peft_model(model, config).save_pretrained(tmp_path)
    else:
        model.add_adapter(config)
    if saver == "model":
        model.save_lora_adapter(tmp_path)
    if saver == "pipeline":
        layers = peft.get_peft_model_state_dict(model)
        pipeline.save_lora_weights(
            tmp_path, layers, transformer_lora_adapter_metadata=config.to_dict()
        )
    for path in (tmp_path, *tmp_path.glob("*.safetensors")):
        assert_same_updates(updates(read_adapter(path)), peft_updates(model))


def test_a_file_that_states_no_alpha_counts_as_diffusers_counts_it(pipeline, file):
    layer = low_rank(WIDTH, WIDTH)
    save_file({A: layer.down, B: layer.up}, file)
    pipeline.load_lora_weights(file)
    assert_same_updates(updates(read_adapter(file)), peft_updates(pipeline.transformer))


def test_kohya_files_agree_with_diffusers_converter(pipeline, file):
    w = 3072  # The converter knows no other width for linear1.
    double = {"attn_qkv": (24, 8), "attn_proj": (8, 8), "mlp_0": (32, 8), "mlp_2": (8, 32)}
    double["mod_lin"] = (48, 8)
    shapes = {f"double_blocks_12_{s}_{k}": v for s in ("img", "txt") for k, v in double.items()}
    shapes |= {"single_blocks_3_linear2": (8, 40), "single_blocks_3_modulation_lin": (24, 8)}
    shapes |= {
        f"{e}_in_{s}_layer": (8, 8) for e in ("time", "vector", "guidance") for s in ("in", "out")
    }
    shapes |= {"img_in": (8, 384), "txt_in": (8, 16), "single_blocks_3_linear1": (7 * w, w)}
    # The converter drops the final layer's alpha, so here it has none.
    final = {"final_layer_adaLN_modulation_1": (16, 8), "final_layer_linear": (64, 8)}
    tensors = kohya(shapes) | kohya(final, alpha=None)
    save_file({f"lora_unet_{key}": tensor for key, tensor in tensors.items()}, file)
    theirs = {k.removeprefix("transformer."): v for k, v in pipeline.lora_state_dict(file).items()}
    layers = read_adapter(file).layers
    assert 2 * len(layers) == len(theirs)
    for name, layer in layers.items():
        down, up = (theirs[f"{name}.lora_{factor}.weight"] for factor in "AB")
        ours = layer.alpha / layer.rank * layer.up @ layer.down[:, :8]
        torch.testing.assert_close(ours, up @ down[:, :8])


@pytest.mark.parametrize(
    "name", ["lora_unet_single_blocks_0_linear1", "diffusion_model.single_blocks.0.linear1"]
)
def test_fused_layers_split_at_any_width_and_can_be_written_again(pipeline, file, name):
    tensors = kohya({name: (7 * WIDTH, WIDTH)})
    save_file(tensors, file)
    write_adapter(read_adapter(file), file)
    pipeline.load_lora_weights(file)
    found = peft_updates(pipeline.transformer)
    order = ("attn.to_q", "attn.to_k", "attn.to_v", "proj_mlp")
    fused = torch.cat([found[f"single_transformer_blocks.0.{part}"] for part in order])
    wanted = 0.5 * tensors[f"{name}.lora_up.weight"] @ tensors[f"{name}.lora_down.weight"]
    torch.testing.assert_close(fused.float(), wanted)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({f"transformer.{QUERY}.dora_scale": torch.ones(WIDTH)}, "only a LoRA's"),
        ({f"transformer.{MLP}.lora_A.weight": torch.ones(2, WIDTH)}, "no up factor"),
        ({f"transformer.{MLP}.alpha": torch.tensor(1.0)}, "no down or up factor"),
        ({f"transformer.{QUERY}.alpha": torch.ones(2)}, "not one number"),
        ({f"transformer.{QUERY}.lora_down.weight": torch.ones(4, WIDTH)}, "two names"),
        ({B: torch.ones(WIDTH, 3)}, "are not rank × inputs"),
        ({B: torch.full((WIDTH, 4), torch.nan)}, "NaN"),
        ({B: torch.ones(WIDTH, 4, dtype=torch.int8)}, "not floating-point"),
        ({"editgauge.control.weight": torch.ones(WIDTH, 64)}, "kind of its map"),
        (kohya({"lora_te1_text_model_encoder_layers_0_mlp_fc1": (8, 8)}), "a text encoder"),
        (kohya({"lora_unet_double_blocks_1_img_attn_qkv": (25, 8)}), "do not split"),
        (kohya({"lora_unet_single_blocks_1_linear1": (24, 8)}), "do not split"),
    ],
)
def test_a_tensor_without_a_use_is_named(file, extra, cause):
    save_file({A: torch.ones(4, WIDTH), B: torch.ones(WIDTH, 4)} | extra, file)
    with pytest.raises(InputError, match=cause) as caught:
        read_adapter(file)
    assert all(key in str(caught.value) for key in extra)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (None, "Put that file beside it"),
        ("{", "is not JSON"),
        ('{"r": 8}', "its rank is 4, but the adapter's configuration says 8"),
        ('{"r": 4, "lora_alpha": "big"}', "lora_alpha"),
        ('{"r": 4, "peft_type": "LOHA"}', "peft_type"),
        ('{"r": 4, "alpha_pattern": {"(": 1}}', "not a regular expression"),
        ('{"r": 4, "init_lora_weights": "pissa"}', "may change the base model"),
    ],
)
def test_a_peft_file_is_refused_unless_its_strength_is_known(file, config, cause):
    tensors = {A: torch.ones(4, WIDTH), B: torch.ones(WIDTH, 4)}
    save_file({k.replace("transformer.", "base_model.model."): v for k, v in tensors.items()}, file)
    if config:
        file.with_name("adapter_config.json").write_text(config)
    with pytest.raises(InputError, match=cause):
        read_adapter(file)


def test_pickles_cut_files_and_newer_formats_are_refused(file):
    write_adapter(random_adapter(0), file)
    whole, tensors = file.read_bytes(), {k: v.clone() for k, v in load_file(file).items()}
    with safe_open(file, "pt") as opened:
        assert json.loads(opened.metadata()["editgauge"])["format_version"] == 1
    for damage, cause in (
        (lambda: file.write_bytes(whole[:-9]), "not a whole safetensors file"),
        (lambda: file.write_bytes(b""), "not a whole safetensors file"),
        (lambda: torch.save(tensors, file), "never opened"),
        (lambda: save_file({}, file), "holds no tensors"),
        (lambda: save_file(tensors, file, {"editgauge": '{"format_version": 2}'}), "Upgrade"),
    ):
        damage()
        with pytest.raises(InputError, match=cause):
            read_adapter(file)


def test_layers_that_do_not_fit_the_model_are_named_and_nothing_is_applied(pipeline):
    model = pipeline.transformer
    before = predict(model)
    layers = {QUERY: low_rank(WIDTH, WIDTH), "x_embedder": low_rank(WIDTH, 128)}
    layers["transformer_blocks.7.attn.to_q"] = low_rank(WIDTH, WIDTH)
    with pytest.raises(InputError, match=r"(?s)blocks\.7\.attn\.to_q.*x_embedder \(32×128.*32×384"):
        apply_adapter(model, Adapter(layers))
    assert torch.equal(predict(model), before)


def test_an_update_too_small_for_bfloat16_weights_still_acts():
    model = torch.nn.ModuleDict({"one": torch.nn.Linear(2, 1, bias=False, dtype=torch.bfloat16)})
    model.one.weight.data = torch.tensor([[1.0, -1.0]], dtype=torch.bfloat16)
    update = LowRank(torch.ones(1, 2), torch.tensor([[2.0**-12]]), alpha=1)
    assert torch.equal((model.one.weight + update.update()).bfloat16(), model.one.weight)
    apply_adapter(model, Adapter({"one": update}))
    assert model.one(torch.ones(2, dtype=torch.bfloat16)).item() == 2.0**-11


@pytest.mark.parametrize("offload_first", [False, True])
def test_adapters_scale_add_up_and_survive_offloading(pipeline, offload_first):
    adapter, model = random_adapter(0), pipeline.transformer
    whole = copy.deepcopy(model)
    apply_adapter(whole, adapter)
    if offload_first:
        accelerate.cpu_offload(model, torch.device("cpu"))
    apply_adapter(model, adapter, scale=0.25)
    apply_adapter(model, adapter, scale=0.75)
    if not offload_first:
        accelerate.cpu_offload(model, torch.device("cpu"))
    assert model.proj_out.weight.is_meta
    torch.testing.assert_close(predict(model), predict(whole))
