"""Networks of the real shapes with seeded weights, for a machine that cannot have the real ones.

They cost as much to run and round as much, but their verdicts mean nothing.
"""

import json
from pathlib import Path
from string import printable

import torch
import transformers as hf
from tokenizers import Tokenizer, models


def save_seeded(folder: Path) -> dict[str, Path]:
    """Return each backbone's folder."""
    torch.manual_seed(0)
    small = hf.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    hf.Dinov2Model(small).save_pretrained(dinov2 := folder / "dinov2")
    hf.SiglipModel(hf.SiglipConfig()).save_pretrained(siglip := folder / "siglip")
    letters = {letter: number for number, letter in enumerate(printable)}
    Tokenizer(models.BPE(letters, merges=[])).save(str(siglip / "tokenizer.json"))
    (siglip / "tokenizer_config.json").write_text(json.dumps({"pad_token": "~"}))
    return {"dinov2": dinov2, "siglip": siglip}
