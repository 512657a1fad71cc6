"""Published weight files that define a metric. No other content is accepted in their place."""

from pathlib import Path

from editgauge.backends.backbones.hub import Weights
from editgauge.core.digests import digest_file
from editgauge.core.errors import InputError, ResourceError

INCEPTION = Weights(
    "https://github.com/toshas/torch-fidelity/releases/download/v0.2.0/"
    "weights-inception-2015-12-05-6726825d.pth",
    "6726825d0af5f729cebd5821db510b11b1cfad8faad88a03f1befd49fb9129b2",
)
ALEXNET = Weights(
    "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth",
    "7be5be791159472b1fbf3c69796f7cb30dca7ad8466c2df70058c37116cdee02",
)
VGG16 = Weights(
    "https://download.pytorch.org/models/vgg16-397923af.pth",
    "397923af8e79cdbb6a7127f12361acd7a2f83e06b05044ddf496e83de57a5bf0",
)


def local_checkpoint(place: Path, published: Weights) -> Weights:
    """Find the published weights in a file or a folder, by their checksum and not their name."""
    for file in sorted(place.glob("*.pth")) if place.is_dir() else [place]:
        if file.is_file() and digest_file(file) == published.revision:
            return Weights(str(file), published.revision)
    raise InputError(
        f"{place}: found no .pth file with the SHA-256 {published.revision}. Other weights would "
        f"give another metric under the same name. Copy {published.model} there."
    )


def downloaded_checkpoint(weights: Weights) -> Path | None:
    """Return the verified file, if this machine has it."""
    if "://" not in weights.model:
        return Path(local_checkpoint(Path(weights.model), weights).model)
    file = _download_place(weights)
    return file if file.is_file() and digest_file(file) == weights.revision else None


def _download_place(weights: Weights) -> Path:
    """Return where torchvision and torch-fidelity keep it."""
    from torch import hub

    return Path(hub.get_dir(), "checkpoints", weights.model.rpartition("/")[2])


def fetch_checkpoint(weights: Weights) -> Path:
    """Return that file, after any download."""
    from torch import hub

    if known := downloaded_checkpoint(weights):
        return known
    file = _download_place(weights)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        # The file takes its name only once its checksum is right, replacing a damaged one.
        hub.download_url_to_file(weights.model, str(file), hash_prefix=weights.revision)
    except (OSError, RuntimeError) as error:
        raise ResourceError(
            f"{weights.model}: cannot download the weights ({error}). Check the network and the "
            f"disk, copy the file to {file}, or name its folder in a protocol file."
        ) from error
    return file
