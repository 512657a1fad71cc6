"""SigLIP2: images and text in one space. Each tower loads only when it is first asked for."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from torch.nn import functional

from editgauge.backends.backbones.batching import upload
from editgauge.backends.backbones.hub import TOKENIZER_FILES, Weights, explaining_load, fetch
from editgauge.backends.backbones.siglip_towers import TextTower, VisionTower
from editgauge.core.types import Floats, Image

SENTENCES_FILE = Path(__file__).with_name("siglip_sentences.safetensors")
"""Made by `tools/embed_sentences.py`."""

# Pooling reads the last position, so every text is padded to the length used in training.
_TEXT_LENGTH = 64
_MIN_COVERAGE = 0.6


class Siglip:
    """Features `region`, `region_and_whole`, `patches`, `dense` and `text`, all of unit length."""

    def __init__(self, weights: Weights, device: str) -> None:
        self._weights = weights
        self._device = device

    def load_parts(self) -> None:
        """Load now what would wait for its first use."""
        self._vision, self._language, self._tokenizer  # noqa: B018

    @torch.inference_mode()
    def region(self, images: Sequence[Image]) -> Floats:
        """Embed the part of each RGBA image that its alpha marks.

        The network sees the whole picture, but its pooling attends to that part's patches alone.
        """
        return self._read(images)[0][:, 0].cpu().numpy()

    @torch.inference_mode()
    def region_and_whole(self, images: Sequence[Image]) -> Floats:
        """Return a row for `region`, and one for the whole image."""
        return self._read(images, also_whole=True)[0].cpu().numpy()

    @torch.inference_mode()
    def patches(self, images: Sequence[Image]) -> Floats:
        """Return a row for `region`, then one per patch: its alpha, and its unit-length token."""
        pooled, tokens, coverage = self._read(images)
        vectors = torch.cat([pooled, functional.normalize(tokens, dim=-1)], dim=1)
        weights = functional.pad(coverage, (1, 0), value=1)
        return torch.cat([weights[..., None], vectors], dim=-1).half().cpu().numpy()

    @torch.inference_mode()
    def dense(self, images: Sequence[Image]) -> Floats:
        """Embed each patch of an RGB image by pooling it alone: B×rows×columns×channels."""
        tower = self._vision
        pixels = upload(images, self._device).permute(0, 3, 1, 2).float() / 255
        tokens = tower.tokens(2 * functional.interpolate(pixels, tower.side, mode="bilinear") - 1)
        pooled = functional.normalize(tower.pool(tokens.flatten(0, 1)[:, None], None)[:, 0])
        side = tower.side // tower.patch
        return pooled.view(len(images), side, side, -1).half().cpu().numpy()

    def text(self, texts: Sequence[str]) -> Floats:
        """Embed sentences, without the text tower if they all come with the package."""
        with safe_open(SENTENCES_FILE, "numpy") as shipped:
            same_weights = shipped.metadata()["revision"] == self._weights.revision
            if same_weights and set(texts) <= set(shipped.keys()):
                return np.stack([shipped.get_tensor(text) for text in texts])
        return self.embed_text(texts)

    @torch.inference_mode()
    def embed_text(self, texts: Sequence[str]) -> Floats:
        """Embed sentences, lower-cased as in training."""
        encoded = self._tokenizer.encode_batch([text.lower() for text in texts])
        pooled = self._language(torch.tensor([text.ids for text in encoded]))
        return functional.normalize(pooled).cpu().numpy()

    def _read(
        self, images: Sequence[Image], *, also_whole: bool = False
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        pixels = upload(images, self._device).permute(0, 3, 1, 2).float() / 255
        pixels = functional.interpolate(pixels, self._vision.side, mode="bilinear")
        tokens = self._vision.tokens(2 * pixels[:, :3] - 1)
        coverage = functional.avg_pool2d(pixels[:, 3:], self._vision.patch).flatten(1)
        chosen = coverage >= _MIN_COVERAGE * coverage.amax(dim=1, keepdim=True)
        whole = [None] if also_whole else []
        # One by one, since a single row takes another kernel, and so a batch would round otherwise.
        pooled = torch.cat(
            [
                self._vision.pool(own[None], marked[None], *whole)
                for own, marked in zip(tokens, chosen, strict=True)
            ]
        )
        return functional.normalize(pooled, dim=-1), tokens, coverage

    @cached_property
    def _vision(self) -> VisionTower:
        return VisionTower(self._weights, self._device)

    @cached_property
    def _language(self) -> TextTower:
        return TextTower(self._weights, self._device)

    @cached_property
    def _tokenizer(self) -> Any:
        # Not through transformers, which takes twice as long to build the same tokenizer.
        from tokenizers import Tokenizer

        folder = fetch(self._weights, *TOKENIZER_FILES)
        with explaining_load(folder, self._weights):
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            settings = json.loads((folder / "tokenizer_config.json").read_bytes())
            pad = tokenizer.encode(settings["pad_token"], add_special_tokens=False).ids[0]
        tokenizer.enable_truncation(_TEXT_LENGTH)
        tokenizer.enable_padding(length=_TEXT_LENGTH, pad_id=pad)
        return tokenizer
