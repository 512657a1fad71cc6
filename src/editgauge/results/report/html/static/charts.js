// Charts, drawn by Apache ECharts as SVG. Formatters are functions and tooltips are elements, so
// the library never reads users' text as a template or as markup.

const FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif";
const [PRINTED_WIDTH, PRINTED_HEIGHT] = [660, 900];
const TITLE_HEIGHT = 36;
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

function drawOn(instance, option) {
  const tooltip = { confine: true, backgroundColor: colour("card"), borderColor: colour("line") };
  const shared = { animation: false, backgroundColor: colour("card"), tooltip };
  instance.setOption({ ...shared, textStyle: { fontFamily: FONT }, ...option }, true);
}

/**
 * A chart. `describe(width)` gives `{ height, option }`, again after a resize or a new theme.
 * It takes its room at once, but is drawn only near the screen, so that the page opens quickly.
 */
function chart(label, describe, onclick) {
  const node = el("div.chart", { role: "img", "aria-label": label });
  let instance;
  let wanted = false;
  let onPaper = false;
  const draw = () => {
    const width = onPaper ? PRINTED_WIDTH : node.clientWidth;
    if (!width) return;
    const { height, option } = describe(width);
    node.style.height = `${height}px`;
    // A tall chart shrinks to fit one sheet, as long as it can still be read.
    node.style.zoom = onPaper ? Math.max(Math.min(PRINTED_HEIGHT / height, 1), 0.6) : "";
    if (!wanted) return;
    if (!instance) {
      instance = echarts.init(node, null, { renderer: "svg", width, height });
      if (onclick) instance.on("click", (event) => onclick(event.dataIndex, event.seriesIndex));
    }
    instance.resize({ width, height });
    drawOn(instance, option);
  };
  const want = () => {
    if (wanted) return;
    wanted = true;
    draw();
  };
  const listening = new AbortController();
  const nearness = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && want(), {
    rootMargin: "200px",
  });
  const size = new ResizeObserver(() => {
    if (!node.isConnected) {
      [size, nearness].forEach((observer) => observer.disconnect());
      listening.abort();
      instance?.dispose();
    } else if (node.clientWidth !== instance?.getWidth()) requestAnimationFrame(draw);
  });
  size.observe(node);
  nearness.observe(node);
  queueMicrotask(draw); // By then it is on the page, and has a width.
  document.addEventListener("themechange", draw, { signal: listening.signal });
  for (const name of ["beforeprint", "afterprint"]) {
    const redraw = () => {
      [onPaper, wanted] = [name === "beforeprint", true];
      draw();
    };
    window.addEventListener(name, redraw, { signal: listening.signal });
  }
  return el("figure", node, saveButton(label, describe));
}

/** Put a line above a chart that says what it shows, since it is leaving the page that did. */
function addTitle(svg, label, width, height) {
  const { name, version } = summary.protocol;
  const text = `${label}: ${summary.suite}, protocol ${name} v${version}`;
  const whole = height + TITLE_HEIGHT;
  svg.append(
    svgElement("rect", { y: -TITLE_HEIGHT, width, height: TITLE_HEIGHT, fill: colour("card") }),
    svgElement("text", { x: 10, y: -12, fill: colour("ink"), style: `font: 600 14px ${FONT}` }, text),
  );
  svg.setAttribute("height", whole);
  svg.setAttribute("viewBox", `0 ${-TITLE_HEIGHT} ${width} ${whole}`);
}

/** A button that draws a chart afresh, at a width fit for a document, and downloads it. */
function saveButton(label, describe, width = 960) {
  const save = () => {
    const { height, option } = describe(width);
    const instance = echarts.init(el("div"), null, { renderer: "svg", width, height });
    drawOn(instance, option);
    const drawing = instance.getDom().querySelector("svg");
    addTitle(drawing, label, width, height);
    const svg = new XMLSerializer().serializeToString(drawing);
    instance.dispose();
    // XML has no way to write these characters.
    const valid = svg.replace(/[\x00-\x08\x0b\x0c\x0e-\x1f]/g, "\ufffd");
    download(valid, "image/svg+xml", label, "svg");
  };
  return button("Save as SVG", save, { class: "save", "aria-label": `Save as SVG: ${label}` });
}

function categoryAxis(labels, axisLabel = {}) {
  return {
    type: "category",
    inverse: true,
    data: labels,
    axisLine: { show: false },
    axisTick: { show: false },
    axisLabel: {
      color: colour("ink"),
      fontSize: 13,
      interval: 0,
      overflow: "truncate",
      ...axisLabel,
    },
  };
}

/**
 * Describe a chart of values with intervals, a row each. A row is
 * `{ label, value, low, high, tone, symbol, text, tip }`; `line` is `{ value, label }`, and the
 * axis covers at least the values in `span`.
 */
function intervalChart(rows, { title, line, span = [] }, width) {
  const longest = (key) => Math.max(...rows.map((row) => row[key].length));
  const narrow = width < 560;
  const left = Math.min(8.2 * longest("label") + 20, width * (narrow ? 0.38 : 0.35));
  const texts = rows.map((row) => (narrow ? row.text.split("  ")[0] : row.text));
  const right = 7.2 * Math.max(...texts.map((text) => text.length)) + 20;
  const top = line ? 28 : 8;
  const ends = [...rows.flatMap((row) => [row.value, row.low, row.high]), line?.value, ...span];

  const whisker = (_, api) => {
    const index = api.value(2);
    const [[x1, y], [x2]] = [api.coord([api.value(0), index]), api.coord([api.value(1), index])];
    const stroke = colour(rows[index].tone);
    const style = { stroke, lineWidth: 5, lineCap: "round", opacity: 0.35 };
    return { type: "line", shape: { x1, y1: y, x2, y2: y }, style };
  };
  const points = {
    type: "scatter",
    symbolSize: 12,
    data: rows.map((row, index) => ({
      value: [row.value, index],
      symbol: row.symbol ?? "circle",
      itemStyle: { color: colour(row.tone), opacity: 1 },
    })),
    markLine: line && {
      silent: true,
      symbol: "none",
      precision: 6,
      data: [{ xAxis: line.value }],
      lineStyle: { color: colour("muted"), type: "dashed" },
      label: { position: "start", color: colour("muted"), formatter: () => line.label },
    },
    tooltip: { formatter: ({ dataIndex }) => el("div.tip", rows[dataIndex].tip) },
  };
  const whiskers = {
    type: "custom",
    silent: true,
    renderItem: whisker,
    encode: { x: [0, 1], y: 2 },
    data: rows.flatMap(({ low, high }, i) => (low == null || high == null ? [] : [[low, high, i]])),
  };
  // Unseen, but it makes the axis reach the line and the span.
  const reach = { type: "scatter", silent: true, symbolSize: 0, data: ends.map((x) => [x, 0]) };
  const option = {
    grid: { left, right, top, bottom: 46, outerBoundsMode: "none" },
    xAxis: {
      type: "value",
      scale: true,
      name: title,
      nameLocation: "middle",
      nameGap: 28,
      nameTextStyle: { color: colour("muted") },
      splitNumber: narrow ? 2 : 6,
      axisLine: { show: false },
      axisTick: { show: false },
      axisLabel: { color: colour("muted"), hideOverlap: true },
      splitLine: { lineStyle: { color: colour("line") } },
    },
    yAxis: [
      categoryAxis(
        rows.map((row) => row.label),
        { width: left - 14, margin: 12, overflow: "breakAll", lineHeight: 15 },
      ),
      { ...categoryAxis(texts, { margin: 14 }), position: "right" },
    ],
    series: [whiskers, points, reach],
  };
  // Names wrap, since checkpoints often differ only at the end.
  const lines = Math.min(Math.ceil((7.6 * longest("label")) / (left - 14)), 8);
  const pitch = Math.max(rows.length > 12 ? 22 : 32, 15 * lines + 6);
  return { height: top + 46 + rows.length * pitch, option };
}
