"""BAGEL, through its makers' code and in their environment. `serve.py` runs it."""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

REPOSITORY = "https://github.com/ByteDance-Seed/Bagel"
LANDMARK = "inferencer.py"
MODEL = "ByteDance-Seed/BAGEL-7B-MoT"
# The makers' values for editing, not the function's defaults.
DEFAULTS: dict[str, Any] = {
    "steps": 50,
    "cfg_text_scale": 4.0,
    "cfg_img_scale": 2.0,
    "cfg_interval": [0.0, 1.0],
    "cfg_renorm_min": 0.0,
    "cfg_renorm_type": "text_channel",
    "timestep_shift": 3.0,
}

# The last image sets the output's size, so the source goes last. The mask is one more picture.
_ORDER = ("reference", "mask", "source")
_LEGENDS = {
    "A": "",
    "B": "Image 1 is the mask, where white marks the region to change. Image 2 is the picture to "
    "edit.\n",
    "C": "Image 1 is the reference image. Image 2 is the mask, where white marks the region to "
    "change. Image 3 is the picture to edit.\n",
}
_CALLED_DIRECTLY = (
    "connector",
    "language_model.model.embed_tokens",
    "latent_pos_embed",
    "llm2vae",
    "time_embedder",
    "vae2llm",
    "vit_pos_embed",
)


def load(start: dict[str, Any]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    """Load the model onto one GPU, and return the function that edits."""
    _choose_gpu(start["device"])
    torch, pillow = import_module("torch"), import_module("PIL.Image")
    if not torch.cuda.is_available():
        raise SystemExit("BAGEL needs a CUDA GPU, and its environment sees none.")
    settings = {**DEFAULTS, **start["settings"]}
    model, revision = start["model"] or MODEL, start["revision"]
    weights = Path(model)
    if not weights.is_dir():
        weights = Path(import_module("huggingface_hub").snapshot_download(model, revision=revision))
        revision = weights.name
    inferencer = _inferencer(weights)
    options = {"num_timesteps" if key == "steps" else key: value for key, value in settings.items()}

    def edit(request: dict[str, Any]) -> dict[str, Any]:
        images = [pillow.open(request[name]).convert("RGB") for name in _ORDER if request[name]]
        prompt = _LEGENDS[request["track"]] + request["instruction"]
        torch.manual_seed(request["seed"])  # It takes no generator.
        inferencer.interleave_inference([*images, prompt], **options)[-1].save(request["output"])
        return {
            "model": model,
            "revision": revision,
            "sampler": "flow-matching Euler",
            "settings": settings,
            "prompt": prompt,
            "pasted_back": False,
        }

    return edit


def _choose_gpu(device: str) -> None:
    """Make the chosen GPU the first that torch sees, since the makers' code names no other."""
    kind, _, number = device.partition(":")
    if kind not in ("auto", "cuda"):
        raise SystemExit(f"BAGEL runs only on CUDA, not on {device}. Change --device.")
    if number:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        os.environ["CUDA_VISIBLE_DEVICES"] = visible.split(",")[int(number)] if visible else number


def _inferencer(weights: Path) -> Any:
    autoencoder = import_module("modeling.autoencoder")
    vae, vae_config = autoencoder.load_ae(local_path=str(weights / "ae.safetensors"))
    plain = import_module("modeling.qwen2").Qwen2Tokenizer.from_pretrained(str(weights))
    tokenizer, token_ids, _ = import_module("data.data_utils").add_special_tokens(plain)
    transform = import_module("data.transforms").ImageTransform
    return import_module("inferencer").InterleaveInferencer(
        model=_network(weights, vae_config),
        vae_model=vae,
        tokenizer=tokenizer,
        new_token_ids=token_ids,
        vae_transform=transform(1024, 512, 16),  # Longest side, shortest side, stride.
        vit_transform=transform(980, 224, 14),
    )


def _network(weights: Path, vae_config: Any) -> Any:
    """Build the network with the values that the checkpoint needs but does not store."""
    accelerate, parts = import_module("accelerate"), import_module("modeling.bagel")
    text = parts.Qwen2Config.from_json_file(str(weights / "llm_config.json"))
    text.layer_module, text.qk_norm, text.tie_word_embeddings = "Qwen2MoTDecoderLayer", True, False
    vision = parts.SiglipVisionConfig.from_json_file(str(weights / "vit_config.json"))
    vision.rope, vision.num_hidden_layers = False, vision.num_hidden_layers - 1
    config = parts.BagelConfig(
        llm_config=text,
        vit_config=vision,
        vae_config=vae_config,
        visual_gen=True,
        visual_und=True,
        connector_act="gelu_pytorch_tanh",
        latent_patch_size=2,
        max_latent_size=64,
        vit_max_num_patch_per_side=70,
    )
    with accelerate.init_empty_weights():
        network = parts.Bagel(parts.Qwen2ForCausalLM(text), parts.SiglipVisionModel(vision), config)
        network.vit_model.vision_model.embeddings.convert_conv2d_to_linear(vision, meta=True)
    # The inferencer leaves its inputs on the CPU: hooks on the modules carry them over.
    return accelerate.load_checkpoint_and_dispatch(
        network,
        checkpoint=str(weights / "ema.safetensors"),
        device_map=dict.fromkeys(("", *_CALLED_DIRECTLY), 0),
        dtype=import_module("torch").bfloat16,
        force_hooks=True,
    ).eval()
