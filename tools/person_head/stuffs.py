"""Skin, hair and cloth, drawn at random."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from editgauge.images.colour import to_linear
from tools.person_head.canvas import Stuff, look_up, noise_at
from tools.render.materials import make_pattern

# From the palest to the darkest, and all equally likely.
_SKINS = np.array([(250, 222, 205), (232, 182, 152), (198, 140, 102), (140, 90, 62), (72, 46, 36)])
_HAIRS = np.array([(20, 16, 15), (45, 30, 24), (95, 60, 38), (200, 165, 115), (150, 70, 35)])


def skin_tone(rng: Generator) -> np.ndarray:
    """Return a linear colour of skin."""
    place = rng.uniform(0, len(_SKINS) - 1)
    levels = [np.interp(place, range(len(_SKINS)), channel) for channel in _SKINS.T]
    return _linear(levels + rng.normal(0, 3, 3))


def skin(tone: np.ndarray, rng: Generator) -> Stuff:
    """Return slightly mottled skin."""

    def colours(across: np.ndarray, along: np.ndarray) -> np.ndarray:
        return tone * np.exp(noise_at(across * 25, along * 15, rng)[:, None] * (0.04, 0.07, 0.07))

    return Stuff("skin", colours, 0.0005, rng.uniform(0.02, 0.12))


def face(tone: np.ndarray, middle: float, turn: float, rng: Generator) -> Stuff:
    """Return skin with eyes, brows, a nose and lips about a height, turned by some metres."""
    lips = tone * (0.75, 0.35, 0.38) * rng.uniform(0.6, 1.1)
    marks = [  # Distance from the middle, height, half width, half height, colour, opacity.
        (0.033, -0.004, 0.024, 0.014, tone * 0.55, 0.6),
        (0.034, -0.021, 0.021, 0.0035, tone * 0.1, 0.9),
        (0.033, -0.002, 0.016, 0.0065, tone * 0.05, 1),
        (0.033, 0, 0.014, 0.0045, np.full(3, 0.6), 1),
        (0.032, -0.001, 0.006, 0.006, np.full(3, 0.02), 1),
        (0.015, 0.025, 0.005, 0.018, tone * 0.65, 0.5),
        (0.009, 0.041, 0.008, 0.004, tone * 0.25, 0.8),
        (0, 0.066, 0.026, rng.uniform(0.007, 0.012), lips, 0.9),
        (0, 0.065, 0.024, 0.0018, rng.choice([0.02, 0.02, 0.7]) * np.ones(3), 0.9),
    ]

    def colours(across: np.ndarray, along: np.ndarray) -> np.ndarray:
        painted = np.tile(tone, (len(across), 1))
        for x, y, width, height, colour, opacity in marks:
            away = ((np.abs(across - turn) - x) / width) ** 2 + ((along - middle - y) / height) ** 2
            painted += opacity * np.exp(-(away**2))[:, None] * (colour - painted)
        return painted

    return Stuff("face", colours, 0, 0.06)


def hair(rng: Generator) -> Stuff:
    """Return straight or curly hair."""
    tone, curl = _linear(_HAIRS[rng.integers(len(_HAIRS))]), rng.choice([8, 12, 110])

    def colours(across: np.ndarray, along: np.ndarray) -> np.ndarray:
        across = across + 0.008 * noise_at(across * 15, along * 18, rng)
        strands = noise_at(across * 230, along * curl, rng) + noise_at(across * 60, along * 8, rng)
        return tone * np.exp(0.45 * strands)[:, None]

    return Stuff("hair", colours, 0.003, 0.04)


def cloth(kind: str, tone: np.ndarray, prints: list[np.ndarray], rng: Generator) -> Stuff:
    """Return plain, striped, patterned or printed cloth. Some is as like `tone` as skin is."""
    ground, ink = dye(rng), dye(rng)
    style = rng.choice(["plain", "stripes", "pattern", "print"], p=[0.55, 0.1, 0.15, 0.2])
    if rng.random() < 0.08:
        ground = tone * np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.08, 3))
    if kind == "bottom" and rng.random() < 0.5:
        ground, style = _linear(np.array([70, 100, 140]) * rng.uniform(0.4, 1.7)), "plain"
    picture = to_linear(prints[rng.integers(len(prints))])
    texture = picture if style == "print" else to_linear(make_pattern(int(rng.integers(999))))
    badge = _badge(picture, ground, ink, rng) if kind == "top" and rng.random() < 0.3 else None
    pitch, slant = np.exp(rng.uniform(-4.2, -2)), rng.choice([0, 0, 1])
    grain, placket = rng.choice([0.01, 0.04, 0.15]), rng.random() < 0.3

    def colours(across: np.ndarray, along: np.ndarray) -> np.ndarray:
        if style == "plain":
            woven = np.tile(ground, (len(across), 1))
        elif style == "stripes":
            woven = np.where(((across if slant else along) / pitch % 1 < 0.4)[:, None], ink, ground)
        else:
            scale = len(texture) / (pitch * (3 if style == "pattern" else 9))
            woven = look_up(texture, across * scale, along * scale)
        if badge is not None:
            chest = (np.abs(across) < 0.11) & (np.abs(along - 0.2) < 0.11)
            woven[chest] = look_up(badge, (across + 0.11) * 580, (along - 0.09) * 580)[chest]
        elif placket:
            woven[np.abs(across - 0.015) < 0.002] *= 0.5
            woven[np.hypot(across, along % 0.08 - 0.04) < 0.006] = ink
        return woven * np.exp(grain * noise_at(across * 300, along * 200, rng))[:, None]

    return Stuff(kind, colours, rng.uniform(0.0008, 0.007), rng.choice([0.005, 0.02, 0.12]))


def leather(kind: str, rng: Generator) -> Stuff:
    """Return the stuff of a shoe, a bag or a belt."""
    colour = dye(rng)
    return Stuff(kind, lambda across, _: np.tile(colour, (len(across), 1)), 0.002, 0.15)


def dye(rng: Generator) -> np.ndarray:
    """Return a linear colour, of which black and white are as common as in a shop."""
    grey = rng.choice([rng.uniform(18, 50), rng.uniform(225, 255), *rng.uniform(40, 220, 3)])
    return _linear(grey + rng.normal(0, rng.choice([3, 25, 65]) if 50 < grey < 225 else 4, 3))


def _badge(picture: np.ndarray, ground: np.ndarray, ink: np.ndarray, rng: Generator) -> np.ndarray:
    if rng.random() < 0.5:
        return cv2.resize(picture, (128, 128), interpolation=cv2.INTER_AREA)
    page = np.zeros((128, 128), np.uint8)
    for line in range(rng.integers(1, 4)):
        word = "".join(rng.choice(list(string.ascii_uppercase), 5))
        cv2.putText(page, word, (4, 35 + 38 * line), int(rng.integers(5)), 1.1, 255, 3)
    return np.where(page[..., None] > 127, ink, ground)


def _linear(levels: np.ndarray) -> np.ndarray:
    return to_linear(np.clip(levels, 5, 255).astype(np.uint8)[None, None])[0, 0]
