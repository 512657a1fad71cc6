// The tasks on which a candidate is furthest behind its baseline, side by side.

const LOSSES_SHOWN = 4;

/** Return a system's primary score on a task, averaged over its seeds as a comparison does. */
function taskMean(system, task) {
  const scores = seedsOf(system, task).map((row) => scoreOf(row, primary));
  const known = scores.filter((score) => score != null);
  return known.length ? known.reduce((a, b) => a + b) / known.length : null;
}

/** Return a row of each of the tasks on which the candidate loses most: its seed that loses most. */
function largestLosses(baseline, candidate) {
  const sign = primary.higher_is_better ? 1 : -1;
  const gain = (row) => sign * caseMeasure(row, { column: primary, against: baseline });
  const byGain = (a, b) => gain(a) - gain(b);
  const losses = data.tasks.ids.flatMap((_, task) => {
    const [before, after] = [baseline, candidate].map((system) => taskMean(system, task));
    const [row] = [...seedsOf(candidate, task)].sort(byGain);
    const loss = before == null || after == null ? 0 : sign * (before - after);
    return loss > 0 && gain(row) < 0 ? [{ row, loss }] : [];
  });
  const largest = losses.sort((a, b) => b.loss - a.loss).slice(0, LOSSES_SHOWN);
  return largest.map(({ row }) => row).sort(byGain);
}

function outputFigure(row, caption, overlay = () => null) {
  const { output } = picturesOf("rows", row);
  const absent = statusOf(row) === "ok" ? pathsOf("rows", row).output : statusOf(row);
  return el(
    "figure",
    output
      ? enlargeable(caption, () => framed(output, caption, overlay()))
      : framed(null, "", [], absent),
    el("figcaption", caption),
  );
}

function scoredFigure(row) {
  const name = [systemOf(row).name, seedName(row)].filter(Boolean).join(", ");
  return outputFigure(row, `${name}: ${written(scoreOf(row, primary), primary)}`);
}

/** The output again, with its gravest fault outlined. It goes if there is no place to outline. */
function faultFigure(row) {
  const map = usualMap(row, primary);
  if (!map) return null;
  const outline = () => faultOutline(mapsOf(row).get(map), () => figure.remove());
  const figure = outputFigure(row, `its fault: ${mapName(map)}`, outline);
  return figure;
}

/** A card's heading is of the two pictures that it shows, so the seeds' means are told apart. */
function seedsNote(row, baseline) {
  const pair = [baseline, systemOf(row)];
  if (!pair.some(({ name }) => data.seeded.includes(name))) return null;
  const [before, after] = pair.map((system) => taskMean(system, cases.task[row]));
  const means = [before, after].map((mean, i) => `${written(mean, primary)} for ${pair[i].name}`);
  const gap = writtenGap(after, before, primary);
  return note(`Over all seeds, the means are ${means.join(" and ")} (${gap}).`);
}

function lossCard(row, baseline) {
  const task = taskOf(row);
  const { source } = picturesOf("tasks", task.index);
  const loss = writtenMeasure(row, { column: primary, against: baseline });
  const open = () => openCases({ system: systemOf(row), against: baseline, first: row });
  return el(
    "article.loss",
    el("h3", button(`${task.id} ${seedName(row)} · ${loss}`, open, { class: "link" })),
    verdictBox(row),
    el(
      "div.sides",
      source &&
        el(
          "figure",
          enlargeable("source", () => framed(source, "source")),
          el("figcaption", "source"),
        ),
      scoredFigure(counterpart(row, baseline)),
      scoredFigure(row),
      faultFigure(row),
    ),
    seedsNote(row, baseline),
  );
}

/** It is filled once the page is drawn, since reading the pictures takes a moment. */
function lossesView(baseline, candidate) {
  const view = el("div.losses");
  const draw = () => {
    const cards = largestLosses(baseline, candidate).map((row) => lossCard(row, baseline));
    fill(view, cards.length ? cards : note("It is behind on no task."));
  };
  withPictures(() => requestAnimationFrame(() => setTimeout(draw)));
  return [el("h3", `The largest losses in ${primary.name}`), view];
}
