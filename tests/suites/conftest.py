import numpy as np
import PIL.Image
import pytest


@pytest.fixture
def write_suite(tmp_path):
    """Return a function that writes a manifest beside a photo and a mask of a quarter of it."""
    folder = tmp_path / "rooms"
    (folder / "img").mkdir(parents=True)
    photo = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    PIL.Image.fromarray(photo).save(folder / "img/a.png")
    mask = np.zeros((40, 60), bool)
    mask[:20, :30] = True
    PIL.Image.fromarray(mask).save(folder / "m.png")

    def write(manifest, settings=None, *, name="tasks.csv"):
        (folder / name).write_text(manifest, encoding="utf-8")
        if settings is not None:
            (folder / "suite.toml").write_text(settings, encoding="utf-8")
        return folder

    return write
