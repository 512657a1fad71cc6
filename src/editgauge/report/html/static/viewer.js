// The dialog that a cell opens: its cases in a list, and the chosen one beside it.

const PAGE_OF_CASES = 50;
const ORDERS = [
  ["worst", "worst first"],
  ["best", "best first"],
  ["id", "by task"],
];

function caseItem(row, value, onclick) {
  const { output } = picturesOf("rows", row);
  const remark = statusOf(row) !== "ok" ? statusOf(row) : output ? "" : "no picture";
  const content = [
    output ? el("img", { src: output, alt: "" }) : el("span.blank"),
    el("span.name", taskOf(row).id, el("small", [seedName(row), remark].join(" "))),
    el("b", value),
  ];
  return button(content, onclick, { class: "case", tabindex: -1 });
}

/** The list of cases, a page at a time. It is one tab stop, and arrow keys move along it. */
function caseList(rows, valueOf, onselect) {
  const list = el("div.cases", { role: "group", "aria-label": "Cases" });
  const items = [];
  let current = 0;
  const more = button("Show more", () => select(items.length).focus(), { class: "action" });
  const select = (index) => {
    if (index >= items.length) {
      for (const row of rows.slice(items.length, items.length + PAGE_OF_CASES)) {
        const place = items.length;
        items.push(caseItem(row, valueOf(row), () => select(place)));
      }
      fill(list, items, items.length < rows.length && more);
    }
    Object.assign(items[current], { tabIndex: -1, ariaCurrent: null });
    Object.assign(items[(current = index)], { tabIndex: 0, ariaCurrent: "true" });
    onselect(rows[index]);
    return items[index];
  };
  list.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const next = current + ARROWS[event.key][0] + ARROWS[event.key][1];
    if (next >= 0 && next < rows.length) select(next).focus();
  });
  if (rows.length) select(0);
  return list;
}

/** Open a cell, as soon as the pictures at the end of the file have been read. */
function openCases(cell) {
  if (document.readyState !== "loading") showViewer(cell);
  else document.addEventListener("DOMContentLoaded", () => showViewer(cell));
}

function showViewer({ system, column = primary, part = WHOLE, against = null, show = "all" }) {
  const look = { outline: true, map: `map:${column.name}` };
  const state = { system, column, part, against, show, look, order: "worst", search: "" };
  const [subtitle, body] = [el("p.note", { role: "status" }), el("div.browser")];
  const update = (change) => {
    const { column } = Object.assign(state, change);
    const measure = caseMeasure(state);
    const rows = findCases(state, measure);
    const detail = el("div.detail");
    const showCase = (row) => fill(detail, caseDetail(row, state, pick));
    const pick = (row) => {
      showCase(row);
      detail.querySelector(".tile[aria-current]").focus({ preventScroll: true });
      detail.firstChild.scrollIntoView({ block: "nearest" });
    };
    const valueOf = (row) => (against ? signed : written)(measure(row), column);
    const mean = `Mean ${column.name} ${described(estimateOf(system, column, part), column)}.`;
    const pictured = rows.filter(hasPicture).length;
    const listed = `${count(rows.length, "case")} listed, ${pictured} with a picture`;
    fill(subtitle, `${mean} ${listed}${against ? `, each less ${against.name}'s score` : ""}.`);
    fill(
      body,
      rows.length ? [caseList(rows, valueOf, showCase), detail] : note("No case matches."),
    );
  };
  const filters = Object.entries(CASE_FILTERS).map(([name, [text]]) => [name, text]);
  const dialog = el(
    "dialog",
    {
      "aria-labelledby": "viewer-title",
      onclose: () => dialog.remove(),
      onclick: (event) => event.target === dialog && dialog.close(),
    },
    el(
      "header",
      el("div", el("h2", { id: "viewer-title" }, `${system.name} · ${partName(part)}`), subtitle),
      button("Close", () => dialog.close(), { class: "action" }),
      toolbar(
        scoreMenu(column, (column) =>
          update({ column, look: { ...state.look, map: `map:${column.name}` } }),
        ),
        menu("Order", ORDERS, state.order, (order) => update({ order })),
        menu("Show", filters, show, (show) => update({ show })),
        searchBox("Find", (search) => update({ search })),
      ),
    ),
    body,
  );
  update({});
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector(".case")?.focus();
}
