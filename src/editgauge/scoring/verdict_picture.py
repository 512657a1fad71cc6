"""The picture that `inspect` draws: an edit beside its inputs, with its faults marked."""

import io
import textwrap
from base64 import b64decode
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import PIL.ImageOps

from editgauge.core.column import REASON
from editgauge.core.types import Image, Mask
from editgauge.images.files import read_image
from editgauge.images.regions import dilate, erode
from editgauge.images.resize import resize_mask
from editgauge.metrics.flags.panels import result_panel
from editgauge.metrics.scene import Scene
from editgauge.scoring.engine.jobs import Outcome
from editgauge.scoring.engine.result import Result

FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}

_Tones = tuple[tuple[int, int, int], tuple[int, int, int]]

_SIDE, _GAP, _LINE, _LETTER = 480, 12, 24, 9
_MOST_FAULTS, _MIN_WIDTH = 3, 640
_INK = {True: "#1663b8", False: "#b54a00", None: "#626b7a"}
# A line and its border: two tones, so that one shows on any surface.
_REGION_LINE, _FAULT_LINE = ((0, 230, 255), (0, 0, 0)), ((230, 0, 126), (255, 255, 255))
# As in the report, whose `faults.js` gives the reasons.
_SHARE_OF_PEAK, _FAINTEST_FAULT = 0.5, 0.1
_SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16
_SOFTWARE_TAG, _SOFTWARE = 0x0131, "editgauge inspect"


def draw_verdict(
    headline: str, result: Result, outcome: Outcome[int], scene: Scene, suffix: str
) -> bytes:
    """Return the picture, in the format of that suffix."""
    reading = outcome.reading
    assert isinstance(outcome.job.output, Path)
    source = PIL.ImageOps.contain(PIL.Image.fromarray(scene.source), (_SIDE, _SIDE))
    output = _fitted(result_panel(read_image(outcome.job.output), scene)[0], source.size)
    panels = [("source", source), ("output", output)]
    if scene.has_region:
        region = resize_mask(scene.mask, source.height, source.width)
        panels[0] = "source, with the region judged", _outlined(source, region, _REGION_LINE)
    if scene.task.has("reference"):
        reference = PIL.Image.fromarray(scene.reference)
        panels.insert(
            1, ("reference", PIL.ImageOps.contain(reference, (_SIDE // 2, source.height)))
        )
    faults = [(k.removeprefix(REASON), v) for k, v in reading.notes.items() if k.startswith(REASON)]
    panels += [(text, mark_fault(output, reading.maps.get(k))) for k, text in faults[:_MOST_FAULTS]]

    captions = [textwrap.wrap(text, max(panel.width // _LETTER, 10)) for text, panel in panels]
    top, width = 2 * _GAP + 30, sum(panel.width + _GAP for _, panel in panels) + _GAP
    # Beside a narrow picture, the headline would lose its end, where the doubt is.
    width = max(width, _MIN_WIDTH)
    height = top + source.height + _LINE * max(map(len, captions)) + _GAP
    page = PIL.Image.new("RGB", (width, height), "white")
    draw, left = PIL.ImageDraw.Draw(page), _GAP
    title = textwrap.shorten(headline, max(width // 12, 20), placeholder="...")
    draw.text((_GAP, _GAP), title, _INK[result.accepted], PIL.ImageFont.load_default(24))
    for lines, (_, panel) in zip(captions, panels, strict=True):
        page.paste(panel, (left, top))
        place = left, top + source.height + 4
        draw.multiline_text(place, "\n".join(lines), "black", PIL.ImageFont.load_default(17))
        left += panel.width + _GAP
    encoded, exif = io.BytesIO(), PIL.Image.Exif()
    exif[_SOFTWARE_TAG] = _SOFTWARE
    page.save(encoded, FORMATS[suffix], quality=92, exif=exif)
    return encoded.getvalue()


def is_drawn_verdict(file: Path) -> bool:
    """Tell whether `draw_verdict` made a file."""
    try:
        with PIL.Image.open(file, formats=list(FORMATS.values())) as picture:
            return bool(picture.getexif().get(_SOFTWARE_TAG) == _SOFTWARE)
    except (OSError, PIL.Image.DecompressionBombError):
        return False


def _fitted(image: Image, size: tuple[int, int]) -> PIL.Image.Image:
    return PIL.Image.fromarray(image).resize(size)


def _outlined(picture: PIL.Image.Image, region: Mask, tones: _Tones) -> PIL.Image.Image:
    # Where the region reaches the frame's edge, the line runs along it.
    inside = np.pad(region, 1)
    line = (inside & ~erode(inside, 3))[1:-1, 1:-1]
    pixels = np.array(picture)
    pixels[dilate(line, 1)] = tones[1]
    pixels[line] = tones[0]
    return PIL.Image.fromarray(pixels)


def mark_fault(output: PIL.Image.Image, packed_map: str | None) -> PIL.Image.Image:
    """Draw a line around the worst of an error map, and leave the output's colours as they are."""
    if packed_map is None:
        return output
    with PIL.Image.open(io.BytesIO(b64decode(packed_map))) as grey:
        levels = np.asarray(grey.convert("L"), np.float32) / 255
    smooth = cv2.sepFilter2D(levels, -1, _SMOOTHING, _SMOOTHING, borderType=cv2.BORDER_REPLICATE)
    if (peak := smooth.max()) < _FAINTEST_FAULT:
        return output
    return _outlined(output, cv2.resize(smooth, output.size) > _SHARE_OF_PEAK * peak, _FAULT_LINE)
