import pytest

import editgauge

pytestmark = pytest.mark.slow


def test_pixels_ranks_real_try_on_runs_and_reports_the_square_one(shared_data):
    folder = shared_data / "tryon-catvton-runs"
    outputs = sorted((folder / "outputs").iterdir())
    run = editgauge.score(folder / "tasks.csv", outputs, protocol="pixels")
    for column in ("psnr_outside", "ssim_outside"):
        worst = run.scores.groupby("system")[column].mean().nsmallest(2)
        assert set(worst.index) == {"maskfree_790e12a", "maskfree_9f4a1bf"}
    assert set(run.notes.query("subject == 'flag:aspect'")["system"]) == {"trained384_0804b3d"}
