"""The array types that cross module boundaries."""

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""sRGB, H×W×3."""

Mask = NDArray[np.bool_]
"""H×W, true where the edit belongs."""

Floats = NDArray[np.floating]
