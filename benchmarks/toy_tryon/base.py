"""The checkpoint to adapt: diffusers' Flux Fill, small, and taught only plain garments."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import torch

# diffusers looks for a component's parent class, by name, in the module that defines it.
from transformers import BatchEncoding, PreTrainedTokenizerFast

from benchmarks.toy_tryon.people import CELL, COLUMNS, PLAIN, ROWS, Fitting, draw_fittings
from tests import tiny_pipelines

GUIDANCE = 1.0
"""An embedded input. The toy knows only the value that it was trained with."""

_TEXT_TOKENS = 4
_COLOURS, _LATENT_CHANNELS = 3, 16
_USED = 4 * _COLOURS
_GAIN = 6.0
_BATCH, _LEARNING_RATE = 8, 4e-3


class ShortTokenizer(PreTrainedTokenizerFast):
    """Gives four tokens where Flux asks for 512, which would be ten times the canvas's."""

    def __call__(self, text: list[str], **options: Any) -> BatchEncoding:
        """Tokenize, cutting or padding to that length."""
        short = {"max_length": _TEXT_TOKENS, "truncation": True}
        return super().__call__(text, **options | short)


def save_base(folder: Path, *, steps: int, seed: int) -> Path:
    """Build the pipeline, pre-train its transformer, and save it as a checkpoint."""
    torch.manual_seed(seed)
    words = tiny_pipelines.tokenizer()
    pipeline = diffusers.FluxFillPipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True),
        vae=cell_vae(),
        text_encoder=tiny_pipelines.clip(),
        tokenizer=words,
        text_encoder_2=tiny_pipelines.t5(),
        tokenizer_2=ShortTokenizer(tokenizer_object=words.backend_tokenizer, pad_token="<pad>"),
        transformer=diffusers.FluxTransformer2DModel(
            in_channels=384,
            out_channels=64,
            num_layers=1,
            num_single_layers=2,
            attention_head_dim=16,
            num_attention_heads=4,
            joint_attention_dim=tiny_pipelines.WIDTH,
            pooled_projection_dim=tiny_pipelines.WIDTH,
            axes_dims_rope=(0, 8, 8),
            guidance_embeds=True,
        ),
    )
    # Every prompt encodes to zeros, so the toy needs no agreement on one.
    torch.nn.init.zeros_(pipeline.text_encoder.final_layer_norm.weight)
    torch.nn.init.zeros_(pipeline.text_encoder_2.encoder.final_layer_norm.weight)
    _pretrain(pipeline, draw_fittings(PLAIN, 256, (seed, 0)), steps)
    pipeline.save_pretrained(folder)
    return folder


@torch.no_grad()
def cell_vae() -> diffusers.AutoencoderKL:
    """Return a VAE whose first three latent channels hold each cell's colour.

    Its weights are set by hand: training one to reconstruct would take longer than all the rest.
    The next three channels repeat the colour, amplified and counted from black, since a cell's
    average would all but lose a pose map's thin lines. The other ten are 0.
    """
    vae = diffusers.AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        block_out_channels=(_COLOURS + 2,) * 4,
        norm_num_groups=1,
        latent_channels=_LATENT_CHANNELS,
        scaling_factor=1.0,
        shift_factor=0.0,
        use_quant_conv=False,
        use_post_quant_conv=False,
        mid_block_add_attention=False,
    )
    for parameter in vae.parameters():
        parameter.zero_()  # Residual blocks now pass their input on.
    same = torch.eye(_COLOURS + 2)
    for block in vae.encoder.down_blocks[:-1]:
        block.downsamplers[0].conv.weight[:, :, :2, :2] = same[:, :, None, None] / 4
    for block in vae.decoder.up_blocks[:-1]:
        block.upsamplers[0].conv.weight[:, :, 1, 1] = same
    for half in (vae.encoder, vae.decoder):
        _pass_colours(half)
    last, amplified = vae.encoder.conv_out, slice(_COLOURS, 2 * _COLOURS)
    last.weight[amplified], last.bias[amplified] = _GAIN * last.weight[:_COLOURS], _GAIN
    last.bias[_LATENT_CHANNELS:] = -30  # The log variance.
    return vae


def _pass_colours(half: torch.nn.Module) -> None:
    """Make an encoder's or decoder's first and last layers linear in the colours.

    Two large, opposite constants fix the group norm's variance, and their average tells the mean
    that it took away. A bias lifts everything to where SiLU is a straight line.
    """
    large, lift = 100.0, 20.0
    half.conv_in.weight[:_COLOURS, :_COLOURS, 1, 1] = torch.eye(_COLOURS)
    half.conv_in.bias[_COLOURS:] = torch.tensor([large, -large])
    half.conv_norm_out.weight.fill_(large * (2 / (_COLOURS + 2)) ** 0.5)
    half.conv_norm_out.bias.fill_(lift)
    half.conv_norm_out.bias[_COLOURS:] -= half.conv_in.bias[_COLOURS:]
    half.conv_out.weight[:_COLOURS, :_COLOURS, 1, 1] = torch.eye(_COLOURS)
    half.conv_out.weight[:_COLOURS, _COLOURS:, 1, 1] = -0.5


def _pretrain(
    pipeline: diffusers.FluxFillPipeline, fittings: Sequence[Fitting], steps: int
) -> None:
    """Train by flow matching, on the 12 of each token's 64 channels that the decoder reads."""
    model = pipeline.transformer
    clean, context = _tokens(fittings)
    _initialise(model)
    live = (torch.arange(64) < _USED).float()
    constants = {
        "guidance": torch.full((_BATCH,), GUIDANCE),
        "pooled_projections": torch.zeros(_BATCH, tiny_pipelines.WIDTH),
        "encoder_hidden_states": torch.zeros(_BATCH, _TEXT_TOKENS, tiny_pipelines.WIDTH),
        "txt_ids": torch.zeros(_TEXT_TOKENS, 3),
        "img_ids": pipeline._prepare_latent_image_ids(1, ROWS // 2, COLUMNS, "cpu", torch.float32),
    }
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.95), fused=True)
    for step in range(steps):
        share = min((step + 1) / 20, 1, 2 - 2 * step / steps)
        optimizer.param_groups[0]["lr"] = share * _LEARNING_RATE
        chosen = torch.randint(len(clean), (_BATCH,))
        target, level = clean[chosen], torch.rand(_BATCH)
        noise = torch.randn_like(target) * live
        noisy = torch.lerp(target, noise, level[:, None, None])
        flow = model(torch.cat([noisy, context[chosen]], -1), timestep=level, **constants).sample
        loss = torch.nn.functional.mse_loss(flow[..., :_USED], (noise - target)[..., :_USED])
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()


@torch.no_grad()
def _initialise(model: diffusers.FluxTransformer2DModel) -> None:
    """Start where a minute of training is enough."""
    # With these at zero the unused channels get no gradient, and their noise disturbs nothing.
    model.proj_out.weight.zero_()
    model.proj_out.bias.zero_()
    noisy, given, _ = model.x_embedder.weight.split([64, 64, 256], dim=1)
    for columns in (noisy, given):
        columns[:, :_USED] *= 5
        columns[:, _USED:] = 0
    # Layers with many equal or constant inputs would move too fast under Adam, so they stay fixed.
    model.time_text_embed.requires_grad_(False)
    model.time_text_embed.timestep_embedder.linear_2.requires_grad_(True)
    model.x_embedder.weight.register_hook(lambda gradient: gradient * (torch.arange(384) < 128))
    for name, weight in model.named_parameters():
        if name.endswith(("norm_q.weight", "norm_k.weight")):
            weight.fill_(1.5)  # Sharper attention, which is all that tells a token its place.


def _tokens(fittings: Sequence[Fitting]) -> tuple[torch.Tensor, torch.Tensor]:
    """Return each canvas's packed latent, and the 320 channels that Fill is given beside it."""
    cells = np.s_[::CELL, ::CELL]
    canvases = np.stack([np.hstack([f.reference, f.truth])[cells] for f in fittings])
    masks = np.stack([np.hstack([np.zeros_like(f.mask), f.mask])[cells] for f in fittings])
    latent = torch.zeros(len(fittings), _LATENT_CHANNELS, ROWS, 2 * COLUMNS)
    latent[:, :_COLOURS] = torch.from_numpy(canvases).permute(0, 3, 1, 2) / 127.5 - 1
    mask = torch.from_numpy(masks)[:, None].float()
    context = torch.cat([latent * (1 - mask), mask.expand(-1, CELL * CELL, -1, -1)], 1)
    pack = diffusers.FluxFillPipeline._pack_latents
    return pack(latent, *latent.shape), pack(context, *context.shape)
