"""Classical retexturing: the swatch tiled in perspective, under the source's shading."""

from contextlib import AbstractContextManager, nullcontext

from pydantic import Field

from editgauge.editors.base import Context, Edit, EditFunction, Editor, Request, Track
from editgauge.texturing.camera import estimate_camera
from editgauge.texturing.lighting import estimate_light
from editgauge.texturing.painting import paint
from editgauge.texturing.surfaces import Kind, guess_kind, unwrap
from editgauge.texturing.tiles import Tile


class Retexture(Editor):
    """The baseline that a generative editor should beat. It needs no model, and takes no seed.

    Attributes:
        metres: The width of surface that the swatch shows.
        surface: What every mask marks. By default it is told from each mask's place in the frame.
    """

    metres: float = Field(1.5, ge=0.01, le=100)
    surface: Kind | None = None

    def tracks(self) -> tuple[Track, ...]:
        return ("C",)

    def family(self) -> str:
        return "retexture"

    def takes_seed(self) -> bool:
        return False

    def start(self, context: Context) -> AbstractContextManager[EditFunction]:
        return nullcontext(self.edit)

    def edit(self, request: Request) -> Edit:
        """Lay the reference on the masked surface. An empty mask gives the source."""
        source, mask, swatch = request.source, request.mask, request.reference
        assert mask is not None and swatch is not None, "track C has a mask and a reference"
        if not mask.any():
            return Edit(source, pasted_back=True)
        camera, lines = estimate_camera(source)
        kind = self.surface or guess_kind(mask, camera)
        surface = unwrap(kind, mask, camera, lines)
        light = estimate_light(source, mask, flat=kind != "furniture")
        image = paint(source, mask, surface, Tile(swatch, self.metres), light)
        settings = {"metres": self.metres, "surface": kind, **camera.describe()}
        return Edit(image, settings=settings, pasted_back=True)
