"""A vision-language model in this process, asked as a chat endpoint is."""

import io
from base64 import b64decode
from collections.abc import Collection, Sequence
from typing import Any

import PIL.Image
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from editgauge.backbones.hub import Weights, fetch, loading_from
from editgauge.backbones.vit import use_own_linear
from editgauge.clients.messages import LONGEST_REPLY, Part, Reply


class LocalChat:
    """Holds the model. One thread may `ask` at a time."""

    def __init__(self, weights: Weights, device: str) -> None:
        folder = fetch(weights, "tokenizer_config.json")
        with loading_from(folder, weights):
            self._processor = AutoProcessor.from_pretrained(folder)
            self._model = AutoModelForImageTextToText.from_pretrained(
                folder, dtype="float32" if device == "cpu" else "auto", use_safetensors=True
            ).to(device)
        use_own_linear(self._model)
        # Tiles of an enlarged picture would cost many times more, and there is a close crop.
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = False

    def ask(self, parts: Sequence[Part], *, choices: Collection[str]) -> Reply:
        """Return a reply that is made to begin with one of the choices."""
        inputs = self._processor.apply_chat_template(
            [{"role": "user", "content": [_decoded(part) for part in parts]}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self._model.device, self._model.dtype)
        start, tokenizer = inputs["input_ids"].shape[1], self._processor.tokenizer
        # Some templates end in a colon, and the model then expects a space before its first word.
        ends_in_space = tokenizer.decode(inputs["input_ids"][0, -1:])[-1:].isspace()
        spelt = {
            c: tokenizer.encode(" "[ends_in_space:] + c, add_special_tokens=False) for c in choices
        }
        lead = len(next(iter(spelt.values()))) - 1

        def begin_with_choice(tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            if (step := tokens.shape[1] - start) > lead:
                return scores
            allowed = torch.full_like(scores, -torch.inf)
            allowed[:, [spelling[step] for spelling in spelt.values()]] = 0
            return scores + allowed

        with torch.inference_mode():
            made = self._model.generate(
                **inputs,
                do_sample=False,
                max_new_tokens=LONGEST_REPLY,
                logits_processor=[begin_with_choice],
                output_scores=True,
                return_dict_in_generate=True,
            )
        odds = made.scores[lead][0].float().softmax(-1)
        text = tokenizer.decode(made.sequences[0, start:], skip_special_tokens=True)
        return Reply(text, {choice: float(odds[ids[lead]]) for choice, ids in spelt.items()})


def _decoded(part: Any) -> Any:
    if part["type"] == "text":
        return part
    jpeg = b64decode(part["image_url"]["url"].partition(",")[2])
    return {"type": "image", "image": PIL.Image.open(io.BytesIO(jpeg))}
