// Finding cases. A case is a row of `scores.csv`, known by its number; its fields are columns.

const cases = data.cases;
const everyCase = cases.task.map((_, row) => row);
const scoreOf = (row, column) => cases.scores[column.name][row];
const systemOf = (row) => systems[cases.system[row]];
const statusOf = (row) => cases.statuses[cases.status[row]];
/** The kinds are those of `notes.py`. */
const notesOf = (row, kind) => (cases[kind][row] ?? []).map((index) => cases.sentences[index]);
const faultsOf = (row) => cases.faults[row] ?? [];
const needsReview = (row) => cases.scores.needs_review?.[row] === 1;
const reviewBadge = (row) => needsReview(row) && badge("needs review", "bad");
const hasPicture = (row) => "output" in picturesOf("rows", row);

function taskOf(row) {
  const index = cases.task[row];
  const tags = Object.entries(data.tasks.tags).map(([axis, all]) => ({ axis, tag: all[index] }));
  return { index, tags, id: data.tasks.ids[index], instruction: data.tasks.instructions[index] };
}

function seedName(row) {
  return data.seeded.includes(systemOf(row).name) ? `seed ${cases.seed[row]}` : "";
}

/** Return `accepted`, `rejected`, `no verdict` or a status; null if the protocol gives none. */
function verdictOf(row) {
  if (statusOf(row) !== "ok") return statusOf(row);
  if (!cases.scores.accepted) return null;
  return ["rejected", "accepted"][cases.scores.accepted[row]] ?? "no verdict";
}

const verdictTone = (row) => ({ accepted: "good", "no verdict": "plain" })[verdictOf(row)] ?? "bad";

const CASE_FILTERS = {
  all: ["all cases", () => true],
  ...(cases.scores.accepted && {
    rejected: ["rejected", (row) => verdictOf(row) === "rejected"],
    accepted: ["accepted", (row) => verdictOf(row) === "accepted"],
  }),
  ...(cases.scores.needs_review && { review: ["needing review", needsReview] }),
  flagged: ["flagged", (row) => row in cases.flags],
  pictured: ["with a picture", hasPicture],
  scored: ["scored", (row) => statusOf(row) === "ok"],
  unscored: ["not scored", (row) => statusOf(row) !== "ok"],
};

const rowsBySystem = new Map();

/** Return a system's rows on a task, one for each seed. */
function seedsOf(system, task) {
  if (!rowsBySystem.has(system)) {
    const byTask = data.tasks.ids.map(() => []);
    for (const row of everyCase) if (systemOf(row) === system) byTask[cases.task[row]].push(row);
    rowsBySystem.set(system, byTask);
  }
  return rowsBySystem.get(system)[task];
}

/** Return a system's row on the task of another row: that of the same seed, or else its first. */
function counterpart(row, system) {
  const rows = seedsOf(system, cases.task[row]);
  return rows.find((other) => cases.seed[other] === cases.seed[row]) ?? rows[0];
}

/** Return what to sort a row by: its score, or how far that is from its counterpart's. */
function caseMeasure(row, { column, against }) {
  if (!against) return scoreOf(row, column);
  const [own, rival] = [row, counterpart(row, against)].map((each) => scoreOf(each, column));
  return own == null || rival == null ? null : own - rival;
}

function writtenMeasure(row, { column, against }) {
  if (!against) return written(scoreOf(row, column), column);
  return writtenGap(scoreOf(row, column), scoreOf(counterpart(row, against), column), column);
}

/** Return a cell's cases. "Worst" is the order in which `scoring/worst.py` chose the pictures. */
function findCases({ system, part, column, against, order, show, search }) {
  const measure = (row) => caseMeasure(row, { column, against });
  const inPart = (row) =>
    part === WHOLE || data.tasks.tags[part.axis][cases.task[row]] === part.tag;
  const matches = (row) => {
    const { id, instruction, tags } = taskOf(row);
    return [id, instruction, ...tags.map(({ tag }) => tag)]
      .join("\n")
      .toLowerCase()
      .includes(search);
  };
  const rows = everyCase.filter(
    (row) => systemOf(row) === system && inPart(row) && CASE_FILTERS[show][1](row) && matches(row),
  );
  if (order === "id") return rows;
  const first = order === "worst" ? 1 : -1;
  const direction = column.higher_is_better ? first : -first;
  const tie = (row) => cases.scores.overall?.[row];
  const exact = (row) => data.tasks.ids[cases.task[row]].toLowerCase() === search;
  return rows.sort(
    (a, b) =>
      exact(b) - exact(a) ||
      byValue(measure(a), measure(b), direction) ||
      byValue(tie(a), tie(b), first),
  );
}
