// The checkpoints of each training run as curves: the whole suite, and the slices of one axis.

// The colours are `--curve-1` and so on. When they run out, they come again on dashed lines.
const CURVE_COLOURS = 6;
const CURVE_SYMBOLS = ["circle", "rect", "triangle", "diamond"];
const MOST_CURVES = 2 * CURVE_COLOURS;
const LABEL_LINE = 15;
const LEADER_WIDTH = 34;

/** Return the middles of labels, each as near its `y` as it can be without touching another. */
function spreadLabels(labels, top, bottom) {
  let free = top;
  const middles = labels.map(({ y, height }) => {
    free = Math.max(free, y - height / 2) + height;
    return free - height / 2;
  });
  free = bottom;
  for (let i = labels.length - 1; i >= 0; i--) {
    middles[i] = Math.min(middles[i], free - labels[i].height / 2);
    free = middles[i] - labels[i].height / 2;
  }
  return middles;
}

/** A series that names each curve in its colour, at the end of a line from its last point. */
function curveLabels(curves) {
  const renderItem = ({ coordSys: grid }, api) => {
    const labels = curves
      .filter(({ end }) => end)
      .map((curve) => ({ ...curve, x: api.coord(curve.end)[0], y: api.coord(curve.end)[1] }))
      .sort((a, b) => a.y - b.y);
    const middles = spreadLabels(labels, grid.y - LABEL_LINE / 2, grid.y + grid.height);
    const left = grid.x + grid.width + LEADER_WIDTH;
    const children = labels.flatMap(({ x, y, label, ink, dashes }, i) => [
      {
        type: "polyline",
        shape: { points: [[x + 6, y], [left - 16, middles[i]], [left - 3, middles[i]]] },
        style: { stroke: ink, fill: "none", lineDash: dashes, lineJoin: "round" },
      },
      {
        type: "text",
        x: left,
        y: middles[i],
        style: { ...label, fill: ink, verticalAlign: "middle" },
        blur: { style: { opacity: 1 } },
      },
    ]);
    return { type: "group", children };
  };
  const ends = curves.map(({ end }) => end).filter(Boolean);
  return { type: "custom", silent: true, renderItem, data: ends.slice(0, 1) };
}

function curveChart(checkpoints, column, shown, width) {
  const right = Math.min(230, 0.42 * width);
  const wrapping = { width: right - LEADER_WIDTH - 2, overflow: "break", lineHeight: LABEL_LINE };
  const curves = shown.map((part, index) => {
    const estimates = checkpoints.map(([, name]) => estimateOf(systemNamed(name), column, part));
    const points = estimates.map(({ mean }, i) => [checkpoints[i][0], mean]);
    const text = `${part === WHOLE ? "all tasks" : tagName(part.tag)} (${part.n})`;
    const label = { text, font: `600 12px ${FONT}`, ...wrapping };
    return {
      points,
      label,
      end: points.findLast(([, mean]) => mean != null),
      height: new echarts.graphic.Text({ style: label }).getBoundingRect().height + 4,
      ink: colour(index ? `curve-${((index - 1) % CURVE_COLOURS) + 1}` : "ink"),
      dashes: index > CURVE_COLOURS ? [5, 3] : "solid",
      tip: (i) => `${checkpoints[i][1]}, ${partName(part)}: ${described(estimates[i], column)}`,
    };
  });
  const series = curves.map(({ points, ink, dashes, tip }, index) => ({
    type: "line",
    data: points,
    color: ink,
    z: index ? 2 : 3,
    symbol: CURVE_SYMBOLS[index % CURVE_SYMBOLS.length],
    symbolSize: 8,
    lineStyle: { width: index ? 1.5 : 3, type: dashes },
    emphasis: { focus: "series" },
    tooltip: { formatter: ({ dataIndex }) => el("div.tip", tip(dataIndex)) },
  }));
  const axis = (name, nameGap) => ({
    type: "value",
    scale: true,
    name,
    nameGap,
    nameLocation: "middle",
    nameTextStyle: { color: colour("muted") },
    axisLabel: { color: colour("muted"), hideOverlap: true },
    splitLine: { lineStyle: { color: colour("line") } },
  });
  const option = {
    grid: { left: 56, right, top: 16, bottom: 46, outerBoundsMode: "none" },
    xAxis: { ...axis("step", 28), min: "dataMin", max: "dataMax" },
    yAxis: axis(columnName(column), 42),
    series: [...series, curveLabels(curves)],
  };
  const labelsHeight = curves.reduce((sum, { height }) => sum + height, 0);
  return { height: 62 + Math.max(labelsHeight, 280 + 10 * curves.length), option };
}

sections.push({
  id: "training",
  title: "Training",
  build() {
    if (!data.training_runs.length) return null;
    const asked = addressed();
    const state = {
      column: columnNamed(asked.get("curve")) ?? primary,
      axis: axes.find((axis) => axis === asked.get("curves")) ?? axes[0],
    };
    const view = el("div");
    const draw = () => {
      const slices = parts.filter((part) => part.axis === state.axis).sort((a, b) => b.n - a.n);
      const shown = [WHOLE, ...slices.slice(0, MOST_CURVES)];
      const curves = ([name, checkpoints]) => [
        el("h3", name),
        chart(
          `Training of ${name}`,
          (width) => curveChart(checkpoints, state.column, shown, width),
          (index, curve) =>
            openCases({ system: systemNamed(checkpoints[index][1]), column: state.column, part: shown[curve] }),
        ),
      ];
      const rest = slices.length > MOST_CURVES && note(`These are the ${MOST_CURVES} largest slices.`);
      fill(view, data.training_runs.map(curves), rest);
    };
    const update = (change) => {
      Object.assign(state, change);
      keepInAddress({ curve: state.column.name, curves: state.axis });
      draw();
    };
    draw();
    const choices = axes.map((axis) => [axis, axis]);
    return [
      toolbar(
        scoreMenu(state.column, (column) => update({ column })),
        axes.length > 1 && menu("Axis", choices, state.axis, (axis) => update({ axis })),
      ),
      view,
    ];
  },
});
