// A list of cases as a table to save.

// What a spreadsheet would run. It is the rule of `suites/tables/writing.py`, whose reader undoes it.
const FORMULA = /^'*(?![+-]\d+(\.\d+)?$)(\s*[=+\-@]|[\t\r])/;

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${FORMULA.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function saveCases(rows, { system, column, against, part, show }) {
  const path = (kind) => (row) => pathsOf("tasks", cases.task[row])[kind];
  const score = (column) => (row) => scoreOf(row, column);
  const fields = [
    ["task", (row) => taskOf(row).id],
    ["system", (row) => systemOf(row).name],
    ["seed", (row) => cases.seed[row]],
    ["verdict", verdictOf],
    cases.scores.needs_review && column.name !== "needs_review" &&
      ["needs_review", score(columnNamed("needs_review"))],
    [column.name, score(column)],
    against && [`${column.name} of ${against.name}`, (row) => scoreOf(counterpart(row, against), column)],
    ["reasons", (row) => notesOf(row, "reasons").join(" ")],
    ["output", (row) => pathsOf("rows", row).output],
    ...["source", "reference", "mask", "truth"]
      .filter((kind) => rows.some(path(kind)))
      .map((kind) => [kind, path(kind)]),
  ].filter(Boolean);
  const lines = [fields.map(([name]) => name), ...rows.map((row) => fields.map(([, of]) => of(row)))];
  const table = lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("");
  const label = [system.name, part !== WHOLE && partName(part), CASE_FILTERS[show][0]];
  // Without the byte order mark, Excel takes UTF-8 for the local code page.
  download(`\ufeff${table}`, "text/csv", label.filter(Boolean).join(" "), "csv");
}
