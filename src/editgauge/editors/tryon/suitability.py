"""Whether a model is Flux Fill, and whether an adapter is used as it was trained."""

from collections.abc import Iterator, Mapping
from typing import Any

from editgauge.core.errors import InputError
from editgauge.editors.diffusers.checkpoints import Checkpoint
from editgauge.editors.tryon.canvas import PROMPT, Framing
from editgauge.editors.tryon.window import TOKEN

_OF_THE_WINDOW = ("context", "blend")


def require_fill(transformer: Any, model: Checkpoint) -> None:
    """Refuse a transformer whose tokens are not the noisy latent, the masked one and the mask."""
    found, wanted = transformer.config.in_channels, 2 * transformer.out_channels + TOKEN**2
    if found != wanted:
        raise InputError(
            f"{model.name}: takes {found} channels per token, but Flux Fill takes {wanted}. "
            "Give a Flux Fill checkpoint."
        )


def departures(origin: Any, framing: Framing, model: Checkpoint, prompt: str) -> list[str]:
    """Say how a use of an adapter differs from its training, or from that of any merged into it.

    Args:
        origin: The adapter's. One that was trained elsewhere says nothing, and gives none.
        framing: Of this use, like `model` and `prompt`.
        model: Its weights are compared, not its name.
        prompt: The text that is sent.
    """
    found = []
    for training in _trainings(origin):
        if (revision := training.get("revision", model.revision)) != model.revision:
            found.append(
                f"the model {training.get('model')} ({revision!s:.15}), "
                f"not {model.name} ({model.revision:.15})"
            )
        windowed = framing.window and training.get("window")
        found += [
            f"{key} {str(training[key]).lower()}, not {str(used).lower()}"
            for key in Framing.model_fields
            if training.get(key, used := getattr(framing, key)) != used
            and (windowed or key not in _OF_THE_WINDOW)
        ]
        if prompt != PROMPT:
            found.append("the default prompt")
    return list(dict.fromkeys(found))


def _trainings(origin: Any) -> Iterator[Mapping[str, Any]]:
    """Walk a tree of merges. It comes from a user's file, so no shape is taken for granted."""
    match origin:
        case {"training": dict(training)}:
            yield training
        case {"merge": {"weights": list(weights)}, "adapters": list(parts)}:
            for weight, part in zip(weights, parts, strict=False):
                if weight and isinstance(part, dict):
                    yield from _trainings(part.get("origin"))
