// Chart.js in the page's colours. Each series has a shape and a dash as well as a colour.
"use strict";

const SHAPES = ["circle", "rect", "triangle", "rectRot", "crossRot", "star"];
const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3], [12, 4], [4, 4]];
let chartLibrary;

function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function series(place, label, data, settings = {}) {
  const ink = colour(`series-${place % SHAPES.length}`);
  return {
    label: shortened(label, 40),
    data,
    borderColor: ink,
    backgroundColor: ink,
    borderWidth: 2,
    borderDash: DASHES[place % DASHES.length],
    pointStyle: SHAPES[place % SHAPES.length],
    pointRadius: 4.5,
    pointHoverRadius: 7,
    clip: false,
    ...settings,
  };
}

/** A line to read the data against. */
function guide(label, data) {
  const ink = colour("muted");
  const style = { borderColor: ink, borderWidth: 1, borderDash: [4, 4], pointStyle: "line", pointRadius: 0 };
  return { label, data, showLine: true, pointHitRadius: 0, order: 1, ...style };
}

function axis(title, settings = {}) {
  const grid = { color: ({ tick, scale }) => colour(tick?.value === 0 && scale.min < 0 ? "muted" : "line") };
  return { title: { display: Boolean(title), text: title }, grid, border: { display: false }, ...settings };
}

function shareAxis(title, settings = {}) {
  const callback = (share) => `${Number((100 * share).toFixed(3))}%`;
  return axis(title, { ticks: { callback, maxTicksLimit: 7, maxRotation: 0 }, ...settings });
}

/** Draws each point's `xRange` and `yRange` as a line, and its `name` beside it. */
const annotations = {
  id: "annotations",
  beforeDatasetDraw({ ctx, scales: { x, y }, data, chartArea }, { index }) {
    const dataset = data.datasets[index];
    ctx.save();
    Object.assign(ctx, { strokeStyle: dataset.borderColor, fillStyle: colour("ink"), lineWidth: 1.5 });
    ctx.font = `12px ${Chart.defaults.font.family}`;
    for (const point of dataset.data) {
      const [across, up] = [x.getPixelForValue(point.x), y.getPixelForValue(point.y)];
      ctx.globalAlpha = 0.55;
      ctx.beginPath();
      point.xRange?.forEach((end, n) => ctx[n ? "lineTo" : "moveTo"](x.getPixelForValue(end), up));
      point.yRange?.forEach((end, n) => ctx[n ? "lineTo" : "moveTo"](across, y.getPixelForValue(end)));
      ctx.stroke();
      ctx.globalAlpha = 1;
      const onLeft = across > (chartArea.left + chartArea.right) / 2;
      ctx.textAlign = onLeft ? "right" : "left";
      if (point.name) ctx.fillText(shortened(point.name, 28), across + (onLeft ? -8 : 8), up - 8);
    }
    ctx.restore();
  },
};

/** A figure, whose canvas `drawCharts` fills once it is in the page. A point's `tip` is its tooltip. */
function chart(
  title,
  description,
  { type = "scatter", datasets, labels, height = 320, legend = true, ...options },
) {
  const canvas = el("canvas", { role: "img", "aria-label": `${title}. ${description}` });
  const frame = el("div.plot", canvas);
  frame.style.height = `${height}px`;
  const plugins = {
    legend: {
      display: legend,
      position: "bottom",
      labels: { usePointStyle: true, boxHeight: 7, padding: 16 },
    },
    tooltip: { usePointStyle: true, callbacks: { title: () => "", label: ({ raw }) => raw.tip } },
  };
  canvas.chartConfiguration = {
    type,
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      locale: "en",
      layout: { padding: 8 },
      plugins,
      ...options,
    },
    plugins: type === "scatter" ? [annotations] : [],
  };
  return el("figure", el("figcaption", el("strong", title), el("span.muted", description)), frame);
}

/** The library loads with the first chart, so that the first screen never waits for it. */
async function drawCharts(root) {
  const canvases = [...root.querySelectorAll("canvas")];
  if (!canvases.length) return;
  await (chartLibrary ??= runScript("charts/Chart.bundle.js"));
  Object.assign(Chart.defaults, { color: colour("muted"), borderColor: colour("line") });
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const canvas of canvases.filter((each) => each.isConnected))
    new Chart(canvas, canvas.chartConfiguration);
}

function discardCharts(root) {
  for (const canvas of root.querySelectorAll("canvas")) window.Chart?.getChart(canvas)?.destroy();
}
