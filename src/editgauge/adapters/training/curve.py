"""The losses of a training, as a table and as a picture."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from editgauge.images.files import encode_png

_SCALE = 2  # Drawn larger and then reduced, since Pillow does not smooth its lines.
_WIDTH, _HEIGHT = 800 * _SCALE, 440 * _SCALE
_LEFT, _TOP, _RIGHT, _BOTTOM = 70 * _SCALE, 50 * _SCALE, 770 * _SCALE, 385 * _SCALE
_RAW, _SMOOTH, _HELD_OUT, _GRID, _INK = "#c6d9ec", "#0072b2", "#d55e00", "#e6e6e6", "#333333"
_WINDOWS = 25


def loss_table(losses: Sequence[float], held_out: Mapping[int, float]) -> str:
    """Return CSV with a row per step. Step 0 is the model before training."""
    rows = [
        f"{step},{loss},{held_out.get(step, '')}\n"
        for step, loss in enumerate(["", *losses])
        if step or step in held_out
    ]
    return "step,loss,held_out_loss\n" + "".join(rows)


def loss_picture(losses: Sequence[float], held_out: Mapping[int, float]) -> bytes:
    """Return a PNG of each step's loss, its running mean and the held-out loss."""
    steps = np.arange(1, len(losses) + 1).tolist()
    window = max(1, len(losses) // _WINDOWS)
    smooth = np.convolve(losses, np.full(window, 1 / window), "valid")
    # Single steps scatter far more than the trend moves, so their extremes are cut off.
    shown = [*np.percentile(losses, (2, 98)), *smooth, *held_out.values()]
    levels = _ticks(min(shown), max(*shown, min(shown) + 1e-3))

    def at(step: float, loss: float) -> tuple[float, float]:
        height = min(max((loss - levels[0]) / (levels[-1] - levels[0]), 0), 1)
        return _LEFT + step / len(losses) * (_RIGHT - _LEFT), _BOTTOM - height * (_BOTTOM - _TOP)

    page = PIL.Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    draw, font, gap = PIL.ImageDraw.Draw(page), PIL.ImageFont.load_default(14 * _SCALE), 8 * _SCALE
    for level in levels:
        _, y = at(0, level)
        draw.line((_LEFT, y, _RIGHT, y), _GRID, _SCALE)
        draw.text((_LEFT - gap, y), f"{level:.5g}", _INK, font, "rm")
    for step in _ticks(0, max(len(losses), 5)):
        if step <= len(losses):
            draw.text((at(step, 0)[0], _BOTTOM + gap), f"{step:,.0f}", _INK, font, "mt")
    draw.text(((_LEFT + _RIGHT) / 2, _HEIGHT - gap), "step", _INK, font, "md")

    lines = [
        ("loss of each step", _RAW, 1, list(map(at, steps, losses))),
        (
            f"mean of {window}",
            _SMOOTH,
            2,
            list(map(at, [s + (window - 1) / 2 for s in steps], smooth)),
        ),
        ("held-out loss, at fixed noise", _HELD_OUT, 2, [at(*point) for point in held_out.items()]),
    ]
    left, middle = float(_LEFT), _TOP / 2
    for name, colour, width, points in lines:
        if points:
            draw.line(points, colour, width * _SCALE)
            draw.line((left, middle, left + 2 * gap, middle), colour, 3 * _SCALE)
            draw.text((left + 3 * gap, middle), name, _INK, font, "lm")
            left += 6 * gap + draw.textlength(name, font)
    for point in held_out.items():
        draw.circle(at(*point), 4 * _SCALE, _HELD_OUT)
    return encode_png(np.asarray(page.reduce(_SCALE)))


def _ticks(low: float, high: float) -> list[float]:
    """Return round numbers, evenly spaced, that enclose the range."""
    rough = (high - low) / 6
    power = 10.0 ** math.floor(math.log10(rough))
    spacing = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    return [n * spacing for n in range(math.floor(low / spacing), math.ceil(high / spacing) + 1)]
