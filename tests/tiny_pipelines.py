"""The real diffusers pipeline classes, with random weights of a few kilobytes.

`save_tiny(preset, folder)` writes a checkpoint that `model = folder` loads.
"""

import diffusers
import torch
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

WIDTH = 32
QWEN_PICTURE = 16
WORDS = "<pad> <unk> <eos> make it wood brick change the masked region to match reference image ."


def tokenizer():
    words = Tokenizer(models.WordLevel({w: n for n, w in enumerate(WORDS.split())}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    special = {"pad_token": "<pad>", "unk_token": "<unk>", "eos_token": "<eos>"}
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, model_max_length=77, **special
    )


_CLIP = {
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "projection_dim": WIDTH,
}
_CLIP_VISION = {**_CLIP, "image_size": 32, "patch_size": 16}


def clip(kind=transformers.CLIPTextModel):
    ids = {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
    return kind(transformers.CLIPTextConfig(vocab_size=16, **_CLIP, **ids)).eval()


def t5():
    sizes = {"d_model": WIDTH, "d_kv": 8, "d_ff": WIDTH, "num_layers": 1, "num_heads": 2}
    return transformers.T5EncoderModel(transformers.T5Config(vocab_size=16, **sizes)).eval()


def vae(channels):
    """Four levels keep the real factor of 8."""
    return diffusers.AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        block_out_channels=(4,) * 4,
        norm_num_groups=2,
        latent_channels=channels,
        shift_factor=0.1,
    )


_UNET = {
    "block_out_channels": (8, 16),
    "layers_per_block": 1,
    "norm_num_groups": 2,
    "attention_head_dim": 2,
    "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D"),
}
_SDXL = {
    "cross_attention_dim": 2 * WIDTH,
    "addition_embed_type": "text_time",
    "addition_time_embed_dim": 8,
    "projection_class_embeddings_input_dim": 6 * 8 + WIDTH,
}


def unet(**settings):
    up = ("CrossAttnUpBlock2D", "UpBlock2D")
    return diffusers.UNet2DConditionModel(sample_size=8, up_block_types=up, **_UNET, **settings)


def instruct_pix2pix(*, censoring=False):
    """With `censoring`, it has a real safety checker that objects to everything."""
    from diffusers.pipelines.stable_diffusion import StableDiffusionSafetyChecker

    checker = None
    if censoring:
        config = transformers.CLIPConfig(vision_config=_CLIP_VISION, projection_dim=WIDTH)
        checker = StableDiffusionSafetyChecker(config)
        checker.concept_embeds_weights.data.fill_(-2)
    return diffusers.StableDiffusionInstructPix2PixPipeline(
        vae=vae(4),
        text_encoder=clip(),
        tokenizer=tokenizer(),
        unet=unet(in_channels=8, cross_attention_dim=WIDTH),
        scheduler=diffusers.EulerAncestralDiscreteScheduler(steps_offset=1),
        safety_checker=checker,
        feature_extractor=checker and transformers.CLIPImageProcessor(size=32, crop_size=32),
        requires_safety_checker=False,
    )


def sdxl_inpaint():
    return diffusers.StableDiffusionXLInpaintPipeline(
        vae=vae(4),
        text_encoder=clip(),
        text_encoder_2=clip(transformers.CLIPTextModelWithProjection),
        tokenizer=tokenizer(),
        tokenizer_2=tokenizer(),
        unet=unet(in_channels=9, **_SDXL),
        scheduler=diffusers.EulerDiscreteScheduler(steps_offset=1),
    )


def sd3_inpaint():
    return diffusers.StableDiffusion3InpaintPipeline(
        transformer=diffusers.SD3Transformer2DModel(
            sample_size=8,
            num_layers=1,
            attention_head_dim=8,
            num_attention_heads=4,
            joint_attention_dim=2 * WIDTH,
            caption_projection_dim=32,
            pooled_projection_dim=2 * WIDTH,
            pos_embed_max_size=16,
        ),
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(),
        vae=vae(16),
        text_encoder=clip(transformers.CLIPTextModelWithProjection),
        text_encoder_2=clip(transformers.CLIPTextModelWithProjection),
        text_encoder_3=transformers.T5EncoderModel(
            transformers.T5Config(
                vocab_size=16, d_model=2 * WIDTH, d_kv=8, d_ff=WIDTH, num_layers=1, num_heads=2
            )
        ),
        tokenizer=tokenizer(),
        tokenizer_2=tokenizer(),
        tokenizer_3=tokenizer(),
    )


def _flux(kind, in_channels):
    return kind(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True),
        vae=vae(16),
        text_encoder=clip(),
        tokenizer=tokenizer(),
        text_encoder_2=t5(),
        tokenizer_2=tokenizer(),
        transformer=diffusers.FluxTransformer2DModel(
            in_channels=in_channels,
            out_channels=64,
            num_layers=1,
            num_single_layers=1,
            attention_head_dim=16,
            num_attention_heads=2,
            joint_attention_dim=WIDTH,
            pooled_projection_dim=WIDTH,
            axes_dims_rope=(4, 4, 8),
            guidance_embeds=True,
        ),
    )


def flux_fill():
    return _flux(diffusers.FluxFillPipeline, 384)


def flux_kontext():
    return _flux(diffusers.FluxKontextPipeline, 64)


def qwen_edit():
    """Put `qwen_processor` in place of its processor after loading it."""
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH}
    encoder = transformers.Qwen2_5_VLConfig(
        text_config={
            **sizes,
            "vocab_size": QWEN_PICTURE + 1,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_key_value_heads": 2,
            "rope_parameters": {"rope_type": "default", "mrope_section": [2, 3, 3]},
            "bos_token_id": 1,
            "eos_token_id": 2,
        },
        vision_config={**sizes, "depth": 1, "num_heads": 2, "out_hidden_size": WIDTH},
        image_token_id=QWEN_PICTURE,
    )
    return diffusers.QwenImageEditPipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True),
        vae=diffusers.AutoencoderKLQwenImage(base_dim=4, dim_mult=[1, 1, 1, 1], num_res_blocks=1),
        text_encoder=transformers.Qwen2_5_VLForConditionalGeneration(encoder),
        tokenizer=tokenizer(),
        processor=tokenizer(),
        transformer=diffusers.QwenImageTransformer2DModel(
            num_layers=1,
            attention_head_dim=16,
            num_attention_heads=2,
            joint_attention_dim=WIDTH,
            axes_dims_rope=(8, 4, 4),
        ),
    )


def qwen_processor(text, images, **_):
    """Do what Qwen's processor does, which cannot be built without torchvision."""
    sizes = {"shortest_edge": 56 * 56, "longest_edge": 112 * 112}
    pixels = transformers.Qwen2VLImageProcessorPil(size=sizes)(images, return_tensors="pt")
    words, (prompt,) = tokenizer(), text
    first, *others = prompt.split("<|image_pad|>")
    ids = words(first).input_ids
    for grid, following in zip(pixels["image_grid_thw"], others, strict=True):
        ids += [QWEN_PICTURE] * (int(grid.prod()) // 4) + words(following).input_ids
    ids = torch.tensor([ids])
    return transformers.BatchFeature(
        {"input_ids": ids, "attention_mask": torch.ones_like(ids), **pixels}
    )


def save_controlnet(folder):
    torch.manual_seed(0)
    embedding = {"conditioning_embedding_out_channels": (4, 4, 4, 4)}
    controlnet = diffusers.ControlNetModel(**_UNET, **_SDXL, **embedding)
    for parameter in controlnet.parameters():  # A new ControlNet's outputs start at zero.
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=0.2)
    controlnet.save_pretrained(folder)
    return folder


def save_ip_adapter(folder):
    """Write an adapter for `sdxl_inpaint`, laid out as the published one is."""
    torch.manual_seed(0)
    encoder = transformers.CLIPVisionModelWithProjection(
        transformers.CLIPVisionConfig(**_CLIP_VISION)
    )
    encoder.save_pretrained(folder / "sdxl_models" / "image_encoder")
    tensors = {
        "image_proj.proj.weight": torch.randn(4 * 2 * WIDTH, WIDTH),
        "image_proj.proj.bias": torch.zeros(4 * 2 * WIDTH),
        "image_proj.norm.weight": torch.ones(2 * WIDTH),
        "image_proj.norm.bias": torch.zeros(2 * WIDTH),
    }
    for number, name in enumerate(unet(in_channels=9, **_SDXL).attn_processors):
        if "attn2" in name:
            for part in "kv":
                tensors[f"ip_adapter.{number}.to_{part}_ip.weight"] = torch.randn(16, 2 * WIDTH)
    save_file(tensors, folder / "sdxl_models" / "ip-adapter_sdxl.safetensors")
    return folder


BUILDERS = {
    "instruct-pix2pix": instruct_pix2pix,
    "sdxl-inpaint": sdxl_inpaint,
    "sdxl-controlnet": sdxl_inpaint,
    "sdxl-ip-adapter": sdxl_inpaint,
    "sd3.5-inpaint": sd3_inpaint,
    "flux-fill": flux_fill,
    "flux-kontext": flux_kontext,
    "flux-kontext-inpaint": flux_kontext,
    "qwen-edit": qwen_edit,
    "qwen-edit-inpaint": qwen_edit,
    "qwen-edit-plus": qwen_edit,
}


def save_tiny(preset, folder):
    torch.manual_seed(0)
    BUILDERS[preset]().save_pretrained(folder)
    return folder
