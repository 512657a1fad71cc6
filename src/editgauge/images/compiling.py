"""Compiling loops with Numba. It is slow to import, so modules that use this are imported late.

Numba's operators widen integers to 64 bits. NumPy's functions and the casts keep them at 32, so
that a vector instruction takes twice as many.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.uint8]
"""An image as H×3W, its channels interleaved."""

_Kernel = TypeVar("_Kernel", bound=Callable[..., object])

inlined = numba.njit(forceinline=True, error_model="numpy")


def compiled(function: _Kernel) -> _Kernel:
    """Compile at the first call. The code is kept beside its file, or in the user's cache."""
    kernel = numba.njit(nogil=True, fastmath={"reassoc"}, error_model="numpy")(function)
    # Where neither can be written, as in a read-only container, each process compiles.
    with suppress(RuntimeError):
        kernel.enable_caching()
    return cast(_Kernel, kernel)


def as_rows(image: NDArray[np.uint8]) -> Rows:
    """Return an image as the kernels take it."""
    rows = np.ascontiguousarray(image).reshape(len(image), -1)
    # Numba compiles again for each mix of writable and read-only arguments.
    rows.flags.writeable = False
    return rows
