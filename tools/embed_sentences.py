"""Embed the material protocol's default sentences: `python -m tools.embed_sentences`.

They ship in the package, so that a run with the default labels never loads SigLIP2's text tower.
"""

import safetensors.numpy

from editgauge.backbones.hub import SIGLIP2_BASE
from editgauge.backbones.siglip import SENTENCES_FILE, Siglip
from editgauge.metrics.material.correctness import Material
from editgauge.metrics.zero_shot import label_need

SENTENCES = label_need(Material().families, Material().prompts).texts


def main() -> None:
    vectors = Siglip(SIGLIP2_BASE, "cpu").embed_text(SENTENCES)
    tensors = dict(zip(SENTENCES, vectors, strict=True))
    safetensors.numpy.save_file(tensors, SENTENCES_FILE, {"revision": SIGLIP2_BASE.revision})


if __name__ == "__main__":
    main()
