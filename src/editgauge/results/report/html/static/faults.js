// Where an output went wrong: a line around the worst of an error map, over its true colours.
// `scoring/verdict_picture.py` draws the same line for `editgauge inspect`.

const MAP_NAMES = {
  preservation: "changes outside the mask",
  structure: "shape",
  harmony: "lighting",
  surface_coverage: "left unchanged",
  fidelity: "unlike the reference",
  label_match: "unlike the label",
  perspective: "no perspective",
  cleanliness: "painted in",
  replacement: "old garment",
  garment_colour: "wrong colour",
  garment_print: "wrong print",
  garment_length: "wrong length",
  limbs: "limbs and bag",
  likeness: "changed person",
  realism: "unlike a photo",
  adherence: "not as asked",
  framing: "lost from view",
};
const mapName = (name) => MAP_NAMES[name] ?? name;

// The line lies at this share of the map's peak, since maps differ in scale.
const SHARE_OF_PEAK = 0.5;
// A map that stays under this holds only noise, and a line would blame a sound place.
const FAINTEST_FAULT = 0.1;
const SMOOTHING = [1, 4, 6, 4, 1].map((weight) => weight / 16);

/** Return a row's error maps, by the name of their score. */
function mapsOf(row) {
  const maps = Object.entries(picturesOf("rows", row)).filter(([kind]) => kind.startsWith("map:"));
  return new Map(maps.map(([kind, url]) => [kind.slice("map:".length), url]));
}

/** Return which map a case opens with: the score's own, or else that of its gravest fault. */
function usualMap(row, column) {
  const maps = mapsOf(row);
  return [column.name, ...faultsOf(row)].find((name) => maps.has(name)) ?? null;
}

/** Return a map's rows, each level averaged with its neighbours, so that specks get no line. */
function smoothed(at, width, height) {
  const blur = (level, middle, size) =>
    SMOOTHING.reduce(
      (sum, weight, i) => sum + weight * level(Math.min(Math.max(middle + i - 2, 0), size - 1)),
      0,
    );
  const level = (x, y) => blur((row) => blur((column) => at(column, row), x, width), y, height);
  return Array.from({ length: height }, (_, y) =>
    Array.from({ length: width }, (_, x) => level(x, y)),
  );
}

/** Return an SVG path along which the levels equal `height`, by marching squares. */
function contour(levels, height) {
  const above = ([x, y]) => (levels[y]?.[x] ?? 0) - height;
  const crossing = (from, to) => {
    const share = above(from) / (above(from) - above(to));
    const point = from.map((start, i) => start + share * (to[i] - start));
    // Along the frame's edge, the line stays in view.
    const ends = [levels[0].length - 1, levels.length - 1];
    return point.map((p, i) => (Math.min(Math.max(p, -0.3), ends[i] + 0.3) + 0.5).toFixed(2));
  };
  let path = "";
  for (let y = -1; y < levels.length; y++) {
    for (let x = -1; x < levels[0].length; x++) {
      const corners = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]];
      const sides = corners.map((corner, i) => [corner, corners[(i + 1) % 4]]);
      const crossed = sides.filter(([from, to]) => above(from) > 0 !== above(to) > 0);
      crossed.forEach((side, i) => (path += (i % 2 ? "L" : "M") + crossing(...side)));
    }
  }
  return path;
}

/** The line around a map's fault, to lay over a picture. `onfaint` is called if there is none. */
function faultOutline(url, onfaint) {
  const svg = svgElement("svg", { class: "fault", preserveAspectRatio: "none", "aria-hidden": true });
  withLevels(url, (at, width, height) => {
    const levels = smoothed(at, width, height);
    const peak = Math.max(...levels.map((row) => Math.max(...row)));
    if (peak < FAINTEST_FAULT) return onfaint();
    const d = contour(levels, SHARE_OF_PEAK * peak);
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    fill(svg, svgElement("path", { d, class: "casing" }), svgElement("path", { d }));
  });
  return svg;
}
