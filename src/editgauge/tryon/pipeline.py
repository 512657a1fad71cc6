"""Flux Fill with an adapter in memory, and one try-on with it."""

import logging
from contextlib import AbstractContextManager, nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import PIL.Image
import torch
from diffusers import FluxFillPipeline

from editgauge.core.errors import InputError
from editgauge.core.types import Image
from editgauge.editors.base import Edit, Failure, Request
from editgauge.editors.diffusers.checkpoints import first_line
from editgauge.editors.diffusers.loading import (
    explaining_memory,
    free_memory,
    load_pretrained,
    place,
)
from editgauge.editors.diffusers.presets import PRESETS
from editgauge.tryon.adapter_files import read_adapter
from editgauge.tryon.applying import apply_adapter
from editgauge.tryon.canvas import Canvas, make_canvas
from editgauge.tryon.conditioning import Conditioning, encode_map
from editgauge.tryon.maps import depth_estimator
from editgauge.tryon.window import Window

if TYPE_CHECKING:
    from editgauge.tryon.editor import TryOn

log = logging.getLogger(__name__)

_FILL_CHANNELS = 384


class LoadedTryOn:
    """Holds the weights until it is closed."""

    def __init__(self, settings: "TryOn", folder: Path, device: str) -> None:
        self._settings, self._device = settings, device
        self._model = settings.checkpoint(folder)
        self._downscaled = 0
        self._warned_of_pose = False
        path = settings.adapter_path(folder)
        adapter = read_adapter(path) if path else None

        self._pipeline = load_pretrained(FluxFillPipeline, self._model, settings.dtype)
        transformer = self._pipeline.transformer
        if (channels := transformer.config.in_channels) != _FILL_CHANNELS:
            raise InputError(
                f"{self._model.name}: its transformer takes {channels} channels, but Flux Fill's "
                f"takes {_FILL_CHANNELS}. Name a Fill checkpoint."
            )
        self._conditioning: Conditioning | None = None
        if adapter:
            apply_adapter(transformer, adapter, scale=settings.adapter_scale)
        if adapter and adapter.control:
            self._conditioning = Conditioning.trained(
                transformer, adapter.control, scale=settings.adapter_scale
            )
        self._kind = self._conditioning.kind if self._conditioning else None
        # One small pass per image, which is not worth the GPU's memory.
        self._depth = depth_estimator("cpu") if self._kind == "depth" else None
        with explaining_memory(self._model.name, device, settings.offload):
            place(self._pipeline, device, settings.offload)

    def edit(self, request: Request) -> Edit:
        """Dress one person.

        Raises:
            Failure: The inputs leave nothing to paint or lack a pose, or the pipeline failed.
            ResourceError: Memory ran out.
        """
        canvas = self._canvas(request)
        try:
            with explaining_memory(self._model.name, self._device, self._settings.offload):
                generated = self._generate(canvas, request.seed)
        except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError) as error:
            raise Failure(f"FluxFillPipeline failed: {first_line(error)}.") from error
        return Edit(
            canvas.finish(generated, request.source),
            model=self._model.name,
            revision=self._model.revision,
            sampler=type(self._pipeline.scheduler).__name__,
            settings=self._used(canvas),
            prompt=self._settings.prompt,
            pasted_back=canvas.opacity is not None,
        )

    def close(self) -> None:
        """Free the weights, so that the next system has room."""
        if self._downscaled > 1:
            log.warning("Warning: %d outputs in all were made at a lower scale.", self._downscaled)
        del self._pipeline, self._depth
        free_memory(self._device)

    def _canvas(self, request: Request) -> Canvas:
        assert request.mask is not None
        assert request.reference is not None
        try:
            canvas = make_canvas(
                request.source,
                request.mask,
                request.reference,
                self._settings,
                occluders=request.occluders,
                pose=request.pose,
                control=self._kind,
                depth=self._depth,
            )
        except InputError as error:  # About this task alone, so the others go on.
            raise Failure(str(error)) from error
        if canvas.window.scale < 1:
            self._downscaled += 1
            if self._downscaled == 1:
                _warn_of_scale(canvas.window, self._settings.max_pixels)
        if self._kind and request.pose is None and not self._warned_of_pose:
            self._warned_of_pose = True
            log.warning("Warning: without keypoints, the %s map shows no body.", self._kind)
        return canvas

    def _generate(self, canvas: Canvas, seed: int) -> Image:
        settings = self._settings
        with self._fed(canvas):
            [pixels] = self._pipeline(
                prompt=settings.prompt,
                image=PIL.Image.fromarray(canvas.image),
                mask_image=PIL.Image.fromarray(canvas.mask).convert("L"),
                height=canvas.mask.shape[0],
                width=canvas.mask.shape[1],
                num_inference_steps=settings.steps,
                guidance_scale=settings.guidance,
                # Drawn on the CPU, a seed gives the same noise on every device.
                generator=torch.Generator("cpu").manual_seed(seed),
                output_type="np",
            ).images
        # As 8-bit pixels, these would be a black garment that looks like an output.
        if not np.isfinite(pixels).all():
            raise Failure(f"The output is not finite in {settings.dtype}. Try a wider dtype.")
        return np.asarray(np.rint(pixels * 255), np.uint8)

    def _fed(self, canvas: Canvas) -> AbstractContextManager[None]:
        if self._conditioning is None or canvas.map is None:
            return nullcontext()
        latents = encode_map(self._pipeline.vae, canvas.map, self._device)
        return self._conditioning.feeding(self._pipeline.transformer, latents)

    def _used(self, canvas: Canvas) -> dict[str, Any]:
        settings, (rows, columns) = self._settings, canvas.window.box
        used = {
            "pipeline": "FluxFillPipeline",
            "steps": settings.steps,
            "guidance": settings.guidance,
            "map": self._kind,
            "window": {
                "top": rows.start,
                "left": columns.start,
                "height": canvas.window.size[0],
                "width": canvas.window.size[1],
                "scale": canvas.window.scale,
            },
            "canvas": {"height": canvas.mask.shape[0], "width": canvas.mask.shape[1]},
            "dtype": settings.dtype,
            "device": self._device,
            "offload": "none" if self._device == "cpu" else settings.offload,
            "packages": {name: version(name) for name in ("diffusers", "transformers", "torch")},
        }
        if self._model.name == (preset := PRESETS["flux-fill"]).model:
            used["licence"] = preset.licence
        return used


def _warn_of_scale(window: Window, max_pixels: int) -> None:
    height, width = window.size
    needed = np.prod(Window(window.box, window.size).panel)
    log.warning(
        f"Warning: the {width}x{height} window is over max_pixels ({max_pixels:,}), so it is made "
        f"at {window.scale:.1%} of the photo's scale and enlarged, and will look softer. "
        f"Raise max_pixels to {needed}, or lower context."
    )
