"""From arrays to scores. `ssim` and `psnr` are public; protocols name the rest."""

from editgauge.metrics.similarity import psnr, ssim

__all__ = ["psnr", "ssim"]
