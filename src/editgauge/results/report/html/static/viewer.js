// The dialog that a cell opens: its cases in a list, and the chosen one beside it.

const ORDERS = [
  ["worst", "worst first"],
  ["best", "best first"],
  ["id", "by task"],
];
const CASE_KEYS = ["task", "system", "seed", "score", "axis", "slice", "against", "show"];

const openCases = (cell) => withPictures(() => showViewer(cell));
const noOutput = (system, task) => `${system.name} has no output for the task “${task}”.`;

function addressCase(row, { system, column, part, against, show }) {
  keepInAddress({
    task: row == null ? null : taskOf(row).id,
    system: system.name,
    seed: row != null && seedName(row) ? cases.seed[row] : null,
    score: column === primary ? null : column.name,
    axis: part.axis,
    slice: part.tag,
    against: against?.name,
    show: show === "all" ? null : show,
  });
}

function listSummary(rows, { system, column, part, against }) {
  const mean = `Mean ${column.name} ${described(estimateOf(system, column, part), column)}.`;
  const listed = `${count(rows.length, "case")} listed, ${rows.filter(hasPicture).length} with a picture`;
  const seeds = against && data.seeded.includes(against.name);
  const rival = seeds ? " with the same seed, or else its first" : "";
  return `${mean} ${listed}${against ? `, each less ${against.name}'s score${rival}` : ""}.`;
}

function showViewer({ system, column = primary, part = WHOLE, against = null, ...more }) {
  const { show = "all", search = "", first } = more;
  const state = { system, column, part, against, show, search, order: "worst", outline: true };
  const title = el("h2", { id: "viewer-title" });
  const [subtitle, body] = [el("p.note", { role: "status" }), el("div.browser")];
  const detail = el("div.detail");
  // `current` stays when the system changes, even to one that has no output for its task.
  let [rows, listing, current] = [];
  const shown = () => (current != null && systemOf(current) === state.system ? current : null);

  const select = (row, focus = false) => {
    // The focus must not be lost with the case that held it, or the arrow keys would stop.
    const heldFocus = detail.contains(document.activeElement);
    current = row;
    if (shown() != null) fill(detail, caseDetail(row, state, pickTile));
    else fill(detail, note(row == null ? "No case matches." : noOutput(state.system, taskOf(row).id)));
    const item = listing.mark(shown());
    if (focus || heldFocus) item?.focus({ preventScroll: true });
    steps.show(rows.indexOf(shown()), rows.length);
    addressCase(shown(), state);
  };
  const step = (by, focus) => {
    const row = rows[rows.indexOf(shown()) + by];
    if (row == null) return;
    select(row, focus);
    toTop();
  };
  const toTop = () => {
    detail.scrollTop = 0;
    // On a phone the whole dialog scrolls, and a reader who has passed the menus stays past them.
    dialog.scrollBy(0, Math.min(detail.getBoundingClientRect().top, 0));
  };
  /** List the cases anew, and show a row: by default the first. */
  const update = (change, row) => {
    Object.assign(state, change);
    rows = findCases(state);
    listing = caseList(rows, (row) => writtenMeasure(row, state), select);
    fill(title, `${state.system.name} · ${partName(part)}`);
    fill(subtitle, listSummary(rows, state));
    fill(body, rows.length > 0 && listing.list, detail);
    save.disabled = !rows.length;
    systemField.querySelector("select").selectedIndex = systems.indexOf(state.system);
    select(row ?? rows[0]);
  };
  const changeSystem = (system, row) =>
    update({ system, against: system === state.against ? state.system : state.against }, row);
  const pickTile = (row) => {
    changeSystem(systemOf(row), row);
    detail.querySelector(".tile[aria-current]").focus({ preventScroll: true });
    toTop();
  };
  const onkeydown = (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow || event.altKey || event.metaKey || event.target.matches("input, select")) return;
    const inList = listing.list.contains(event.target);
    if (arrow[0] && !inList) return; // Up and down scroll the case.
    event.preventDefault();
    step(arrow[0] + arrow[1], inList);
  };

  const steps = pager(step);
  const save = button("Save list", () => saveCases(rows, state), {
    class: "action",
    title: "The ids, paths and reasons of the listed cases, as CSV",
  });
  const systemField = systemMenu("System", system, (system) =>
    changeSystem(system, current == null ? null : (counterpart(current, system) ?? current)),
  );
  const filters = Object.entries(CASE_FILTERS).map(([name, [text]]) => [name, text]);
  const dialog = el(
    "dialog",
    { "aria-labelledby": "viewer-title", onkeydown },
    el(
      "header",
      el("div", title, subtitle),
      button("Close", () => dialog.close(), { class: "action" }),
      toolbar(
        systemField,
        scoreMenu(column, (column) => update({ column }, current)),
        menu("Order", ORDERS, state.order, (order) => update({ order })),
        menu("Show", filters, show, (show) => update({ show })),
        searchBox("Find", (search) => update({ search }), search),
      ),
    ),
    body,
    el("footer", save, steps.controls),
  );
  showDialog(dialog, CASE_KEYS);
  update({}, first);
  dialog.querySelector(".case[aria-current]")?.focus({ preventScroll: true });
}
