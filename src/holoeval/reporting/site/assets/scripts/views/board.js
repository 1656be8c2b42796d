// The ranks with their intervals, what would change the leader, and the categories side by side.
"use strict";

const RULES = { "mean-score": "mean score", "mean-win-rate": "mean win rate" };
const RESAMPLED = {
  items: "resampling items, the same for every model",
  "cell intervals": "each cell's own interval",
  "items and cell intervals":
    "resampling items where they are stored, and from cells' own intervals elsewhere",
  scenarios: "resampling scenarios, since there are no items",
  nothing: "nothing, since one scenario with no items leaves every place open",
};

async function boardView(query) {
  const { boards, notes } = await load(report.boards);
  if (!boards.length) return [pageHead("Board"), empty("There are no scores that can be ranked.")];
  const ranking = boards.find(({ board }) => board.category === query.get("category")) ?? boards[0];
  const choices = boardChoices(ranking, query);
  const categories = boards.map(({ board }) => [board.category, capitalised(board.category)]);
  return [
    pageHead(
      "Board",
      "Who is first, how sure that is, and which choices it rests on.",
      chooser("Category", "category", categories, ranking.board.category, ["rule"]),
      ruleChooser(ranking, choices),
    ),
    el("div.findings", el("p.verdict", named(choices.changed ? rerankedVerdict(choices) : ranking.summary))),
    el(
      "div.board",
      el("div", choices.changed ? rerankedTable(ranking, choices) : standings(ranking)),
      boardTicks(ranking, choices),
    ),
    !choices.changed && rankChart(ranking.board),
    ranking.board.models.length > 1 &&
      section(
        "What changes the leader",
        "Each is a single change to the full board.",
        leaderChanges(ranking),
      ),
    boards.length > 1 &&
      section(
        "Rank in each category",
        "On the full board, with 95% intervals. A tie is within noise of first place.",
        sideBySide(boards, ranking.board),
      ),
    section("Notes", null, fewBullets(notes.map(named))),
  ];
}

function boardValue({ in_percent: inPercent }, rule, value) {
  return inPercent || rule === "mean-win-rate"
    ? percent(value)
    : value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

function valueHeading({ board, grid }, rule) {
  if (rule === "mean-win-rate") return "Mean win rate ↑";
  return `${board.category === "efficiency" ? "Mean seconds" : "Mean score"} ${grid.lower_is_better[0] ? "↓" : "↑"}`;
}

function rankRange({ rank_low: low, rank_high: high }) {
  return low === high ? `${low}` : `${low}–${high}`;
}

function standings(ranking) {
  const { board } = ranking;
  const gaps = board.models.some((standing) => standing.missing.length);
  const rows = board.models.map((standing) => [
    [el("span.rank", String(standing.rank)), modelName(standing.model)],
    el("strong", boardValue(ranking, board.rule, standing.value)),
    rankRange(standing),
    ...(gaps
      ? [el("span", { title: standing.missing.join(", ") }, String(standing.missing.length || ""))]
      : []),
  ]);
  const headings = [
    "Model",
    valueHeading(ranking, board.rule),
    "Rank, 95%",
    ...(gaps ? ["Scenarios missing"] : []),
  ];
  return [
    table(headings, rows, "numbers.standings"),
    el("p.legend", `Rank intervals come from ${RESAMPLED[board.resampled]}.`),
    bullets(
      Object.entries(board.unranked).map(([model, reason]) => [named(model), ` is not ranked: ${reason}.`]),
    ),
  ];
}

function rankChart({ models }) {
  if (models.length < 3) return null;
  const points = models.map((standing) => ({
    row: standing.model,
    value: standing.rank,
    low: standing.rank_low,
    high: standing.rank_high,
    tip: `${standing.model}: rank ${standing.rank} (${rankRange(standing)})`,
  }));
  const scale = axis("rank", { min: 1, max: models.length, ticks: { precision: 0 } });
  const description = "The places that each model could take, at 95%.";
  return intervalChart(
    "Rank intervals",
    description,
    points.map(({ row }) => row),
    [{ label: "rank", points }],
    scale,
  );
}

function leaderChanges({ board, leader_changes: changes }) {
  const tried = {
    model: (name) => [["Without the model ", named(name)], { "no-model": name }],
    scenario: (name) => [["Without the scenario ", named(name)], { "no-scenario": name }],
    rule: (name) => [`By ${RULES[name]}`, { rule: name }],
    category: (name) => [`On ${name}`, { category: name }],
  };
  const entries = changes.map(({ kind, change: name, leader }) => {
    const [words, params] = tried[kind](name);
    return [
      link(href("board", { category: board.category, ...params }), words),
      ", ",
      el("strong", named(leader)),
      " comes first.",
    ];
  });
  return (
    fewBullets(entries) ??
    empty("No other rule or category, and no one model or scenario removed, puts another model first.")
  );
}

function sideBySide(rankings, first) {
  const boards = rankings.map(({ board }) => board);
  const models = distinct([first, ...boards].flatMap((board) => board.models.map(({ model }) => model)));
  const entry = ({ board, marks }, model) => {
    const standing = board.models.find((each) => each.model === model);
    if (!standing) return cellView(null);
    const mark = new Map(Object.entries(marks)).get(model);
    return cellView({ text: String(standing.rank), interval: `[${rankRange(standing)}]`, mark });
  };
  const headings = boards.map((board) =>
    link(href("board", { category: board.category }), capitalised(board.category)),
  );
  return table(
    ["Model", ...headings],
    models.map((model) => [modelName(model), ...rankings.map((each) => entry(each, model))]),
    "numbers.stacked",
  );
}
