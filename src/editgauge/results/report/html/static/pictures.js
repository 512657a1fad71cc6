// The run's thumbnails, and the frames that show them.

let gallery;

/** Return the pictures of a row or of a task, by kind. They are parsed when first wanted. */
function picturesOf(owner, index) {
  gallery ??= embedded("pictures");
  const kinds = Object.entries(gallery[owner][index] ?? {});
  return Object.fromEntries(kinds.map(([kind, file]) => [kind, gallery.files[file]]));
}

/** Return the files of a row or of a task, by kind. */
function pathsOf(owner, index) {
  gallery ??= embedded("pictures");
  return gallery.paths[owner][index] ?? {};
}

/** Do something as soon as the pictures at the end of the file have been read. */
function withPictures(action) {
  if (document.readyState !== "loading") action();
  else document.addEventListener("DOMContentLoaded", action);
}

/** Show a frame over the whole page, as large as fits. */
function enlarge(frame) {
  const close = button("Close", () => dialog.close(), { class: "action" });
  const dialog = el("dialog.enlarged", { "aria-label": "Enlarged picture" }, close, frame);
  frame.firstChild.addEventListener("load", ({ target }) =>
    dialog.style.setProperty("--aspect", target.naturalWidth / target.naturalHeight),
  );
  showDialog(dialog);
}

/** A picture that enlarges when it is chosen. `draw` makes its frame. */
const enlargeable = (name, draw) =>
  button(draw(), () => enlarge(draw()), { class: "enlarge", "aria-label": `Enlarge ${name}` });

/** Read a grey picture, and call `use(at, width, height)`. `at(x, y)` is 0 to 1, and 0 outside. */
function withLevels(url, use) {
  const image = new Image();
  image.onload = () => {
    const { width, height } = image;
    const context = el("canvas", { width, height }).getContext("2d", { willReadFrequently: true });
    context.drawImage(image, 0, 0);
    const grey = context.getImageData(0, 0, width, height).data;
    const at = (x, y) =>
      x < 0 || y < 0 || x >= width || y >= height ? 0 : grey[4 * (y * width + x)] / 255;
    use(at, width, height);
  };
  image.src = url;
}

/** White just inside the mask's edge and black just outside it, to show on any picture. */
function maskOutline(url) {
  const canvas = el("canvas.outline", { "aria-hidden": "true" });
  withLevels(url, (at, width, height) => {
    const context = Object.assign(canvas, { width, height }).getContext("2d");
    const painted = context.createImageData(width, height);
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        if (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1) === 4 * at(x, y)) continue;
        painted.data.set(at(x, y) ? [255, 255, 255, 255] : [0, 0, 0, 170], 4 * (y * width + x));
      }
    }
    context.putImageData(painted, 0, 0);
  });
  return canvas;
}

/** A picture with its overlays, or a box that says why there is none. */
function framed(url, alt, overlays = [], absent = "No picture kept") {
  return url
    ? el("div.frame", el("img", { src: url, alt }), overlays)
    : el("div.frame.absent", absent);
}

/** Two pictures in one frame, divided by a handle that the pointer or the arrow keys move. */
function slider(before, after, overlays) {
  const frame = framed(after.url, after.name, [
    after.overlay,
    el("img.before", { src: before.url, alt: before.name }),
    overlays,
    el("span.handle"),
    el("span.corner.left", before.name),
    el("span.corner.right", after.name),
    el("input", {
      type: "range",
      value: before.share,
      "aria-label": `Divide between ${before.name} and ${after.name}`,
      oninput: (event) => divide(event.target.valueAsNumber),
    }),
  ]);
  const divide = (share) => {
    frame.style.setProperty("--split", `${share}%`);
    frame.style.setProperty("--before-shown", share > 10 ? 1 : 0);
  };
  divide(before.share);
  frame.firstChild.addEventListener("load", ({ target }) => {
    // On the whole case, so that its inputs take the same shape.
    frame
      .closest(".study")
      ?.style.setProperty("--aspect", target.naturalWidth / target.naturalHeight);
  });
  frame.classList.add("slider");
  return frame;
}
