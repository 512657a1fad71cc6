"""Path-trace the light in a room with Mitsuba 3."""

import mitsuba as mi
import numpy as np

from tools.render.denoise import denoise
from tools.render.finishes import Finish
from tools.render.raster import View
from tools.render.rooms import Light, Room
from tools.render.shapes import Mesh

_ROUGHNESS = {"wood": 0.25, "marble": 0.1, "tile": 0.12, "leather": 0.22}
_AOVS = "id:shape_index,position:position,normal:sh_normal"
_MAX_DEPTH = 4


def trace_light(room: Room, view: View, grid: tuple[int, int]) -> np.ndarray:
    """Return radiance over albedo at each pixel of `view`, from one path per cell of `grid`.

    The random numbers are fixed, so variants of a room share their noise.
    """
    scene = _load(room, grid)
    paths = {"type": "path", "max_depth": _MAX_DEPTH}
    integrator = mi.load_dict({"type": "aov", "aovs": _AOVS, "paths": paths})
    channels = np.array(mi.render(scene, integrator=integrator, spp=1))
    index, position, normal = map(np.ascontiguousarray, np.split(channels[..., -7:], [1, 4], -1))

    # Mitsuba counts shapes from 1. Lamps, and rays that hit nothing, belong to no surface.
    known = {name: number for number, name in enumerate(view.surface_names)}
    numbers = np.int16([-1, *(known.get(shape.id(), -1) for shape in scene.shapes())])
    surface = numbers[np.rint(index[..., 0]).astype(int)]
    colours = np.float32([room.finishes[name].mean_albedo() for name in known])
    light = np.nan_to_num(channels[..., :3] / colours[surface])
    light = light.clip(0, 10 * light[surface >= 0].mean())  # Fireflies would spread into blotches.
    light = denoise(light, (surface, position, normal), (view.surface, view.position, view.normal))
    # The pane's lamp hides the sky from the tracer, so the sky is simply drawn bright.
    light[view.mask("sky")] = 2.5 * np.median(light[::4, ::4])
    return light


def _load(room: Room, grid: tuple[int, int]) -> "mi.Scene":
    mi.set_variant("scalar_rgb")  # The one variant that needs neither LLVM nor a GPU.
    shapes = {
        name: _mesh(name, mesh, room.finishes[name]) for name, mesh in room.surfaces().items()
    }
    lights = {f"light-{index}": _emitter(light) for index, light in enumerate(room.lights)}
    sensor = {
        "type": "perspective",
        "fov": float(room.camera.fov),
        "to_world": _look_at(room.camera.origin, room.camera.target),
        "film": {"type": "hdrfilm", "width": grid[0], "height": grid[1], "filter": {"type": "box"}},
    }
    # Optimising would merge meshes, and with them the surfaces' indices.
    description = {"type": "scene", "sensor": sensor, **shapes, **lights}
    return mi.load_dict(description, parallel=False, optimize=False)


def _look_at(origin: tuple[float, ...], target: tuple[float, ...]) -> "mi.ScalarTransform4f":
    return mi.ScalarTransform4f().look_at([*map(float, origin)], [*map(float, target)], [0, 1, 0])


def _emitter(light: Light) -> dict[str, object]:
    scale = [float(light.size[0] / 2), float(light.size[1] / 2), 1]
    return {
        "type": "rectangle",
        "to_world": _look_at(light.centre, light.towards).scale(scale),
        "emitter": {"type": "area", "radiance": _rgb(light.radiance)},
    }


def _mesh(name: str, mesh: Mesh, finish: Finish) -> "mi.Mesh":
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict({"type": "twosided", "inner": _bsdf(finish)})
    shape = mi.Mesh(name, len(mesh.positions), len(mesh.faces), properties, True, True)
    shape.set_id(name)
    buffers = mi.traverse(shape)
    buffers["vertex_positions"] = mesh.positions.astype(np.float32).ravel()
    buffers["vertex_normals"] = mesh.normals.astype(np.float32).ravel()
    buffers["vertex_texcoords"] = mesh.uv.astype(np.float32).ravel()
    buffers["faces"] = mesh.faces.astype(np.uint32).ravel()
    buffers.update()
    return shape


def _bsdf(finish: Finish) -> dict[str, object]:
    colour = _rgb(finish.mean_albedo())
    matte = {"type": "diffuse", "reflectance": colour}
    if finish.label == "metal":
        mirror = {"type": "roughconductor", "alpha": 0.22, "specular_reflectance": colour}
        return {"type": "blendbsdf", "weight": 0.65, "matte": matte, "mirror": mirror}
    if finish.label in _ROUGHNESS:
        # A thin white lobe over the diffuse one; `roughplastic` takes far longer to set up.
        gloss = {"type": "roughconductor", "alpha": _ROUGHNESS[finish.label]}
        return {"type": "blendbsdf", "weight": 0.03, "matte": matte, "gloss": gloss}
    return matte


def _rgb(colour: np.ndarray | tuple[float, ...]) -> dict[str, object]:
    return {"type": "rgb", "value": [float(value) for value in colour]}
