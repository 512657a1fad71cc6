"""What the scores mean, with the real networks."""

import numpy as np
import pytest

import editgauge
from benchmarks.material_faults import detection_rates
from editgauge.backbones.hub import SIGLIP2_BASE
from editgauge.backbones.siglip import Siglip
from editgauge.scoring.demo import DEMO_SUITE
from tests.fakes import read_manifest, save, write_manifest
from tools.embed_sentences import SENTENCES

pytestmark = pytest.mark.weights


def demo_tasks(folder, count):
    rows = read_manifest(DEMO_SUITE / "tasks.csv")[:count]
    for row in rows:
        row |= {column: DEMO_SUITE / row[column] for column in ("source", "mask", "reference")}
        del row["truth"]
    write_manifest(folder / "tasks.csv", rows)
    return rows


def test_material_scores_see_the_faults_of_rooms_that_they_were_not_tuned_on(shared_data):
    rooms = shared_data / "rooms"
    scores = editgauge.score(rooms, sorted((rooms / "outputs").iterdir())).scores
    rates = detection_rates(scores, "valid")
    assert min(rates.values()) >= 0.9, rates
    means = scores.groupby("system").mean(numeric_only=True)
    assert set(means["gated"].nlargest(2).index) == {"valid", "valid-shifted"}
    assert means["gated"].nlargest(2).min() >= means["gated"][["pasted", "paste"]].max() + 0.1
    assert means.loc["identity", ["preservation", "structure", "harmony"]].min() >= 0.999
    assert means["gate"][["valid", "valid-shifted", "valid-other-swatch"]].min() >= 0.85
    assert means["gate"][["wrong-material", "identity"]].max() <= 0.1


def test_batch_size_moves_no_score_and_a_resaved_source_fails_the_gate(tmp_path, monkeypatch):
    for row in demo_tasks(tmp_path, 2):
        dimmed = (editgauge.read_image(row["source"]) * 0.97).astype(np.uint8)
        save(tmp_path / "resaved" / f"{row['id']}.jpg", dimmed)
    outputs = [DEMO_SUITE / "outputs/re-rendered", tmp_path / "resaved"]
    runs = []
    for size in (1, 8):
        monkeypatch.setenv("EDITGAUGE_CACHE", str(tmp_path / f"cache-{size}"))
        runs.append(editgauge.score(tmp_path, outputs, batch_size=size).scores)
    one, eight = (run.select_dtypes(float) for run in runs)
    np.testing.assert_allclose(one, eight, atol=1e-6, rtol=0)
    assert runs[0].groupby("system")["gate"].sum()[["re-rendered", "resaved"]].tolist() == [2, 0]


def test_an_edit_at_the_frames_edge_is_noticed(tmp_path):
    [row] = demo_tasks(tmp_path, 1)
    image = editgauge.read_image(row["source"])
    image[:40, :24] = 255 - image[:40, :24]
    output = save(tmp_path / "corner" / f"{row['id']}.png", image).parent
    scores = editgauge.score(tmp_path, output).scores.set_index("system")
    assert scores.loc["corner", "preservation"] < 0.95


def test_the_sentences_that_ship_are_what_the_text_tower_gives():
    network = Siglip(SIGLIP2_BASE, "cpu")
    shipped = network.text(SENTENCES)
    assert "_language" not in vars(network)
    np.testing.assert_allclose(shipped[::4], network.embed_text(SENTENCES[::4]), atol=1e-5)


def test_a_texts_embedding_ignores_its_case_and_its_company():
    network = Siglip(SIGLIP2_BASE, "cpu")
    [alone] = network.embed_text(["this is a photo of wood."])
    among, other = network.text(["This is a photo of WOOD.", "a much longer sentence, on marble."])
    np.testing.assert_allclose(alone, among, atol=1e-5)
    assert alone @ other < 0.95
