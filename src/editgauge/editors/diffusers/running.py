"""A preset's pipeline in memory, and one call of it."""

import inspect
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from editgauge.editors.base import Edit, Request
from editgauge.editors.diffusers.checkpoints import Checkpoint
from editgauge.editors.diffusers.loading import Dtype, load_pretrained, loading
from editgauge.editors.diffusers.pictures import Budget, picture_arguments, size_arguments
from editgauge.editors.diffusers.placing import Offload, PlacedPipeline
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
        self._plan = plan
        self._defaults = {
            name: value
            for name, value in pipeline_defaults(plan.preset).items()
            if isinstance(value, int | float)
        }
        pipeline = _load(plan)
        if plan.preset.encodes_pictures:
            pipeline.text_encoder.register_forward_pre_hook(_mark_pictures, with_kwargs=True)
        self._placed = PlacedPipeline(
            pipeline, plan.preset, plan.model, dtype=plan.dtype, device=device, offload=plan.offload
        )

    def edit(self, request: Request) -> Edit:
        """Make one output. It raises as `PlacedPipeline.paint` does."""
        plan = self._plan
        listed = plan.preset.feeds[request.track]["image"]
        pictured = [listed] if isinstance(listed, str) else listed
        prompt = with_legend(request.prompt, pictured, noun="Picture")  # As Qwen labels them.
        arguments = {**plan.arguments, **size_arguments(request, plan.preset, plan.budget)}
        pictures = picture_arguments(request, plan.preset, plan.budget)
        image = self._placed.paint(request.seed, {"prompt": prompt, **pictures, **arguments})
        settings = {
            "arguments": {**self._defaults, **arguments},
            "steps_run": self._placed.pipeline.num_timesteps,
        }
        if plan.adapter:
            name, revision = plan.adapter.name, plan.adapter.revision
            settings["adapter"] = {"model": name, "revision": revision, "scale": plan.adapter_scale}
        return self._placed.answer(image, settings, prompt=prompt, pasted_back=False)

    def close(self) -> None:
        """Free the weights, so that the next system has room."""
        self._placed.close()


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

    logging.getLogger("transformers.utils.import_utils").addFilter(_is_for_users)
    return getattr(diffusers, preset.pipeline)


def _is_for_users(record: logging.LogRecord) -> bool:
    """Drop advice on which class to import, which only diffusers could follow."""
    return "directly to silence this warning" not in record.getMessage()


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
