// The one piece of arithmetic that the page does itself. It follows holoeval.stats.ranks, and is tested against it.
"use strict";

const FLOAT_NOISE = 1e-12;

/** Best first, as `{model, value, rank}`. A model that the rule can make nothing of is left out. */
function rerank(grid, rule, models, scenarios) {
  const rows = models.map((model) => grid.scores[grid.models.indexOf(model)]);
  const columns = scenarios.map((scenario) => grid.scenarios.indexOf(scenario));
  const sign = (column) => (grid.lower_is_better[column] ? -1 : 1);
  const points = (row, column) =>
    rule === "mean-score" ? sign(column) * row[column] : winShare(rows, row, column, sign(column));
  const ranked = rows
    .map((row, place) => {
      const scored = columns.filter((column) => row[column] != null);
      const weights = scored.map((column) => grid.weights[column]);
      const overScored = (valueOf) => meanOf(scored.map(valueOf), weights);
      const merit = overScored((column) => points(row, column));
      const value = rule === "mean-score" ? overScored((column) => row[column]) : merit;
      return { model: models[place], merit, value };
    })
    .filter(({ merit }) => !Number.isNaN(merit))
    .sort((a, b) => b.merit - a.merit);
  const noise = FLOAT_NOISE * Math.max(...ranked.map(({ merit }) => Math.abs(merit)));
  let rank = 1;
  return ranked.map(({ model, value, merit }, place) => {
    if (place && ranked[place - 1].merit - merit > noise) rank = place + 1;
    return { model, value, rank };
  });
}

/** The share of its rivals that a row beats in a column, with half a win for a tie. NaN if it has none. */
function winShare(rows, row, column, sign) {
  const rivals = rows.filter((other) => other !== row && other[column] != null);
  return meanOf(rivals.map((other) => (Math.sign(sign * (row[column] - other[column])) + 1) / 2));
}

/** Of the values that are not NaN. */
function meanOf(values, weights = values.map(() => 1)) {
  const kept = [...values.keys()].filter((n) => !Number.isNaN(values[n]));
  const sum = (termOf) => kept.reduce((total, n) => total + termOf(n), 0);
  return sum((n) => weights[n] * values[n]) / sum((n) => weights[n]);
}
