"""The one mask reader: every ordinary encoding of a region gives the same array."""

from collections.abc import Collection
from typing import Any

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from editgauge.core.errors import InputError, Problem
from editgauge.core.types import Mask
from editgauge.images.files import File, decode_upright, open_image, split_alpha

_Levels = NDArray[np.unsignedinteger[Any]]

_LOSSY_FORMATS = ("JPEG", "MPO", "AVIF", "HEIF")
_NOISE = 16  # Of 255: what compression or a paint program adds to a flat colour.
_MID_TONES = (0.1, 0.9)  # On a scale from the background's level to the region's.
_EDGE_REACH = 0.2  # The widest soft edge, as a share of the longer side.
_THUMBNAIL = 192
_WIDEST_FRAME = 3  # Pixels, and at most one for every 32 of the shorter side.
_ALPHA_IN_PHOTO = (
    "is a photo with a region in its alpha channel, and the edit could be on either side. If it is "
    'the transparent part, as ComfyUI saves it, set `edit = "black"` under [mask] in suite.toml. '
    "Or export the region alone, white on black."
)


def read_mask(path: File, *, invert: bool = False, labels: Collection[int] = ()) -> Mask:
    """Read a mask: true where the edit belongs.

    The edit is the brighter of two levels (0/255, 0/1, 16-bit, a colour on black), or the
    painted part of a transparent layer. Soft edges and JPEG ringing are cut halfway, and a thin
    frame around the picture is dropped.

    Args:
        path: The file, in any format that `read_image` takes.
        invert: The darker or the transparent part marks the edit.
        labels: The file is a label map, and these palette indices or grey values mark the edit.

    Returns:
        A `bool` H×W array.

    Raises:
        InputError: The file is unreadable, is a photo, or is a label map and no labels are given.

    Example:
        >>> editgauge.read_mask("parse.png", labels=[5, 6, 7])
    """
    with open_image(path) as file:
        return mask_of(file, path, labels, invert=invert)


def mask_of(
    opened: PIL.Image.Image, path: object, labels: Collection[int] = (), *, invert: bool = False
) -> Mask:
    """Do as `read_mask` with an opened or a made image, which `path` names in errors."""
    lossy, image = opened.format in _LOSSY_FORMATS, decode_upright(opened)
    if not labels:
        if (hole := _hole_in_photo(image)) is not None:
            if not invert:
                raise InputError(Problem(path, _ALPHA_IN_PHOTO))
            return hole
        return _bright_part(path, image, lossy=lossy, invert=invert) ^ invert
    if lossy or (values := _label_values(image)) is None:
        raise InputError(
            Problem(
                path,
                "labels were named, but it is a colour or JPEG image, which has no exact label "
                "values. Save it as a palette or greyscale PNG, or name no labels.",
            )
        )
    return np.isin(values, list(labels)) ^ invert


def _hole_in_photo(image: PIL.Image.Image) -> Mask | None:
    """Return the transparent part of a photo; None for an opaque image or a drawn one."""
    colour, alpha = split_alpha(image)
    if alpha is None or np.ptp(opacity := np.asarray(alpha)) <= _NOISE:
        return None
    seen = _brightness(colour)[opacity == opacity.max()]
    tones = seen / np.iinfo(seen.dtype).max
    mid = tones[(tones > _MID_TONES[0]) & (tones < _MID_TONES[1])]
    # A brush has one colour, and a drawn mask's mid-tones are only its edges.
    if 4 * mid.size < tones.size or np.ptp(np.quantile(mid, (0.05, 0.95))) < _NOISE / 255:
        return None
    return np.asarray(opacity < (int(opacity.min()) + int(opacity.max())) / 2)


def _without_frame(levels: _Levels, invert: bool) -> _Levels:
    """Drop a thin border of the marking level, as some tools leave around the whole picture."""
    mark = levels.min() if invert else levels.max()
    for width in range(min(_WIDEST_FRAME, min(levels.shape) // 32) + 1):
        inner = levels[width:, width:][: -width or None, : -width or None]
        ring = np.concatenate([inner[0], inner[-1], inner[:, 0], inner[:, -1]]) == mark
        if not ring.all():
            return np.pad(inner, width, "edge") if width and ring.mean() < 0.5 else levels
    return levels


def _bright_part(path: object, image: PIL.Image.Image, *, lossy: bool, invert: bool) -> Mask:
    levels, is_paint = _levels(image)
    levels = _without_frame(levels, invert)
    low, high = int(levels.min()), int(levels.max())
    if low == high:
        return levels > 0
    noise = _NOISE * np.iinfo(levels.dtype).max // 255
    if lossy and high - low <= noise:
        return np.full(levels.shape, low > noise)
    above = levels > low
    if 2 * low < high and np.count_nonzero(above) == np.count_nonzero(levels == high):
        return above

    counts = np.bincount(levels.ravel())
    if is_paint and len(solid := _solid_levels(levels, counts)) > 1 and solid[0] == 0:
        # A thin brush adds up where strokes cross, and a single stroke is paint too.
        strokes = solid[1:][counts[solid[1:]] > 0.05 * np.count_nonzero(above)]
        if len(strokes) > 1:
            return np.asarray(levels > strokes[0] // 2)
    if not lossy and _is_label_map(levels, counts):
        raise InputError(_label_map_problem(path, image))
    dark, bright = _plateaus(counts, low, high)
    # A black garment on white has no mid-tones, but its black is neither true nor flat.
    shadows = counts[: (dark + bright) // 2 + 1]
    noisy_black = 2 * shadows.argmax() > noise and 2 * shadows.max() < shadows.sum()
    if noisy_black or 2 * dark >= bright or _is_photo(levels, dark, bright):
        raise InputError(
            Problem(
                path,
                "looks like a photo, not a mask: it has shades that are neither background nor "
                "region. Give an image that is white where the edit belongs and black elsewhere.",
            )
        )
    return levels > (dark + bright) // 2


def _levels(image: PIL.Image.Image) -> tuple[_Levels, bool]:
    """Return a number per pixel that grows towards the region, and whether it is an opacity."""
    colour, alpha = split_alpha(image)
    levels = _brightness(colour)
    if alpha is None:
        return levels, False
    opacity = np.asarray(alpha)
    if opacity.min() == opacity.max():
        # A transparent layer with nothing on it is empty, whatever colour it hides.
        return opacity if opacity.max() == 0 and np.ptp(levels) == 0 else levels, False
    painted = levels[opacity > opacity.max() // 2]
    if np.ptp(painted) <= _NOISE / 255 * np.iinfo(levels.dtype).max and painted.size < levels.size:
        return opacity, True
    return np.asarray(levels * (opacity / np.float32(opacity.max())), levels.dtype), False


def _brightness(image: PIL.Image.Image) -> _Levels:
    if image.mode.startswith("I;16"):
        return np.asarray(image, np.uint16)
    if image.mode in ("I", "F"):
        values = np.nan_to_num(np.asarray(image, np.float64)).clip(min=0)
        return np.asarray(np.rint(values * (65535 / (values.max() or 1))), np.uint16)
    if image.mode in ("1", "L"):
        return np.asarray(image if image.mode == "L" else image.convert("L"))
    red, green, blue = (np.asarray(band) for band in image.convert("RGB").split())
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return red
    # Luma, because JPEG keeps it sharp; in 16 bits, so that dim colours stay apart.
    return np.asarray(red * np.uint16(77) + green * np.uint16(150) + blue * np.uint16(29))


def _label_values(image: PIL.Image.Image) -> NDArray[Any] | None:
    """Return the palette indices or grey values; None for an image in colour."""
    values = np.asarray(image)
    if values.ndim == 2:
        return values
    grey = image.mode == "LA" or (values[..., :3] == values[..., :1]).all()
    return values[..., 0] if grey else None


def _is_label_map(levels: _Levels, counts: NDArray[np.intp]) -> bool:
    """Tell whether the levels are mostly solid areas. Those of a soft edge are thin lines."""
    used = np.count_nonzero(counts)
    if used == 2 or used > 200:
        return bool(used == 2)  # Two levels come here only when neither is a background.
    solid = len(_solid_levels(levels, counts))
    return bool(solid >= 3 and 2 * solid > used)


def _solid_levels(levels: _Levels, counts: NDArray[np.intp]) -> NDArray[np.intp]:
    flat = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    return np.flatnonzero(3 * np.bincount(levels[flat], minlength=counts.size) > counts)


def _label_map_problem(path: object, image: PIL.Image.Image) -> str:
    if (values := _label_values(image)) is None:
        return Problem(
            path,
            "has regions of several colours, so the edit could be any of them. Export the region "
            "alone, white on black.",
        )
    found = [f"{value:g}" for value in np.unique(values)]
    example = np.max(values[_WIDEST_FRAME:-_WIDEST_FRAME, _WIDEST_FRAME:-_WIDEST_FRAME], initial=1)
    return Problem(
        path,
        f"is a map of {len(found)} labels "
        f"({', '.join(found[:24])}{', ...' if len(found) > 24 else ''}), not a mask. Name those "
        f"that mark the edit, such as `labels = [{example:g}]` under [mask] in suite.toml.",
    )


def _plateaus(counts: NDArray[np.intp], low: int, high: int) -> tuple[int, int]:
    """Return the levels of the background and the region. Ringing overshoots both."""

    def plateau(start: int, stop: int, extreme: int) -> int:
        half = counts[start:stop]
        return start + int(half.argmax()) if 4 * half.max() >= half.sum() else extreme

    middle = (low + high) // 2 + 1
    return plateau(low, middle, low), plateau(middle, high + 1, high)


def _is_photo(levels: _Levels, dark: int, bright: int) -> bool:
    """Tell whether there are mid-tones that no soft edge explains.

    A soft edge lies between background and region, and climbs from one to the other without
    turning back. A photo's mid-tones lie anywhere, and go up and down.
    """
    step = -(-max(levels.shape) // _THUMBNAIL)
    tones = ((levels[::step, ::step].astype(np.float32) - dark) / (bright - dark)).clip(0, 1)
    is_dark, is_bright = tones <= _MID_TONES[0], tones >= _MID_TONES[1]
    mid = ~is_dark & ~is_bright
    reach = np.ones((2 * round(_EDGE_REACH * max(tones.shape)) + 3,) * 2, np.uint8)
    near_dark, near_bright = (
        cv2.dilate(side.view(np.uint8), reach) for side in (is_dark, is_bright)
    )
    stray = mid & ((near_dark == 0) | (near_bright == 0))

    # Peaks, pits and flats, more than a pixel from either plateau.
    near = np.ones((3, 3), np.uint8)
    turning = (tones == cv2.dilate(tones, near)) | (tones == cv2.erode(tones, near))
    turning &= cv2.erode(mid.view(np.uint8), near) > 0
    return bool(mid.mean() > 0.7 or stray.mean() > 0.05 or turning.mean() > 0.003)
