// One case in the viewer: its pictures, its scores, and the other systems on its task.

const BEYOND_BUDGET =
  "This case is beyond the report's budget of pictures, which goes to each cell's worst cases.";
const NO_GALLERY = "This run holds no pictures.";

function whyNoPicture(row) {
  if (statusOf(row) !== "ok") return `This output is ${statusOf(row)}.`;
  return data.pictured ? BEYOND_BUDGET : NO_GALLERY;
}

/** The verdict and why, the gravest reason first. `wrap(line, fault)` may make more of a line. */
function verdictBox(row, wrap = (line) => line) {
  const verdict = verdictOf(row);
  if (!verdict) return null;
  const scored = statusOf(row) === "ok";
  const word = scored ? verdict[0].toUpperCase() + verdict.slice(1) : "Not scored";
  const [first = !scored && `it is ${verdict}.`, ...others] = notesOf(row, "reasons");
  const line = (lead, reason, i) => wrap([lead, el("span", reason)], faultsOf(row)[i]);
  return el(
    `div.verdict.${verdictTone(row)}`,
    el("p", line(el("b", word, first ? ": " : "."), first, 0), " ", reviewBadge(row)),
    others.map((other, i) => el("p.also", line("Also: ", other, i + 1))),
    notesOf(row, "remarks").map((remark) => el("p.also", remark)),
  );
}

/** The output under a map's outline. The mask's outline is kept in `state`, for the next case. */
function stage(row, inputs, state, map, onmap) {
  const [own, maps] = [picturesOf("rows", row), mapsOf(row)];
  if (!own.output) return el("div.stage", framed(null, "", [], whyNoPicture(row)));
  const legend = el("div.legend", map && el("span", el("span.key"), mapName(map)));
  const onfaint = () => fill(legend, `No one place stands out for “${mapName(map)}”.`);
  const frame = () => {
    const outline = state.outline && inputs.mask && maskOutline(inputs.mask);
    const overlay = map && faultOutline(maps.get(map), onfaint);
    const name = inputs.source ? "source" : "truth";
    const before = { name, url: inputs[name], share: map ? 0 : 50 };
    return slider(before, { name: systemOf(row).name, url: own.output, overlay }, outline);
  };
  const view = el("div.view", frame());
  const onoutline = (outline) => {
    state.outline = outline;
    fill(view, frame());
  };
  const choices = [[null, "none"], ...[...maps.keys()].map((name) => [name, mapName(name)])];
  const controls = toolbar(
    maps.size > 0 && menu("Error map", choices, map, onmap),
    inputs.mask && checkbox("Mask outline", state.outline, onoutline),
    button("Enlarge", () => enlarge(frame()), { class: "action" }),
  );
  return el("div.stage", view, legend, controls);
}

/** Return a case's verdict and its stage. A reason is a button that outlines its fault. */
function verdictAndStage(row, inputs, state) {
  const [maps, reasons, holder] = [mapsOf(row), new Map(), el("div")];
  const show = (map) => {
    const inMenu = holder.contains(document.activeElement);
    fill(holder, stage(row, inputs, state, map, show));
    if (inMenu) holder.querySelector("select").focus();
    reasons.forEach((reason, fault) => (reason.ariaPressed = fault === map));
  };
  const verdict = verdictBox(row, (line, fault) => {
    if (!maps.has(fault)) return line;
    const attributes = { class: "reason", title: "Outline this fault" };
    reasons.set(fault, button(line, () => show(fault), attributes));
    return reasons.get(fault);
  });
  show(usualMap(row, state.column));
  return [verdict, holder];
}

function caseScores(row, chosen) {
  const line = (column) =>
    el(
      column === chosen ? "div.chosen" : "div",
      el("dt", columnName(column)),
      el("dd", written(scoreOf(row, column), column)),
    );
  return [
    el("h3", `Scores of ${systemOf(row).name}`),
    el("dl.numbers", columns.map(line)),
    notesOf(row, "footnotes").map((footnote) => note(footnote)),
  ];
}

function sideBySide(row, column, onpick) {
  // The order does not depend on which is chosen, so that tiles stay put under the pointer.
  const rows = systems.flatMap((system) => seedsOf(system, cases.task[row]));
  const tile = (other) => {
    const name = [markedName(systemOf(other)), seedName(other)].join(" ");
    const value =
      statusOf(other) === "ok" ? written(scoreOf(other, column), column) : statusOf(other);
    const content = [
      hasPicture(other) && framed(picturesOf("rows", other).output, ""),
      el("span.name", name),
      el("span.caption", el("b", value), statusOf(other) === "ok" && verdictMark(other)),
    ];
    const attributes = { class: "tile", title: name, "aria-current": other === row && "true" };
    return button(content, () => onpick(other), attributes);
  };
  const unseen = rows.filter((other) => !hasPicture(other));
  return [
    el("h3", `Every system on this task (${column.name})`),
    el("div.tiles", rows.filter(hasPicture).map(tile)),
    unseen.length > 0 && [note("Without a picture:"), el("div.tiles", unseen.map(tile))],
  ];
}

function caseDetail(row, state, onpick) {
  const task = taskOf(row);
  const inputs = picturesOf("tasks", task.index);
  const given = ["source", "reference", "truth"].filter((kind) => inputs[kind]);
  const input = (kind) =>
    el(
      "figure",
      enlargeable(kind, () => framed(inputs[kind], kind)),
      el("figcaption", kind),
    );
  const paths = Object.entries({ ...pathsOf("rows", row), ...pathsOf("tasks", task.index) });
  const [verdict, picture] = verdictAndStage(row, inputs, state);
  return [
    el(
      "header",
      el("h3", [task.id, systemOf(row).name, seedName(row)].filter(Boolean).join(" · ")),
      verdict,
      task.instruction && el("p.instruction", task.instruction),
    ),
    el(
      "div.study",
      picture,
      el(
        "div",
        el("div.inputs", given.map(input)),
        el(
          "p.tags",
          task.tags.filter(({ tag }) => tag).map((part) => badge(partName(part))),
        ),
        bullets([...(verdict ? [] : notesOf(row, "remarks")), ...notesOf(row, "flags")]),
        el(
          "dl.paths",
          paths.map(([kind, path]) => [el("dt", kind), el("dd", path)]),
        ),
      ),
    ),
    sideBySide(row, state.column, onpick),
    caseScores(row, state.column),
  ];
}
