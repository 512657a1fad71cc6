"""editgauge against torch-fidelity and lpips, from files of 768×1024 to the final number."""

import json

import numpy as np
import pytest
import torch
import torch_fidelity
import torchvision
from lpips import LPIPS, im2tensor
from torch_fidelity import feature_extractor_inceptionv3 as inception

import editgauge
from editgauge.images.regions import dilate
from editgauge.images.resize import resize_image
from editgauge.scoring.demo import DEMO_SUITE
from tests.fakes import box_mask, read_manifest, save, write_manifest

SIZE = (1024, 768)


def rooms(folder, count):
    """Write a suite of enlarged demo rooms with grain, which tells one resizer from another."""
    rng, rows = np.random.default_rng(0), []
    for number, task in enumerate(read_manifest(DEMO_SUITE / "tasks.csv")[:count]):
        for name, column in (("real", "source"), ("model", "truth")):
            image = resize_image(editgauge.read_image(DEMO_SUITE / task[column]), *SIZE)
            grainy = (image + rng.normal(0, 6, image.shape)).clip(0, 255).astype(np.uint8)
            save(folder / name / f"{number}.png", grainy)
        real = f"real/{number}.png"
        rows.append({"id": number, "source": real, "truth": real, "mask": "mask.png"})
    save(folder / "mask.png", box_mask(*SIZE))
    write_manifest(folder / "tasks.csv", rows)


def score(folder, outputs, *metrics):
    head = 'name = "parity"\nversion = 1\nrequires = []\nprimary = ["ssim"]\nanchors = []\n'
    tables = "".join(f"[metrics.{name}]\n" for name in ("pixels_to_truth", *metrics))
    (folder / "p.toml").write_text(head + tables)
    return editgauge.score(folder, outputs, protocol=folder / "p.toml", device="cpu")


def seeded_inception(file, monkeypatch):
    """Save weights scaled so that features neither vanish nor explode over the network's depth."""
    with monkeypatch.context() as patch:
        patch.setattr(inception, "load_state_dict_from_url", lambda *_, **__: None)
        patch.setattr(inception.FeatureExtractorInceptionV3, "load_state_dict", lambda *_: None)
        model = inception.FeatureExtractorInceptionV3("inception-v3-compat", ["2048"])
    torch.manual_seed(0)
    for module in model.modules():
        if isinstance(module, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(module.weight, nonlinearity="relu")
    torch.save(model.state_dict(), file)
    return file


def test_fid_kid_precision_and_recall_equal_torch_fidelity(tmp_path, stand_in, monkeypatch):
    rooms(tmp_path, 10)
    weights = seeded_inception(tmp_path / "seeded.pth", monkeypatch)
    stand_in("inception", weights)
    ours = score(tmp_path, tmp_path / "model", "frechet_inception").set_scores
    ours = ours[ours["axis"] == ""].set_index("metric")["value"]
    theirs = torch_fidelity.calculate_metrics(
        input1=str(tmp_path / "model"),
        input2=str(tmp_path / "real"),
        feature_extractor="inception-v3-compat",
        feature_extractor_weights_path=str(weights),
        feature_layer_prc="2048",
        **dict.fromkeys(["fid", "kid", "prc"], True),
        **dict.fromkeys(["cuda", "cache", "verbose"], False),
        kid_subsets=1,
        kid_subset_size=10,
    )
    for name, key in {
        "fid": "frechet_inception_distance",
        "kid": "kernel_inception_distance_mean",
        "precision_inception": "precision",
        "recall_inception": "recall",
    }.items():
        print(f"{name}: {ours[name]:.8g} against {theirs[key]:.8g}")
        # The library sums KID's kernel, whose values are near 1, in float32.
        assert ours[name] == pytest.approx(theirs[key], rel=1e-4, abs=3e-7)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("net", ["alex", "vgg"])
def test_lpips_equals_the_library(tmp_path, stand_in, trunk_files, monkeypatch, net):
    rooms(tmp_path, 1)
    stand_in(f"lpips_{net}", trunk_files[net])
    run = score(tmp_path, tmp_path / "model", f"lpips_{net}", f"lpips_{net}_outside")

    # The library builds its trunk in its usual way, and is handed the same tensors.
    name = {"alex": "alexnet", "vgg": "vgg16"}[net]
    trunk = getattr(torchvision.models, name)()
    trunk.load_state_dict(torch.load(trunk_files[net]), strict=False)
    monkeypatch.setattr(torchvision.models, name, lambda pretrained: trunk)
    real, output = (editgauge.read_image(tmp_path / side / "0.png") for side in ("real", "model"))
    outside = ~dilate(box_mask(*SIZE), 7)
    restored = np.where(outside[..., None], output, real)
    with torch.no_grad():
        whole = LPIPS(net=net, verbose=False)(im2tensor(real), im2tensor(output))
        spatial = LPIPS(net=net, spatial=True, verbose=False)(im2tensor(real), im2tensor(restored))
    for column, theirs in (("", whole), ("_outside", spatial[0, 0][outside].mean())):
        [ours] = run.scores[f"lpips_{net}{column}"]
        print(f"lpips_{net}{column}: {ours:.8g} against {theirs.item():.8g}")
        assert ours == pytest.approx(theirs.item(), rel=1e-4)


@pytest.mark.parametrize("net", ["alex", "vgg"])
def test_lpips_gives_the_published_distances(tmp_path, shared_data, stand_in, trunk_files, net):
    examples = shared_data / "lpips-examples"
    expected = json.loads((examples / "expected.json").read_text())[f"{net}_v0.1"]
    names = ("ex_p0", "ex_p1")
    rows = [{"id": name, "truth": examples / "ex_ref.png"} for name in names]
    write_manifest(tmp_path / "tasks.csv", rows)
    stand_in(f"lpips_{net}", trunk_files[net])
    ours = score(tmp_path, examples, f"lpips_{net}").scores[f"lpips_{net}"].tolist()
    print(f"lpips_{net} of the examples: {ours}")
    assert ours == pytest.approx([expected[name] for name in names], abs=1e-3)
