"""A person of any build and pose, in clothes of any cut; or one garment, laid flat."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tools.person_head import stuffs
from tools.person_head.canvas import Canvas, Stuff

_HEIGHTS = np.array([-0.055, -0.03, 0.01, 0.16, 0.33, 0.5, 0.6])
_ARM = np.array([0, 0.25, 0.53, 0.7, 1])
_LEG = np.array([1, 1.5, 2, 2.35, 3])


@dataclass(frozen=True)
class Limb:
    """Points along an arm or a leg, each with its radius and its reach or level."""

    points: np.ndarray
    radii: np.ndarray
    places: np.ndarray

    def up_to(self, place: float) -> "Limb":
        """Return the part from its root to there."""
        places = np.append(self.places[self.places < place - 0.04], place)
        columns = [np.interp(places, self.places, x) for x in (*self.points.T, self.radii)]
        return Limb(np.stack(columns[:3], axis=1), columns[3], places)


class Figure:
    """Draws on a canvas whose origin is between the shoulders."""

    def __init__(
        self, canvas: Canvas, prints: list[np.ndarray], rng: Generator, *, flat: bool, wild: bool
    ) -> None:
        self._canvas, self._prints, self._rng, self._flat = canvas, prints, rng, flat
        self._tone = stuffs.skin_tone(rng)
        self._girth = girth = rng.choice([rng.uniform(0.88, 1.1), rng.uniform(0.9, 1.6)])
        self._spread = rng.uniform(0.1, 0.45)  # Of the sleeves of a garment laid flat.
        self._turn = 1.0 if flat else rng.choice([1, 1, rng.uniform(0.65, 1)])
        shoulder, hip = rng.uniform(0.155, 0.195) * girth**0.4, rng.uniform(0.15, 0.18) * girth
        waist = rng.uniform(0.115, 0.15) * girth**1.3
        chest = (shoulder - 0.02) * girth**0.4
        self._widths = self._turn * np.array([0.05, 0.1, shoulder, chest, waist, hip, hip * 0.98])
        self._arms = [self._arm(side, wild) for side in (-1, 1)]
        self._legs = [self._leg(side, wild) for side in (-1, 1)]

    def draw(self, outfit: str) -> None:
        """Draw `separates`, a `dress` or a `drape`; or, laid flat, a `top`, `bottom` or `dress`."""
        if not self._flat:
            self._body()
            self._head()
        if outfit in ("separates", "bottom"):
            self._bottom()
        if outfit in ("separates", "top"):
            self._bodice(self._cloth("top"), self._rng.choice([0.28, 0.42, 0.55, 0.6]))
        if outfit in ("dress", "drape"):
            hem = self._rng.uniform(1.3 if outfit == "drape" else 0.72, 1.42)
            self._bodice(self._cloth("dress"), hem, draped=outfit == "drape")

    def _cloth(self, kind: str) -> Stuff:
        return stuffs.cloth(kind, self._tone, self._prints, self._rng)

    def _arm(self, side: int, wild: bool) -> Limb:
        rng = self._rng
        out, bend, forward = (
            rng.uniform(0.03, 0.3) + (self._girth - 1) / 4,
            rng.normal(0, 0.12),
            0.1,
        )
        if self._flat:
            out, bend = self._spread, -0.1
        elif wild:
            out, bend = rng.uniform(0, 3), rng.normal(0, 0.9)
        elif rng.random() < 0.4:  # On the hip, across the body or up to the face.
            out, forward = rng.uniform(0, 0.75), rng.uniform(0.5, 0.9)
            bend = -rng.uniform(0.6, 2.9)
        shoulder = np.array([side * (self._widths[2] - 0.018), 0.058, 0.02])
        elbow = shoulder + 0.28 * np.array([side * np.sin(out), np.cos(out), forward / 2])
        wrist = elbow + 0.25 * np.array([side * np.sin(out + bend), np.cos(out + bend), forward])
        points = [shoulder, (shoulder + elbow) / 2, elbow, 0.65 * elbow + 0.35 * wrist, wrist]
        radii = np.array([0.046, 0.043, 0.034, 0.036, 0.023]) * self._girth ** np.linspace(
            1, 0.4, 5
        )
        return Limb(np.array(points), radii, _ARM)

    def _leg(self, side: int, wild: bool) -> Limb:
        rng = self._rng
        out, bend = rng.normal(0.03, 0.07), rng.normal(0, 0.06)
        if wild:
            out, bend = rng.uniform(-0.2, 1.7), -rng.uniform(0, 2.6)
        hip = np.array([side * self._widths[5] * 0.47, 0.55, 0.02 - 0.05 * self._girth])
        knee = hip + 0.43 * np.array([side * np.sin(out), np.cos(out), 0])
        ankle = knee + 0.4 * np.array([side * np.sin(out + bend), np.cos(out + bend), 0.1])
        points = [hip, (hip + knee) / 2, knee, 0.65 * knee + 0.35 * ankle, ankle]
        radii = np.array([0.085, 0.073, 0.049, 0.053, 0.029]) * self._girth ** np.linspace(
            1, 0.4, 5
        )
        return Limb(np.array(points), radii, _LEG)

    def _body(self) -> None:
        canvas, rng, skin = self._canvas, self._rng, stuffs.skin(self._tone, self._rng)
        shoes = stuffs.leather("shoes", rng) if rng.random() < 0.8 else skin
        canvas.trunk(skin, _HEIGHTS, self._widths - 0.004, depth=0.1)
        canvas.trunk(skin, np.array([-0.17, -0.02]), np.array([0.043, 0.052]), depth=0.07)
        for leg in self._legs:
            canvas.limb(skin, leg.points, leg.radii, level=leg.places)
            foot = leg.points[-1] + np.array([(0, 0.03, 0.01), (rng.normal(0, 0.06), 0.11, 0.1)])
            canvas.limb(shoes, foot, np.array([0.035, 0.04]), level=np.full(2, 3.2))
        for arm in self._arms:
            canvas.limb(skin, arm.points, arm.radii, reach=arm.places)
            self._hand(skin, arm)
        if rng.random() < 0.3:
            self._bag(self._arms[rng.integers(2)].points[-1])

    def _hand(self, skin: Stuff, arm: Limb) -> None:
        rng, wrist = self._rng, arm.points[-1]
        heading = np.arctan2(*(wrist - arm.points[-2])[:2]) + rng.normal(0, 0.25)
        spread, curl, facing = rng.uniform(0.02, 0.15), rng.normal(0, 0.45), rng.uniform(0.5, 1)
        for finger, length in zip(range(-2, 3), (0.6, 0.95, 1, 0.95, 0.8), strict=True):
            fan = finger * facing * (0.36 if finger == -2 else 0.2)
            angles = heading + np.array([fan, finger * spread + curl / 2, finger * spread + curl])
            steps = np.stack([np.sin(angles), np.cos(angles), np.full(3, 0.1)], axis=1)
            joints = np.cumsum(steps * length * np.array([[0.09], [0.045], [0.04]]), axis=0)
            radii, points = (
                np.array([0.023, 0.012, 0.009, 0.007]),
                np.vstack([wrist, wrist + joints]),
            )
            self._canvas.limb(skin, points, radii, reach=np.array([1, 1.2, 1.3, 1.35]))

    def _bag(self, wrist: np.ndarray) -> None:
        rng, leather = self._rng, stuffs.leather("bag", self._rng)
        drop, width, height = (
            rng.uniform(0.08, 0.25),
            rng.uniform(0.06, 0.16),
            rng.uniform(0.12, 0.3),
        )
        for side in (-1, 1):
            strap = wrist + np.array([(0, 0.08, 0.02), (side * width / 2, drop + 0.02, 0.1)])
            self._canvas.limb(leather, strap, np.full(2, 0.006))
        heights = wrist[1] + drop + height * np.array([0, 0.85, 1])
        widths = width * np.array([rng.uniform(0.7, 1.1), 1, 0.85])
        self._canvas.trunk(leather, heights, widths, depth=0.03, centre=(wrist[0], 0.16))

    def _head(self) -> None:
        canvas, rng, hair = self._canvas, self._rng, stuffs.hair(self._rng)
        x, middle = rng.normal(0, 0.008), rng.uniform(-0.225, -0.2)
        heights = middle + np.array([-0.11, -0.09, -0.04, 0.02, 0.075, 0.105, 0.115])
        widths = np.array([0.02, 0.052, 0.073, 0.071, 0.055, 0.028, 0.005]) * self._girth**0.25
        face = stuffs.face(self._tone, middle - 0.018, rng.normal(0, 0.014), rng)
        canvas.trunk(face, heights, widths, depth=0.07, centre=(x, 0.06))
        volume, length = rng.choice([0.006, 0.02, 0.05]), rng.choice([0, 0.1, 0.18, 0.35])
        oval = np.hypot((canvas.x - x) / 0.066, (canvas.y - middle - 0.02) / rng.uniform(0.07, 0.1))
        crown = np.linspace(0, np.pi / 2, 8)
        heights = middle + np.append(
            -0.03 - (0.082 + volume) * np.cos(crown), (length, length + 0.03)
        )
        widths = (0.075 + volume) * np.append(np.sin(crown), (1.05, 0.6))
        canvas.trunk(hair, heights, widths, depth=0.1, centre=(x, -0.06))
        fringe = (oval > 1) & (canvas.y < middle + 0.02)
        canvas.trunk(hair, heights, widths, depth=0.08, centre=(x, 0.07), keep=fringe)
        for side in (-1, 1):
            if length > 0.15 and rng.random() < 0.6:
                lock = [
                    (0.08, 0, 0.07),
                    (0.085 + volume / 2, length / 2, 0.1),
                    (0.09, length, 0.13),
                ]
                points = np.array(lock) * (side, 1, 1) + (x, middle, 0)
                canvas.limb(hair, points, np.array([0.015, 0.025 + volume / 2, 0.015]))

    def _bodice(self, cloth: Stuff, hem: float, *, draped: bool = False) -> None:
        canvas, rng = self._canvas, self._rng
        hem, ease = hem + rng.normal(0, 0.03), rng.choice([0.004, 0.012, 0.03])
        if self._flat:
            hem = max(hem, rng.choice([0.35, 0.55, 0.6]))
        sleeve = rng.choice([0, 0, 0.15, 0.3, 0.42, 0.72, 1, 1, 1]) * rng.uniform(0.92, 1.06)
        heights = np.append(_HEIGHTS, 1.5) - 0.004
        widths = np.append(self._widths, self._widths[-1] + rng.uniform(-0.02, 0.2)) + ease
        widths[4] += rng.choice([0, 1]) * (widths[3:6:2].mean() - widths[4])
        opening, drop = rng.uniform(0.05, 0.1), rng.choice([0.02, 0.06, 0.06, 0.12, 0.18])
        away = np.abs(canvas.x / opening) ** rng.choice([1, 2.5])
        keep = canvas.y > -0.06 + drop * (1 - away) + 0.01 * (away < 1)
        keep &= canvas.y < hem + rng.normal(0, 0.08) * canvas.x - rng.uniform(0, 1) * canvas.x**2
        if not sleeve:
            strap = opening + rng.choice([0.012, 0.05, 0.08])
            keep &= np.abs(canvas.x) < strap + 14 * (canvas.y - 0.06).clip(0) ** 2
        if self._flat and sleeve:  # The inside of the back shows through the neck.
            canvas.trunk(cloth, heights[:3] + 0.02, widths[:3], depth=0.02)
        canvas.trunk(cloth, heights, widths, depth=0.118, keep=keep)
        wide = rng.choice([0, 0, 0.02, 0.06 * (hem > 0.7)])
        for arm in (arm.up_to(sleeve) for arm in self._arms if sleeve):
            radii = arm.radii + ease * 0.6 + 0.003 + wide * arm.places
            canvas.limb(cloth, arm.points, radii, reach=arm.places, open_end=True)
        if draped:
            side = rng.choice([-1, 1])
            sash = np.array([(-0.1, 0.5, 0.07), (0, 0.25, 0.08), (0.12, 0.02, 0.06)]) * (side, 1, 1)
            canvas.limb(cloth, sash, np.array([0.1, 0.09, 0.055]), level=sash[:, 1] * 2)
            widths, centre = np.array([0.03, 0.08, rng.uniform(0.05, 0.16)]), (side * 0.22, 0.03)
            canvas.trunk(cloth, np.array([0, 0.4, 1.1]), widths, depth=0.05, centre=centre)

    def _bottom(self) -> None:
        canvas, rng, cloth = self._canvas, self._rng, self._cloth("bottom")
        waist, widths = rng.uniform(0.32, 0.44), self._widths + 0.002
        if rng.random() < 0.25:
            heights = np.append(_HEIGHTS, rng.uniform(0.72, 1.35))
            widths = np.append(widths, widths[-1] + rng.uniform(0, 0.12))
            canvas.trunk(cloth, heights, widths, depth=0.108, keep=canvas.y > waist)
            return
        canvas.trunk(cloth, _HEIGHTS, widths, depth=0.104, keep=canvas.y > waist)
        length, wide = rng.choice([1.35, 1.8, 2.7, 3, 3, 3]), rng.choice([0.002, 0.01, 0.028])
        for leg in (leg.up_to(length) for leg in self._legs):
            radii = leg.radii + 0.003 + wide * (leg.places - 1)
            canvas.limb(cloth, leg.points, radii, level=leg.places, open_end=True)
