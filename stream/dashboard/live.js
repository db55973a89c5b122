// "Live": charts of the last few minutes, and the model's figures.

import { amount, byId, duration, html } from "./page.js";

const KEPT_POINTS = 300;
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
    this.value.textContent = value === null ? "–" : this.format(value);
  }
}

const charts = {
  posts: new Chart("Posts a second", amount),
  lag: new Chart("Consumer lag", amount),
  queries: new Chart("Queries a second", amount),
  latency: new Chart("Latency, 99th percentile", duration),
};
let readings = [];

export function showLive({ model, traffic }) {
  const time = Date.now() / 1000;
  readings = [...readings.filter((reading) => reading.requests <= traffic.requests), { time, ...traffic }].slice(-RATE_POINTS);
  const [earlier] = readings;
  const queries = traffic.requests - earlier.requests;
  const slowest = traffic.latency_buckets.find(([, count], i) => count - (earlier.latency_buckets[i]?.[1] ?? 0) >= 0.99 * queries);
  charts.posts.add(time, model?.posts_per_second ?? null);
  charts.lag.add(time, model?.lag ?? null);
  charts.queries.add(time, queries && queries / (time - earlier.time));
  charts.latency.add(time, queries ? (slowest ?? traffic.latency_buckets.at(-1))[0] : null);
  if (model) byId("figures").replaceChildren(...figures(model).map(figure));
}

const sum = (amounts) => Object.values(amounts).reduce((a, b) => a + b, 0);
const listed = (amounts, format) => Object.entries(amounts).map(([name, value]) => `${name} ${format(value)}`).join(", ");

function figures(model) {
  const refresh = sum(model.refresh_seconds);
  return [
    ["Window", amount(model.window_posts), `posts held, of the last ${model.window}`],
    ["Vocabulary", amount(model.vocabulary), `words, in up to ${model.clusters} clusters`],
    ["Model age", model.version ? duration(Math.max(1, model.age_seconds)) : "–",
      `version ${model.version}, ${model.learners} ${model.learners === 1 ? "learner" : "learners"}`],
    ["Last refresh", refresh ? duration(refresh) : "–", listed(model.refresh_seconds, duration) || "none yet"],
    ["Skipped records", amount(sum(model.skipped)), listed(model.skipped, amount) || "none"],
  ];
}

const figure = ([name, value, detail]) =>
  html("div", { class: "card" }, html("dt", {}, name), html("dd", { class: "value" }, value), html("dd", { class: "quiet" }, detail));
