"""Finding a model's weights and loading them strictly."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from editgauge.backends.backbones.devices import is_out_of_memory
from editgauge.core.errors import ResourceError
from editgauge.core.wording import option

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")

_CONFIG = "config.json"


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
# The revision is a digest of the SHA-256 of both models in the wheel, and is checked on loading.
PP_OCR = Weights(
    "rapidocr:PP-OCRv6-small", "2e135d0bc9409d1d2d32c2cd86f34f42397564402f7d88a24047d0ba7a376e37"
)


def downloaded(weights: Weights, *also: str) -> Path | None:
    """Return the folder with the weights and the files named in `also`, if this machine has it."""
    if Path(weights.model).is_dir():
        return Path(weights.model)

    import huggingface_hub as hub

    config = hub.try_to_load_from_cache(weights.model, _CONFIG, revision=weights.revision)
    is_whole = isinstance(config, str) and _is_complete(Path(config).parent, also)
    return Path(str(config)).parent if is_whole else None


def fetch(weights: Weights, *also: str) -> Path:
    """Return that folder. It downloads, with a progress bar, only if a file is absent."""
    if folder := downloaded(weights, *also):
        return folder

    import huggingface_hub as hub

    model, revision = weights.model, weights.revision
    try:
        # One request first: without a network, the download would wait and retry for minutes.
        url = hub.hf_hub_url(model, _CONFIG, revision=revision)
        hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
        # Safetensors only: the other weight formats are pickles.
        patterns = ["*.json", "*.jinja", "*.safetensors"]
        return Path(hub.snapshot_download(model, revision=revision, allow_patterns=patterns))
    except Exception as error:
        cause, fix = _first_line(error), "Check the network and the disk"
        if hub.constants.HF_HUB_OFFLINE:
            cause, fix = "HF_HUB_OFFLINE is set", "Unset that for one run"
        raise ResourceError(
            f"{model}: cannot download the model ({cause}). {fix}, or name a local copy in a "
            "protocol file."
        ) from error


def resolve_commit(weights: Weights) -> str:
    """Return the commit that `fetch` would give, or the revision itself if that cannot be told."""
    if re.fullmatch(r"[0-9a-f]{40,}", weights.revision):
        return weights.revision

    import huggingface_hub as hub

    with suppress(Exception):  # `fetch` explains it, if the model turns out to be needed.
        config = hub.try_to_load_from_cache(weights.model, _CONFIG, revision=weights.revision)
        if isinstance(config, str):
            return Path(config).parent.name
        url = hub.hf_hub_url(weights.model, _CONFIG, revision=weights.revision)
        found = hub.get_hf_file_metadata(url, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
        return found.commit_hash or weights.revision
    return weights.revision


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
        with explaining_load(folder, weights):
            yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bar:
            logging.enable_progress_bar()


@contextmanager
def explaining_load(folder: Path, weights: Weights) -> Iterator[None]:
    """Turn any failure to load a model into a message with its remedy."""
    try:
        yield
    except Exception as error:
        raise ResourceError(
            f"{weights.model}: cannot load the model ({_first_line(error)}). "
            + _remedy(folder, weights, error)
        ) from error


def read_config(folder: Path, *model_types: str) -> dict[str, Any]:
    """Return a model's settings, if it is of one of those types."""
    config: dict[str, Any] = json.loads((folder / _CONFIG).read_bytes())
    if config.get("model_type", model_types[0]) not in model_types:
        raise ValueError(f"its type is {config['model_type']}, not {model_types[0]}")
    return config


def tensor_files(folder: Path) -> list[Path]:
    """Return the file of a model's weights, or its shards."""
    whole = folder / "model.safetensors"
    if not whole.is_file():  # An index can outlive its shards.
        with suppress(OSError, ValueError, KeyError):
            index = json.loads((folder / "model.safetensors.index.json").read_bytes())
            return [folder / name for name in sorted(set(index["weight_map"].values()))]
    return [whole]


def _is_complete(folder: Path, also: tuple[str, ...]) -> bool:
    return all(file.is_file() for file in (*tensor_files(folder), *map(folder.joinpath, also)))


def _remedy(folder: Path, weights: Weights, error: Exception) -> str:
    if is_out_of_memory(error):
        return f"Free some memory, or choose another {option('device')}."
    if isinstance(error, ImportError) or "torchvision" in str(error).lower():
        return (
            "Install the package that it needs. For a judge, run in editgauge's folder: "
            'pip install ".[judge]"'
        )
    if "trust_remote_code" in str(error):
        return "It comes with code of its own, which is never run. Serve it, or name another."
    if Path(weights.model).is_dir():
        return "Copy the model into that folder again, or name another in the protocol file."
    # Deleting the model's folder may not do: its files are links into a store that models share.
    again = f"hf download {weights.model} --revision {weights.revision} --force-download"
    return f"If the download in {folder.parents[1]} is damaged, fetch it again: {again}"


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
