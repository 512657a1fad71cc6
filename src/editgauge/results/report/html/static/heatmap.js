// The slice-by-system heat map. It is a table, so that keys and screen readers reach every cell.

// Cividis: ordered by lightness, so that it reads the same with any colour vision.
const RAMP = ["#00224e", "#35456c", "#666970", "#948e77", "#c8b866", "#fee838"];
const SLICES_AT_ONCE = 30;
const SYSTEMS_ACROSS_PAPER = 8;

/** Return the range of the means shown, and the colours of a cell with a given mean. */
function heatScale(column, shown, rows) {
  // An anchor's 0 would leave every real system the same colour.
  const rivals = rows.some((s) => !s.anchor) ? rows.filter((s) => !s.anchor) : rows;
  const means = rivals.flatMap((s) => shown.map((part) => estimateOf(s, column, part).mean));
  const known = means.filter((mean) => mean != null);
  const low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 0);
  const high = known.reduce((a, b) => Math.max(a, b), low);
  const shade = (mean) => {
    const share = mean < low ? 0 : mean > high ? 1 : (mean - low) / (high - low || 1);
    const merit = column.higher_is_better ? share : 1 - share;
    return { fill: echarts.color.lerp(merit, RAMP), ink: merit < 0.48 ? "#fff" : "#000" };
  };
  return { ends: column.higher_is_better ? [low, high] : [high, low], shade };
}

const heatText = (mean, column) => written(mean, column, column.unit ? 1 : 2);

function heatCell(system, column, part, shade) {
  const estimate = estimateOf(system, column, part);
  const title = `${system.name}, ${partName(part)}: ${described(estimate, column)}`;
  const open = () => openCases({ system, column, part });
  const cell = button(heatText(estimate.mean, column), open, { title, "aria-label": title });
  cell.classList.add("heat");
  cell.classList.toggle("partial", estimate.coverage != null && estimate.coverage < 1);
  if (estimate.mean != null) {
    const { fill, ink } = shade(estimate.mean);
    Object.assign(cell.style, { backgroundColor: fill, color: ink });
  }
  return cell;
}

function heatTable(column, shown, rows, shade) {
  const slices = shown.map((part) => ({
    heading: [
      el("span.name", part === WHOLE ? "All" : tagName(part.tag)),
      el("small", `n=${part.n}`),
    ],
    title: partName(part),
    cell: (system) => heatCell(system, column, part, shade),
    key: (system) => estimateOf(system, column, part).mean,
  }));
  const table = sortableTable([systemColumn, ...slices], rows);
  const span = (axis) => shown.filter((part) => part.axis === axis).length;
  const headings = axes.filter(span).map((axis) =>
    el("th.axis", { colspan: span(axis), scope: "colgroup" }, axis),
  );
  table.tHead.prepend(el("tr", el("td", { colspan: 2 }), headings));
  table.classList.add("heatmap");
  table.style.setProperty("--columns", shown.length);
  return table;
}

function heatLegend(column, ends, tables, ...more) {
  const ramp = el("span.ramp");
  ramp.style.background = `linear-gradient(to right, ${RAMP})`;
  const [worst, best] = ends.map((end) => heatText(end, column));
  return el(
    "div.legend",
    el("span", `worse ${worst}`, ramp, `${best} better`),
    tables.some((table) => table.querySelector(".partial")) &&
      el("span", "A cut corner marks outputs that are missing or lack this score."),
    more,
  );
}

/** Paper cannot scroll sideways, so the slices run down it, and the systems come a few at a time. */
function printedHeatMap(column, shown, rows) {
  const { ends, shade } = heatScale(column, shown, rows);
  const across = Math.ceil(rows.length / Math.ceil(rows.length / SYSTEMS_ACROSS_PAPER));
  const tables = [];
  for (let start = 0; start < rows.length; start += across) {
    const some = rows.slice(start, start + across);
    const line = (part) =>
      el(
        "tr",
        el("th", { scope: "row" }, `${partName(part)} (${part.n})`),
        some.map((system) => el("td", heatCell(system, column, part, shade))),
      );
    // In the table's head, the score's name is repeated on every page.
    const corner = el("th", `Mean ${columnName(column)}, by slice (tasks)`);
    const names = some.map((system) => el("th", { scope: "col" }, markedName(system)));
    const table = el("table", el("thead", el("tr", corner, names)), el("tbody", shown.map(line)));
    table.style.setProperty("--columns", some.length);
    tables.push(table);
  }
  return el("div.printed", tables, heatLegend(column, ends, tables));
}

function heatChart(column, shown, rows, shade) {
  const cells = rows.flatMap((system, y) =>
    shown.flatMap((part, x) => {
      const { mean } = estimateOf(system, column, part);
      if (mean == null) return [];
      const { fill, ink } = shade(mean);
      const label = { show: true, color: ink, formatter: () => heatText(mean, column) };
      return [{ value: [x, y, mean], itemStyle: { color: fill }, label }];
    }),
  );
  const across = shown.map((part) => `${partName(part)} (n = ${part.n})`);
  const option = {
    grid: { left: 190, right: 10, top: 8, bottom: 160 },
    xAxis: { ...categoryAxis(across, { rotate: 45, width: 200 }), inverse: false },
    yAxis: categoryAxis(rows.map(markedName), { width: 175, overflow: "breakAll" }),
    visualMap: { show: false, inRange: { opacity: 1 } },
    series: {
      type: "heatmap",
      data: cells,
      itemStyle: { borderColor: colour("card"), borderWidth: 2 },
    },
  };
  return { height: 168 + 32 * rows.length, option };
}

sections.push({
  id: "slices",
  title: "Slices",
  build() {
    const fitsAtOnce = parts.length <= SLICES_AT_ONCE;
    const state = {
      column: columnNamed(addressed().get("heat")) ?? primary,
      axis: axes.find((axis) => axis === addressed().get("by")) ?? (fitsAtOnce ? null : axes[0]),
      search: "",
    };
    const [view, paper] = [el("div.on-screen"), el("div")];
    const partsOn = (axis) => [WHOLE, ...parts.filter((p) => axis === null || p.axis === axis)];
    const matching = () => systems.filter(({ name }) => name.toLowerCase().includes(state.search));
    const update = (change) => {
      const { column, axis } = Object.assign(state, change);
      if ("column" in change) keepInAddress({ heat: column.name });
      if ("axis" in change) keepInAddress({ by: axis });
      const [shown, rows] = [partsOn(axis), matching()];
      const { ends, shade } = heatScale(column, shown, rows);
      const table = heatTable(column, shown, rows, shade);
      const save = saveButton(
        `${columnName(column)} by slice`,
        () => heatChart(column, shown, rows, shade),
        260 + 52 * shown.length,
      );
      fill(view, scroller(table), heatLegend(column, ends, [table], save));
    };
    update({});
    const print = (printing) => {
      // Paper has no menu, so it gets every axis unless the reader chose one.
      const shown = partsOn(addressed().has("by") ? state.axis : null);
      fill(paper, printing && printedHeatMap(state.column, shown, matching()));
    };
    addEventListener("beforeprint", () => print(true));
    addEventListener("afterprint", () => print(false));
    matchMedia("print").addEventListener("change", (event) => print(event.matches));
    const choices = [[null, "every axis"], ...axes.map((axis) => [axis, axis])];
    return [
      el(
        "p.note.on-screen",
        "Choose a cell to see its worst cases. Small slices are noisy: tooltips give intervals.",
      ),
      toolbar(
        scoreMenu(state.column, (column) => update({ column })),
        axes.length > 1 && menu("Axis", choices, state.axis, (axis) => update({ axis })),
        systems.length > 1 && searchBox("Filter systems", (search) => update({ search })),
      ),
      view,
      paper,
    ];
  },
});
