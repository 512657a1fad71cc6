"""Judge localized generative image edits, slice by slice, without a stored answer.

The names in `__all__`, with those in `metrics.__all__` and `stats.__all__`, are the public API.
Each loads on first use, so importing the package is quick and loads no torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
