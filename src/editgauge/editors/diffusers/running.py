"""A preset's pipeline in memory, and one call of it."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from editgauge.editors.base import Edit, Failure, Refusal, Request
from editgauge.editors.diffusers.checkpoints import Checkpoint, first_line
from editgauge.editors.diffusers.loading import (
    Dtype,
    Offload,
    explaining_memory,
    free_memory,
    load_pretrained,
    loading,
    place,
)
from editgauge.editors.diffusers.pictures import Budget, picture_arguments, size_arguments
from editgauge.editors.diffusers.presets import Preset
from editgauge.editors.legends import with_legend

IP_ADAPTER_FOLDER = "sdxl_models"
IP_ADAPTER_FILE = "ip-adapter_sdxl.safetensors"


@dataclass(frozen=True)
class Plan:
    """A system's settings, with the preset's defaults filled in and its weights pinned.

    Attributes:
        arguments: Those of the pipeline's that are the same for every request.
    """

    preset: Preset
    model: Checkpoint
    adapter: Checkpoint | None
    adapter_scale: float
    variant: str | None
    dtype: Dtype
    offload: Offload
    budget: Budget
    arguments: Mapping[str, Any]


def pipeline_defaults(preset: Preset) -> dict[str, Any]:
    """Return each argument that the preset's pipeline takes, with its default."""
    parameters = inspect.signature(_pipeline_class(preset).__call__).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


class LoadedPipeline:
    """Holds the weights until it is closed."""

    def __init__(self, plan: Plan, device: str) -> None:
        self._plan, self._device = plan, device
        self._defaults = {
            name: value
            for name, value in pipeline_defaults(plan.preset).items()
            if isinstance(value, int | float)
        }
        self._pipeline = _load(plan)
        if plan.preset.encodes_pictures:
            self._pipeline.text_encoder.register_forward_pre_hook(_mark_pictures, with_kwargs=True)
        with explaining_memory(plan.model.name, device, plan.offload):
            place(self._pipeline, device, plan.offload)

    def edit(self, request: Request) -> Edit:
        """Make one output.

        Raises:
            Refusal: The safety checker blacked it out.
            Failure: The pipeline raised, or its numbers overflowed.
            ResourceError: Memory ran out.
        """
        plan = self._plan
        listed = plan.preset.feeds[request.track]["image"]
        pictured = [listed] if isinstance(listed, str) else listed
        prompt = with_legend(request.prompt, pictured, noun="Picture")  # As Qwen labels them.
        arguments = {**plan.arguments, **size_arguments(request, plan.preset, plan.budget)}
        pictures = picture_arguments(request, plan.preset, plan.budget)
        result = self._call(request.seed, {"prompt": prompt, **pictures, **arguments})
        if any(getattr(result, "nsfw_content_detected", None) or ()):
            raise Refusal("The pipeline's safety checker replaced the image with a black one.")
        # As 8-bit pixels, these would be a black frame that looks like an output.
        if not np.isfinite(result.images[0]).all():
            raise Failure(
                f"The pipeline's output is not finite in {plan.dtype}. Try a wider dtype."
            )
        return Edit(
            np.rint(result.images[0] * 255).astype(np.uint8),
            model=plan.model.name,
            revision=plan.model.revision,
            sampler=type(self._pipeline.scheduler).__name__,
            settings=self._settings(arguments),
            prompt=prompt,
            pasted_back=False,
        )

    def close(self) -> None:
        """Free the weights, so that the next system has room."""
        del self._pipeline
        free_memory(self._device)

    def _call(self, seed: int, arguments: Mapping[str, Any]) -> Any:
        import torch

        # Drawn on the CPU, a seed gives the same noise on every device.
        generator = torch.Generator("cpu").manual_seed(seed)
        try:
            with explaining_memory(self._plan.model.name, self._device, self._plan.offload):
                return self._pipeline(**arguments, generator=generator, output_type="np")
        except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError) as error:
            raise Failure(f"{self._plan.preset.pipeline} failed: {first_line(error)}.") from error

    def _settings(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        plan = self._plan
        settings = {
            "pipeline": plan.preset.pipeline,
            "arguments": {**self._defaults, **arguments},
            "steps_run": self._pipeline.num_timesteps,
            "dtype": plan.dtype,
            "device": self._device,
            "offload": "none" if self._device == "cpu" else plan.offload,
            "packages": {name: version(name) for name in ("diffusers", "transformers", "torch")},
        }
        if plan.model.name == plan.preset.model:
            settings["licence"] = plan.preset.licence
        if plan.adapter:
            name, revision = plan.adapter.name, plan.adapter.revision
            settings["adapter"] = {"model": name, "revision": revision, "scale": plan.adapter_scale}
        return settings


def _mark_pictures(encoder: Any, _: Any, inputs: dict[str, Any]) -> None:
    """Tell Qwen's prompt encoder which tokens are pictures, as its processor does.

    The pipelines drop that input. Without it, transformers silently numbers a picture's patches
    as a line of text, and not by row and column as in training.
    """
    takes_marks = "mm_token_type_ids" in inspect.signature(encoder.forward).parameters
    if takes_marks and inputs.get("mm_token_type_ids") is None:
        inputs["mm_token_type_ids"] = (inputs["input_ids"] == encoder.config.image_token_id).int()


def _pipeline_class(preset: Preset) -> Any:
    import diffusers

    return getattr(diffusers, preset.pipeline)


def _load(plan: Plan) -> Any:
    def pipeline(**components: Any) -> Any:
        options = {**plan.preset.components, **components, "variant": plan.variant}
        return load_pretrained(_pipeline_class(plan.preset), plan.model, plan.dtype, **options)

    if not (plan.adapter and plan.preset.adapter):
        return pipeline()
    if plan.preset.adapter.kind == "controlnet":
        from diffusers import ControlNetModel

        return pipeline(controlnet=load_pretrained(ControlNetModel, plan.adapter, plan.dtype))

    from transformers import CLIPVisionModelWithProjection

    # Left to `load_ip_adapter`, the encoder would come from `main`, and might be a pickle.
    subfolder = f"{IP_ADAPTER_FOLDER}/image_encoder"
    loaded = pipeline(
        image_encoder=load_pretrained(
            CLIPVisionModelWithProjection, plan.adapter, plan.dtype, subfolder=subfolder
        )
    )
    with loading(plan.adapter) as (location, revision):
        loaded.load_ip_adapter(
            location, subfolder=IP_ADAPTER_FOLDER, weight_name=IP_ADAPTER_FILE, revision=revision
        )
    loaded.set_ip_adapter_scale(plan.adapter_scale)
    return loaded
