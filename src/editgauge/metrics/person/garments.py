"""The types of garment, the part of the body that each dresses, and naming one by its look."""

from editgauge.core.types import Floats
from editgauge.metrics import zero_shot
from editgauge.suites.parsing import named_part

GARMENT_FAMILIES = {
    "top": ("top", "t-shirt", "shirt", "blouse", "tank top", "sweater", "hoodie", "bodysuit"),
    "jacket": ("jacket", "coat", "blazer", "cardigan"),
    "trousers": ("trousers", "pants", "jeans", "leggings", "shorts"),
    "skirt": ("skirt",),
    "dress": ("dress", "gown"),
    "jumpsuit": ("jumpsuit",),
    "bathrobe": ("bathrobe",),
    "kimono": ("kimono", "yukata"),
    "saree": ("saree", "sari"),
    "hanfu": ("hanfu",),
}
PROMPTS = ("this is a photo of a {}.",)
GARMENT_WORDS = zero_shot.label_need(GARMENT_FAMILIES, PROMPTS)

_PARTS = {"top": "upper", "jacket": "upper", "trousers": "lower", "skirt": "lower"}


def part_dressed(label: str | None) -> str | None:
    """Return `upper`, `lower` or `full`, if a label such as `jeans` or `upper_body` tells."""
    for word in (label or "").lower(), *reversed((label or "").lower().split()):
        for family, members in GARMENT_FAMILIES.items():
            if word in members:
                return _PARTS.get(family, "full")
        if part := named_part(word):
            return part
    return None


def name_garment(look: Floats, words: Floats) -> str:
    """Return the family that a SigLIP embedding is most like, given those of `GARMENT_WORDS`."""
    logits = 100 * zero_shot.label_embeddings(words, PROMPTS) @ look
    return [*GARMENT_FAMILIES][zero_shot.by_family(GARMENT_FAMILIES, logits).argmax()]
