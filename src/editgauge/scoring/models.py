"""Fetching a protocol's models ahead of their use."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from editgauge.backends.backbones.checkpoints import downloaded_checkpoint, fetch_checkpoint
from editgauge.backends.backbones.hub import TOKENIZER_FILES, Weights, downloaded, fetch
from editgauge.backends.backbones.registry import BACKBONES
from editgauge.core.errors import ResourceError
from editgauge.core.paths import PathLike
from editgauge.core.wording import list_some
from editgauge.metrics.protocols.files import BUILT_IN, load_protocol
from editgauge.metrics.protocols.model import Protocol

# By backbone from the Hub, the files that it needs beside its weights.
_ON_HUB = {
    "dinov2": (),
    "siglip": TOKENIZER_FILES,
    "pose": (),
    "depth_model": ("preprocessor_config.json",),
}


@dataclass(frozen=True)
class _Download:
    name: str
    find: Callable[[], Path | None]
    fetch: Callable[[], Path]


def download_models(protocol: PathLike) -> dict[str, Path]:
    """Download the models that a protocol runs, so that it then needs no network.

    They go to the Hugging Face cache, which `HF_HOME` moves. A plugin fetches its own.

    Returns:
        Each model's place, by its name.

    Raises:
        ResourceError: One cannot be downloaded.

    Example:
        >>> editgauge.download_models("tryon")
    """
    return fetch_models(load_protocol(protocol))


def fetch_models(protocol: Protocol) -> dict[str, Path]:
    """Do that for a protocol that is loaded. Models that are here cost no request."""
    return {model.name: model.fetch() for model in _downloads(protocol)}


def require_downloaded(protocol: Protocol) -> None:
    """Refuse a protocol whose models are not on this machine, without touching the network."""
    if absent := [model.name for model in _downloads(protocol) if not model.find()]:
        name = protocol.rules.name if protocol.rules.name in BUILT_IN else "FILE"
        raise ResourceError(
            f"{list_some(absent)}: not on this machine. Run `editgauge download --protocol {name}` "
            "first, with the same HF_HOME."
        )


def _downloads(protocol: Protocol) -> Iterator[_Download]:
    for name, network in protocol.measures.networks.items():
        weights = network.weights
        if name in _ON_HUB:
            yield _from_hub(weights, *_ON_HUB[name])
        elif name in BACKBONES.built_in and "://" in weights.model:
            find = partial(downloaded_checkpoint, weights)
            yield _Download(weights.model, find, partial(fetch_checkpoint, weights))
    if (judge := protocol.measures.judge) and judge.local and not judge.folder:
        yield _from_hub(Weights(judge.model, judge.revision), "tokenizer_config.json")


def _from_hub(weights: Weights, *also: str) -> _Download:
    return _Download(
        weights.model, partial(downloaded, weights, *also), partial(fetch, weights, *also)
    )
