"""Open editors, run through the diffusers library."""

from editgauge.editors.diffusers.editor import Diffusers

__all__ = ["Diffusers"]
