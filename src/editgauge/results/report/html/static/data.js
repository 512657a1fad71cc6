// The run as Python computed it, and how its names and numbers are written.

const embedded = (id) => JSON.parse(document.getElementById(id).textContent);

const data = embedded("data");
const { summary } = data;
const { systems, columns } = summary;
const columnNamed = (name) => columns.find((column) => column.name === name);
const systemNamed = (name) => systems.find((system) => system.name === name);
const firstSystem = systems.find((system) => !system.anchor) ?? systems[0];
const primary = columnNamed(summary.primary);

/** The page's sections in order: `{ id, title, build }`. One that builds nothing is left out. */
const sections = [];

/** A part of the suite is `{ axis, tag, n }`. */
const WHOLE = { axis: null, tag: null, n: summary.n };
const parts = data.parts;
const axes = [...new Set(parts.map((part) => part.axis))];
const partOf = (axis, tag) => parts.find((p) => p.axis === axis && p.tag === tag) ?? WHOLE;
const tagName = (tag) => tag || "(untagged)";
const partName = ({ axis, tag }) => (axis === null ? "all tasks" : `${axis}: ${tagName(tag)}`);

function estimateOf(system, column, { axis, tag } = WHOLE) {
  return (axis === null ? system.scores : system.slices[axis][tag])[column.name];
}

const EMPTY = "–";
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

const digitsOf = (column) => (column.unit ? 2 : 3);

function written(value, column, digits = digitsOf(column)) {
  if (value == null) return EMPTY;
  return (Number(value.toFixed(digits)) || 0).toFixed(digits).replace("-", "−");
}

const signed = (value, column) => (value > 0 ? "+" : "") + written(value, column);

/** Write a difference so that it is that of the two values as they are written. */
function writtenGap(value, other, column) {
  if (value == null || other == null) return EMPTY;
  return signed(value.toFixed(digitsOf(column)) - other.toFixed(digitsOf(column)), column);
}

function range({ low, high }, column) {
  return low == null || high == null ? "" : `${written(low, column)} to ${written(high, column)}`;
}

function percent(share) {
  if (share == null) return EMPTY;
  // One missing output in a thousand must not read as 100%, nor one scored as 0%.
  return `${Math.round(100 * (share % 1 ? Math.min(Math.max(share, 0.01), 0.99) : share))}%`;
}

/** An estimate in full, for tooltips and screen readers. */
function described(estimate, column) {
  const interval = range(estimate, column);
  const value = written(estimate.mean, column) + (interval && ` (${interval})`);
  return `${value}, n = ${estimate.n}, coverage ${percent(estimate.coverage)}`;
}

function columnName({ name, unit, experimental, higher_is_better }) {
  const remarks = [unit, !higher_is_better && "lower is better", experimental && "experimental"];
  return remarks.some(Boolean) ? `${name} (${remarks.filter(Boolean).join(", ")})` : name;
}

function scoreMenu(current, onchange) {
  return menu(
    "Score",
    columns.map((column) => [column, columnName(column)]),
    current,
    onchange,
  );
}

function systemMenu(label, current, onchange) {
  const choices = systems.map((system) => [system, markedName(system)]);
  return menu(label, choices, current, onchange);
}

/** A system's name where only text will do. The marks are those of the other formats. */
const markedName = (s) => s.name + (s.anchor ? " *" : s.worse_than_nothing ? " !" : "");

const systemLabel = (system) => [
  el("span.name", { title: system.name }, system.name),
  system.anchor && badge("anchor"),
  system.worse_than_nothing && badge("under floor", "bad"),
];

const systemColumn = { heading: "System", cell: systemLabel, key: (s) => systems.indexOf(s) };
