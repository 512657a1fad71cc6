"""Flux's linear layers, under the names that diffusers and the original code give them."""

import re
from collections.abc import Mapping

from editgauge.editors.tryon.adapter import LowRank

_DOUBLE = "transformer_blocks.{}."
_SINGLE = "single_transformer_blocks.{}."
_SWAPPED = "final_layer_adaLN_modulation_1"
_WITH_MLP = "single_blocks_{}_linear1"


def _within(block: str, *names: str) -> tuple[str, ...]:
    return tuple(block + name for name in names)


# One original layer may be several of diffusers', stacked by rows.
_ORIGINAL: Mapping[str, tuple[str, ...]] = {
    "double_blocks_{}_img_attn_qkv": _within(_DOUBLE, "attn.to_q", "attn.to_k", "attn.to_v"),
    "double_blocks_{}_img_attn_proj": _within(_DOUBLE, "attn.to_out.0"),
    "double_blocks_{}_img_mlp_0": _within(_DOUBLE, "ff.net.0.proj"),
    "double_blocks_{}_img_mlp_2": _within(_DOUBLE, "ff.net.2"),
    "double_blocks_{}_img_mod_lin": _within(_DOUBLE, "norm1.linear"),
    "double_blocks_{}_txt_attn_qkv": _within(
        _DOUBLE, "attn.add_q_proj", "attn.add_k_proj", "attn.add_v_proj"
    ),
    "double_blocks_{}_txt_attn_proj": _within(_DOUBLE, "attn.to_add_out"),
    "double_blocks_{}_txt_mlp_0": _within(_DOUBLE, "ff_context.net.0.proj"),
    "double_blocks_{}_txt_mlp_2": _within(_DOUBLE, "ff_context.net.2"),
    "double_blocks_{}_txt_mod_lin": _within(_DOUBLE, "norm1_context.linear"),
    _WITH_MLP: _within(_SINGLE, "attn.to_q", "attn.to_k", "attn.to_v", "proj_mlp"),
    "single_blocks_{}_linear2": _within(_SINGLE, "proj_out"),
    "single_blocks_{}_modulation_lin": _within(_SINGLE, "norm.linear"),
    "img_in": ("x_embedder",),
    "txt_in": ("context_embedder",),
    "time_in_in_layer": ("time_text_embed.timestep_embedder.linear_1",),
    "time_in_out_layer": ("time_text_embed.timestep_embedder.linear_2",),
    "guidance_in_in_layer": ("time_text_embed.guidance_embedder.linear_1",),
    "guidance_in_out_layer": ("time_text_embed.guidance_embedder.linear_2",),
    "vector_in_in_layer": ("time_text_embed.text_embedder.linear_1",),
    "vector_in_out_layer": ("time_text_embed.text_embedder.linear_2",),
    _SWAPPED: ("norm_out.linear",),
    "final_layer_linear": ("proj_out",),
}
_XLABS = {
    "double_blocks_{}_processor_qkv_lora1": _ORIGINAL["double_blocks_{}_img_attn_qkv"],
    "double_blocks_{}_processor_qkv_lora2": _ORIGINAL["double_blocks_{}_txt_attn_qkv"],
    "double_blocks_{}_processor_proj_lora1": _ORIGINAL["double_blocks_{}_img_attn_proj"],
    "double_blocks_{}_processor_proj_lora2": _ORIGINAL["double_blocks_{}_txt_attn_proj"],
    "single_blocks_{}_processor_qkv_lora": _ORIGINAL[_WITH_MLP][:3],
    "single_blocks_{}_processor_proj_lora": _ORIGINAL["single_blocks_{}_linear2"],
}
# kohya writes underscores for dots, so every name is looked up in that form.
_TARGETS = {
    **_ORIGINAL,
    **_XLABS,
    **{name.replace(".", "_"): (name,) for names in _ORIGINAL.values() for name in names},
}
_BLOCK_NUMBER = re.compile(r"(?<=blocks_)\d+")
_WIDTH_IS_OUTPUT = re.compile(r"(embedder|linear_1|net\.2|\d\.proj_out)$")


def to_diffusers(name: str, layer: LowRank) -> dict[str, LowRank]:
    """Return an update by diffusers' names, split where the original layer is fused.

    Raises:
        ValueError: Flux has no such layer, or not in that shape.
    """
    flat = name.replace(".", "_")
    template = _BLOCK_NUMBER.sub("{}", flat)
    if template not in _TARGETS or "{" in name:
        raise ValueError("Flux's transformer has no linear layer of that name")
    block = [int(number) for number in _BLOCK_NUMBER.findall(flat)]
    names = [target.format(*block) for target in _TARGETS[template]]
    up, width = layer.up, layer.down.shape[1]
    if template == _SWAPPED:  # The original gives shift then scale, and diffusers the reverse.
        up = up.roll(len(up) // 2, dims=0)
    rows = [len(up)]
    if len(names) > 1:
        rows = [width] * 3 + ([len(up) - 3 * width] if template == _WITH_MLP else [])
        if sum(rows) != len(up) or rows[-1] < 1:
            raise ValueError(f"its {len(up)} rows do not split into q, k and v of width {width}")
    parts = zip(names, up.split(rows), strict=True)
    return {target: LowRank(layer.down, part, layer.alpha) for target, part in parts}


def model_width(name: str, layer: LowRank) -> int:
    """Return the width of the transformer that an update was made for."""
    return len(layer.up) if _WIDTH_IS_OUTPUT.search(name) else layer.down.shape[1]
