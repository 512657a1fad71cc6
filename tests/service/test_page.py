"""The service's front page, in a real browser."""

import pytest

from tests.browser import CHROMIUM, chromium
from tests.fakes import box_mask, picture, save
from tests.service.running import in_process

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]

PIXELS_OF_COLOUR = """(canvas, colour) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.filter((_, i) => i % 4 === 0 && colour.every((c, k) => data[i + k] === c)).length;
}"""


def drop(page, name, file):
    """Drag a file onto its box, as the desktop would."""
    box = page.locator(f"[name={name}]").bounding_box()
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(file)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": box["x"] + 50, "y": box["y"] + 99, "data": data}
        session.send("Input.dispatchDragEvent", event)
    page.wait_for_selector(f"img:not([hidden]) + [name={name}]")


def test_dropped_pictures_get_a_verdict_with_its_region_and_faults(backbone, tmp_path):
    files = {"source": picture(0), "output": picture(0), "mask": box_mask()}
    with in_process("material", token="sesame") as service, chromium() as browser:
        page, errors = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("pageerror", errors.append)
        page.goto(service.url)
        for name, image in files.items():
            drop(page, name, save(tmp_path / f"{name}.png", image))
        page.fill("[name=label]", "<b>oak</b>")
        page.click("button:text('Check')")
        page.fill("#token input", "sesame")
        page.click("button:text('Check')")
        page.wait_for_selector("#verdict.rejected")
        assert page.inner_text("#verdict").startswith("Rejected, with a quality of 0.0")
        assert "The output is the source, unchanged" in page.inner_text("#remarks")
        for caption, colour in ("The region", [0, 230, 255]), ("surface_coverage", [255, 40, 160]):
            canvas = page.locator(f"figure:has-text('{caption}') canvas")
            assert 2000 < canvas.evaluate(PIXELS_OF_COLOUR, colour) < 9000  # A line, and no fill.
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert not page.locator("section b").count()

        junk = {"name": "notes.png", "mimeType": "image/png", "buffer": b"no picture"}
        page.set_input_files("[name=output]", junk)
        assert page.inner_text("section").strip() == ""  # The old verdict is not this picture's.
        page.click("button:text('Check')")
        assert page.wait_for_selector("#verdict.error").inner_text().startswith("output: is not an")
        assert not errors
