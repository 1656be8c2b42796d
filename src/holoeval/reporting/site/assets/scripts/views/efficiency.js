// Accuracy against time and against cost, with the Pareto front.
"use strict";

const COST_AXES = {
  denoised_seconds: ["Accuracy against latency", "seconds a request"],
  cost_per_1000_requests: ["Accuracy against cost", "US dollars for 1,000 requests"],
};

function efficiencyFigures({ results, cells }) {
  const accuracies = results.cells.filter(
    (cell) => cell.headline && cell.category === "accuracy" && cell.value != null,
  );
  const costsOf = (front) => cells.filter((cell) => cell.metric === front.metric);
  // Where every model is free, there is no trade to draw.
  const charts = results.fronts
    .filter((front) => front.models.length && costsOf(front).some((cell) => cell.value > 0))
    .map((front) => paretoChart(front, costsOf(front), accuracies));
  if (charts.length) return el("div.figures", charts);
  return byModelChart(
    "Seconds a request",
    "With 95% intervals.",
    cells.filter((cell) => cell.headline),
  );
}

function paretoChart(front, costs, accuracies) {
  const range = (cell) => (cell.low == null || cell.high == null ? null : [cell.low, cell.high]);
  const few = costs.length <= 10;
  const points = costs
    .flatMap((cost) => {
      const accuracy = accuracies.find((cell) => cell.model === cost.model);
      if (!accuracy) return [];
      const onFront = front.models.includes(cost.model);
      const ranges = few && { xRange: range(cost), yRange: range(accuracy) };
      const tip = `${cost.model}: ${accuracy.text} at ${cost.text}`;
      return {
        x: cost.value,
        y: accuracy.value,
        name: (few || onFront) && cost.model,
        onFront,
        tip,
        ...ranges,
      };
    })
    .sort((a, b) => a.x - b.x);
  const [on, off] = [true, false].map((onFront) => points.filter((point) => point.onFront === onFront));
  const datasets = present([
    series(0, "Pareto front", on, { showLine: true, borderDash: [5, 4], borderWidth: 1.5, pointRadius: 5.5 }),
    off.length > 0 && series(1, "beaten on both", off),
  ]);
  const [title, unit] = COST_AXES[front.metric];
  const description = `No rival beats these on both, before allowing for noise: ${front.models.join(", ")}.`;
  return chart(title, description, {
    datasets,
    height: 380,
    scales: {
      x: axis(unit, { ...spanning(datasets, "x"), beginAtZero: true, ticks: { maxTicksLimit: 7 } }),
      y: cellAxis(accuracies[0], metricName(accuracies[0]), spanning(datasets, "y")),
    },
  });
}
