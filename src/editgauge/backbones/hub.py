"""Finding a model's weights and loading them strictly."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from editgauge.core.errors import ResourceError


@dataclass(frozen=True)
class Weights:
    """A Hugging Face repository and a commit, a URL and a SHA-256, or a local copy of either."""

    model: str
    revision: str


DINOV2_SMALL = Weights("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
SIGLIP2_BASE = Weights(
    "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
)
DEPTH_ANYTHING_V2_SMALL = Weights(
    "depth-anything/Depth-Anything-V2-Small-hf", "5426e4f0f36572d16453bbda7a8389317b1bef99"
)


def fetch(weights: Weights, *also: str) -> Path:
    """Return the folder with the weights and the files named in `also`.

    It downloads, with a progress bar, only if one is absent, so a cached model needs no network.
    """
    if Path(weights.model).is_dir():
        return Path(weights.model)

    from huggingface_hub import snapshot_download, try_to_load_from_cache

    cached = [
        try_to_load_from_cache(weights.model, name, revision=weights.revision)
        for name in ("config.json", "model.safetensors", *also)
    ]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    # Safetensors only: the other weight formats are pickles.
    patterns = ["*.json", "*.safetensors"]
    try:
        return Path(
            snapshot_download(weights.model, revision=weights.revision, allow_patterns=patterns)
        )
    except Exception as error:
        raise ResourceError(
            f"{weights.model}: cannot download the model ({_first_line(error)}). Check the "
            "network and the disk, or name a local copy in a protocol file."
        ) from error


def load_strictly(
    architecture: Any, weights: Weights, device: str, *, unused: tuple[str, ...] = ()
) -> Any:
    """Load a transformers model for inference.

    A tensor that the file lacks is an error, unless its name starts with one of `unused`.
    """
    folder = fetch(weights)
    with loading_from(folder, weights):
        model, loading = architecture.from_pretrained(
            folder, dtype="float32", use_safetensors=True, output_loading_info=True
        )
        if missing := [key for key in loading["missing_keys"] if not key.startswith(unused)]:
            raise ValueError(f"it lacks {len(missing)} tensors, such as {min(missing)}")
    return model.to(device).eval().requires_grad_(False)


@contextmanager
def loading_from(folder: Path, weights: Weights) -> Iterator[None]:
    """Keep transformers quiet while it loads, and explain a failure."""
    from transformers.utils import logging

    # Loading one tower of a two-tower file is meant; transformers would list the other's tensors.
    verbosity, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except Exception as error:
        raise ResourceError(
            f"{weights.model}: cannot load the model in {folder} ({_first_line(error)}). "
            "If the download is damaged, delete it and run the command again."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bar:
            logging.enable_progress_bar()


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0] or type(error).__name__
