// "Live": charts of the last few minutes, and the model's figures.

import { amount, byId, counted, duration, exact, html } from "./page.js";
import { redraw } from "./redraw.js";

const KEPT_POINTS = 300;
const GAP_SECONDS = 5; // No line is drawn across a longer pause, as when the computer slept.
const RATE_POINTS = 5; // Query rate and latency are taken over this many readings.

class Chart {
  constructor(title, format) {
    this.format = format;
    this.series = [[], []];
    this.value = html("div", { class: "value" }, "–");
    const area = html("div", { class: "plot" });
    byId("charts").append(html("figure", { class: "card" }, html("figcaption", {}, html("span", {}, title), this.value), area));
    const colour = (property) => () => getComputedStyle(area)[property];
    this.plot = new uPlot({
      width: 200,
      height: 84,
      legend: { show: false },
      cursor: { show: false },
      padding: [8, 2, 8, 0],
      scales: { y: { range: (_, low, high) => [0, high ? 1.15 * high : 1] } },
      series: [{}, { stroke: colour("color"), width: 2, points: { show: false } }],
      axes: [{ show: false }, {
        size: 50, space: 24, ticks: { show: false }, stroke: colour("outlineColor"),
        grid: { stroke: colour("borderTopColor"), width: 1 },
        values: (_, ticks) => ticks.map((tick) => (tick ? format(tick) : "0")),
      }],
    }, this.series, area);
    new ResizeObserver(() => area.clientWidth && this.plot.setSize({ width: area.clientWidth, height: 84 })).observe(area);
  }

  add(time, value) {
    this.series = [[...this.series[0], time].slice(-KEPT_POINTS), [...this.series[1], value].slice(-KEPT_POINTS)];
    this.plot.setData(this.series);
    redraw(this.value, value === null ? "–" : this.format(value));
  }
}

const charts = {
  posts: new Chart("Posts a second", amount),
  lag: new Chart("Consumer lag", amount),
  queries: new Chart("Queries a second", amount),
  latency: new Chart("Latency, 99th percentile", duration),
};
let readings = [];
let lastTime, firstVocabulary;

// With no `live`, the server did not answer, and the charts get a gap.
export function addReading(live) {
  const time = Date.now() / 1000;
  if (!live || time - lastTime > GAP_SECONDS) {
    readings = [];
    for (const chart of Object.values(charts)) chart.add(time - 0.001, null);
  }
  lastTime = time;
  byId("figures").classList.toggle("stale", !live);
  if (!live) return;
  const { model, traffic } = live;
  readings = [...readings.filter((reading) => reading.requests <= traffic.requests), { time, ...traffic }].slice(-RATE_POINTS);
  const [earlier] = readings;
  const queries = traffic.requests - earlier.requests;
  const slowest = traffic.latency_buckets.find(([, count], i) => count - (earlier.latency_buckets[i]?.[1] ?? 0) >= 0.99 * queries);
  // Only a learner knows these two, and only the store passes them on.
  const learning = model?.learners && !live.problem ? model : null;
  charts.posts.add(time, learning?.posts_per_second ?? null);
  charts.lag.add(time, learning?.lag ?? null);
  charts.queries.add(time, queries && queries / (time - earlier.time));
  charts.latency.add(time, queries ? (slowest ?? traffic.latency_buckets.at(-1))[0] : null);
  if (model) redraw(byId("figures"), ...figures(model).map(figure));
}

const sum = (amounts) => Object.values(amounts).reduce((a, b) => a + b, 0);
const listed = (amounts, format) => Object.entries(amounts).map(([name, value]) => `${name} ${format(value)}`).join(", ");

function figures(model) {
  const refresh = sum(model.refresh_seconds);
  firstVocabulary ||= model.vocabulary;
  const growth = (model.vocabulary - firstVocabulary).toLocaleString("en", { signDisplay: "always" });
  return [
    ["Window", exact(model.window_posts), `posts held, of the last ${model.window.replace(/\d+/, (digits) => exact(Number(digits)))}`],
    ["Vocabulary", exact(model.vocabulary), `words, ${growth} since this page opened, in up to ${counted(model.clusters, "cluster")}`],
    ["Model age", model.version ? duration(Math.max(1, model.age_seconds)) : "–",
      `version ${model.version}, ${counted(model.learners, "learner")}`],
    ["Last refresh", refresh ? duration(refresh) : "–", listed(model.refresh_seconds, duration) || "none yet"],
    ["Skipped records", exact(sum(model.skipped)), listed(model.skipped, exact) || "none"],
  ];
}

const figure = ([name, value, detail]) =>
  html("div", { class: "card" }, html("dt", {}, name), html("dd", { class: "value" }, value), html("dd", { class: "quiet" }, detail));
