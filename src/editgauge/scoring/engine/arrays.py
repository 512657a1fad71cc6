"""Turning the forms in which Python programs hold images and masks into ours."""

import io
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from editgauge.core.errors import InputError, Problem
from editgauge.core.types import Image, Mask
from editgauge.images.files import MAX_PIXELS, Encoded, explaining_decoding, pixels_of, read_image
from editgauge.images.masks import mask_of, read_mask

_IMAGE_FORMS = (
    "Give a path, a PIL image, a file's bytes, or an RGB array or tensor, H×W×C or C×H×W (uint8, "
    "or float from 0 to 1)."
)
_MASK_FORMS = (
    "Give a path, a PIL image, a file's bytes, or an array or tensor, H×W, H×W×C or C×H×W (bool, "
    "integer, or float from 0 to 1)."
)
_CHANNELS = (1, 3, 4)
_OVERSHOOT = 0.25  # Decoders and sharp resizing go past the range, but not as far as −1 or 255.


def is_tensor(value: object) -> bool:
    """Tell a PyTorch tensor, without loading PyTorch for a caller who has not."""
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def as_file(value: object, name: str) -> Path | Encoded | None:
    """Return a path or a file's bytes as the readers take them, and None for anything else."""
    if isinstance(value, Encoded):
        return value
    if isinstance(value, io.BytesIO):
        value = value.getvalue()
    if isinstance(value, bytes | bytearray | memoryview):
        return Encoded(bytes(value), name)
    return Path(value) if isinstance(value, str | os.PathLike) else None


def as_image(value: Any, name: str) -> Image:
    """Return the pixels that a PNG file of `value` would give. `name` is its argument's."""
    if file := as_file(value, name):
        return read_image(file)
    if isinstance(value, PIL.Image.Image):
        with explaining_decoding(name):  # Pillow reads a file only now.
            return pixels_of(_within_limits(value, value.size, name), name)
    array = _channels_last(value, name, _IMAGE_FORMS)
    if array.ndim != 3 or not (array.dtype == np.uint8 or array.dtype.kind == "f"):
        raise _refusal(value, name, _IMAGE_FORMS)
    levels = _levels(array, name, _IMAGE_FORMS)
    return np.array(levels, order="C") if array.shape[2] == 3 else pixels_of(_to_pil(levels), name)


def as_mask(value: Any, name: str) -> Mask:
    """Return the mask that a PNG file of `value` would give."""
    if file := as_file(value, name):
        return read_mask(file)
    if isinstance(value, PIL.Image.Image):
        with explaining_decoding(name):
            return mask_of(_within_limits(value, value.size, name), name)
    array = _channels_last(value, name, _MASK_FORMS)
    if array.dtype.kind in "iu" and array.dtype != np.uint8:
        array = _narrowed(array, name)
    elif array.dtype.kind not in "bfu":
        raise _refusal(value, name, _MASK_FORMS)
    return mask_of(_to_pil(_levels(array, name, _MASK_FORMS)), name)


def _channels_last(value: Any, name: str, forms: str) -> NDArray[Any]:
    if is_tensor(value):
        plain = value.detach().cpu()
        array = (plain.float() if plain.is_floating_point() else plain).numpy()
    elif isinstance(value, np.ndarray):
        array = value
    else:
        raise _refusal(value, name, forms)
    if array.ndim == 4 and len(array) == 1:
        array = array[0]
    # Only a picture of a few pixels could be read both ways. Then each library has its habit.
    if array.ndim == 3 and len(array) in _CHANNELS:
        is_first = is_tensor(value) or array.shape[2] not in _CHANNELS
        array = np.moveaxis(array, 0, -1) if is_first else array
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in _CHANNELS)):
        raise _refusal(value, name, forms)
    return np.asarray(_within_limits(array, array.shape[:2], name))


def _within_limits(value: Any, size: tuple[int, ...], name: str) -> Any:
    if not 0 < size[0] * size[1] <= MAX_PIXELS:
        text = f"has {size[0] * size[1]:,} pixels. Give from 1 to {MAX_PIXELS:,}."
        raise InputError(Problem(name, text))
    return value


def _levels(array: NDArray[Any], name: str, forms: str) -> NDArray[np.uint8]:
    """The range follows from the type, and is never guessed from the values."""
    if array.dtype == np.uint8:
        return array
    low, high = float(array.min()), float(array.max())
    if not -_OVERSHOOT <= low <= high <= 1 + _OVERSHOOT:
        raise InputError(Problem(name, f"has values from {low:.4g} to {high:.4g}. {forms}"))
    return np.asarray(np.rint(255 * array.astype(np.float32).clip(0, 1)), np.uint8)


def _narrowed(array: NDArray[Any], name: str) -> NDArray[np.uint8]:
    """Return a mask of wide integers in 8 bits. Its levels are read as a file's would be."""
    low, high = int(array.min()), int(array.max())
    if low < 0 or high > np.iinfo(np.uint16).max:
        raise InputError(Problem(name, f"has values from {low} to {high}. {_MASK_FORMS}"))
    return np.asarray(array >> 8 if high > 255 else array, np.uint8)


def _to_pil(levels: NDArray[np.uint8]) -> PIL.Image.Image:
    return PIL.Image.fromarray(levels[..., 0] if levels.shape[2:] == (1,) else levels)


def _refusal(value: Any, name: str, forms: str) -> InputError:
    if is_tensor(value) or isinstance(value, np.ndarray):
        kind = "tensor" if is_tensor(value) else "array"
        dtype = str(value.dtype).removeprefix("torch.")
        found = f"a {dtype} {kind} of shape {tuple(value.shape)}"
    else:
        found = "None" if value is None else f"a {type(value).__name__}"
    return InputError(Problem(name, f"got {found}. {forms}"))


def is_batch(value: Any, *, of_masks: bool = False, count: int | None = None) -> bool:
    """Tell several values from one. `count` is how many a batch would have."""
    if not (is_tensor(value) or isinstance(value, np.ndarray)):
        is_single = isinstance(value, str | bytes | bytearray | memoryview | Mapping)
        return hasattr(value, "__len__") and not is_single
    if of_masks and value.ndim == 3:  # N×H×W, unless it is one mask with channels.
        first, _, last = (length in _CHANNELS for length in value.shape)
        return not last and (len(value) == count or not first)
    # One picture with a batch's axis serves every output.
    return bool(value.ndim == 1 or (value.ndim == 4 and (count is None or len(value) > 1)))
