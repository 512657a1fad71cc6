"""The metrics. Public are `ssim`, `psnr`, and what it takes to define a metric or a backbone.

Protocols name the rest. Each name loads on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
