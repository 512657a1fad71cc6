// Building elements. Strings only ever become text nodes, so users' text cannot become markup.

/** Make an element: `el("p.note", { title: "…", onclick }, "text", child)`. */
function el(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  fill(node, ...rest);
  return node;
}

/** Make an element of a drawing. */
function svgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  fill(node, ...children);
  return node;
}

/** Replace a node's children, leaving out those that are null or false. */
function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((c) => c != null && c !== false));
}

const note = (...children) => el("p.note", ...children);
const badge = (text, tone = "plain") => el(`span.badge.${tone}`, text);
const button = (text, onclick, more = {}) =>
  el("button", { type: "button", onclick, ...more }, text);
const toolbar = (...children) => el("div.toolbar", ...children);
const scroller = (table) => el("div.scroller", { tabindex: 0 }, table);
const bullets = (lines) =>
  lines.length > 0 &&
  el(
    "ul.bullets",
    lines.map((line) => el("li", line)),
  );

/** A labelled menu of `[value, text]` pairs. Values may be of any type. */
function menu(label, choices, current, onchange) {
  const options = choices.map(([value, text]) =>
    el("option", { selected: value === current }, text),
  );
  const select = el("select", { "aria-label": label }, options);
  select.addEventListener("change", () => onchange(choices[select.selectedIndex][0]));
  return el("label.field", el("span", label), select);
}

function searchBox(label, onchange, value = "") {
  const oninput = (event) => onchange(event.target.value.trim().toLowerCase());
  return el("label.field", el("span", label), el("input", { type: "search", oninput, value }));
}

function checkbox(label, checked, onchange) {
  const oninput = (event) => onchange(event.target.checked);
  return el("label.check", el("input", { type: "checkbox", checked, oninput }), label);
}

/** Save text as a file whose name is made from a label. */
function download(text, type, label, suffix) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  const name = label.toLowerCase().replace(/[^\p{L}\p{N}_]+/gu, "-");
  el("a", { href, download: `${name}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Order numbers or texts, with empty values last in either direction. */
function byValue(a, b, direction = 1) {
  if (a == null || b == null) return (a == null) - (b == null);
  return direction * (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
}

/**
 * A table that sorts by any column. Each column has a `heading`, a `cell(row)` and a `key(row)`;
 * the first names the rows. Its buttons share one tab stop, and arrow keys move among them.
 */
function sortableTable(columns, rows) {
  const body = el("tbody");
  const draw = (sorted) => {
    const cell = (row, column, i) => el(i ? "td" : "th", { scope: !i && "row" }, column.cell(row));
    fill(
      body,
      sorted.map((row) =>
        el(
          "tr",
          columns.map((column, i) => cell(row, column, i)),
        ),
      ),
    );
    body.querySelectorAll("button").forEach((stop, i) => (stop.tabIndex = i ? -1 : 0));
  };
  const headings = columns.map((column) => {
    const sort = () => {
      const direction = heading.ariaSort === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.ariaSort = direction > 0 ? "ascending" : "descending";
      draw([...rows].sort((a, b) => byValue(column.key(a), column.key(b), direction)));
    };
    const heading = el("th", { scope: "col", title: column.title }, button(column.heading, sort));
    return heading;
  });
  body.addEventListener("keydown", moveInTable);
  draw(rows);
  return el("table", el("thead", el("tr", headings)), body);
}

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function moveInTable(event) {
  const [cell, step] = [event.target.closest("td, th"), ARROWS[event.key]];
  if (!cell || !step) return;
  event.preventDefault();
  let [row, column] = [cell.parentNode.sectionRowIndex, cell.cellIndex];
  let next;
  do next = event.currentTarget.rows[(row += step[0])]?.cells[(column += step[1])];
  while (next && !next.querySelector("button"));
  if (!next) return;
  event.target.tabIndex = -1;
  Object.assign(next.querySelector("button"), { tabIndex: 0 }).focus();
}

/** Show a `report.layout.Table`, as the other formats do. */
function layoutTable({ title, stub, fields, notes }) {
  const content = (cell) => [
    el(cell.alarming ? "span.alarm" : "span", cell.text),
    cell.interval && el("small", cell.interval.join(" to ")),
    cell.remark ? el("small", cell.remark) : null,
  ];
  const columns = [...stub, ...fields].map(({ heading, cells, numeric }) => ({
    heading: content(heading),
    cell: (row) => content(cells[row]),
    key: (row) => {
      const value = numeric ? parseFloat(cells[row].text) : cells[row].text;
      return Number.isNaN(value) ? null : value;
    },
  }));
  const rows = [...stub, ...fields][0].cells.map((_, row) => row);
  return [el("h3", title), scroller(sortableTable(columns, rows)), note(notes.join(" "))];
}
