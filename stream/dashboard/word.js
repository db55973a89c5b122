// A word's page: its variants, its neighbours, its map, its drift and its place in the Brown tree.

import { ask, latestOnly } from "./api.js";
import { amount, byId, cell, confidence, evidence, html, percent, svg, wordAddress, wordLink } from "./page.js";

const MODELS = { skipgram: "Skip-gram", svd: "SVD", ppmi: "PPMI", brown: "Brown" };
const note = (text, kind = "quiet") => html("p", { class: kind }, text);

export const showWord = latestOnly(async (isLatest, word) => {
  const cards = byId("word").querySelectorAll("section");
  const address = `v1/words/${encodeURIComponent(word)}`;
  byId("word-title").textContent = word;
  byId("word-title").focus();
  byId("word-summary").textContent = "Loading…";
  const found = await ask(address).catch((error) => error);
  if (!isLatest()) return;
  for (const card of cards) card.hidden = !found.cluster;
  if (!found.cluster) {
    byId("word-summary").textContent = found.status === 404 || !found.message
      ? "The model has not seen this word often enough to know it." : found.message;
    return;
  }
  const meanings = found.variant_of.flatMap((v) => [" · means ", wordLink(v.standard), ` (${percent(v.confidence)})`]);
  byId("word-summary").replaceChildren(`${amount(found.count)} uses · cluster ${found.cluster}`, ...meanings);
  byId("variants").replaceChildren(variantTable(found.variants));
  showBranch(found.cluster.slice(0, -1), found.cluster, false);

  const fillIn = async (target, path, draw) => {
    target.replaceChildren(note("Loading…"));
    const content = await ask(path).then(draw, (error) => note(error.message, "error"));
    if (isLatest()) target.replaceChildren(content);
  };
  fillIn(byId("map"), `v1/map?word=${encodeURIComponent(word)}`, map);
  fillIn(byId("drift"), `v1/drift?word=${encodeURIComponent(word)}`, trajectory);
  byId("neighbours").replaceChildren(...Object.entries(MODELS).map(([by, name]) => {
    const list = html("div");
    fillIn(list, `${address}?by=${by}`, ({ neighbours }) =>
      html("ol", {}, ...neighbours.map((n) => html("li", { title: n.similarity.toFixed(2) }, wordLink(n.word)))));
    return html("div", {}, html("h3", {}, name), list);
  }));
});

function variantTable(variants) {
  if (!variants.length) return note("No other spellings of this word are known.");
  const header = html("tr", {}, ...["Spelling", "Uses", "Confidence", "Evidence"].map((name) => html("th", {}, name)));
  const rows = variants.map((v) => html("tr", {}, cell(wordLink(v.variant)), cell(amount(v.count)), confidence(v.confidence), evidence(v)));
  return html("table", {}, html("thead", {}, header), html("tbody", {}, ...rows));
}

const onPlane = ({ x, y }) => ({ x: 250 + 195 * x, y: 165 + 135 * y });

function map(points, hasCentre = true) {
  const labels = [];
  const marks = points.map((point, rank) => {
    const spot = { ...onPlane(point), half: 3.6 * point.word.length };
    const isCentre = hasCentre && rank === 0;
    // A label that would cover another moves to the nearest free line.
    const isFree = (line) => labels.every((l) => Math.abs(l.y - line) >= 13 || Math.abs(l.x - spot.x) >= l.half + spot.half);
    const line = [-7, 15, -20, 28, -33, 41, -46, 54, -59, 67].map((shift) => spot.y + shift).find(isFree) ?? spot.y - 7;
    labels.push({ ...spot, y: line });
    return svg("a", { href: wordAddress(point.word), class: isCentre ? "centre" : "" },
      svg("circle", { cx: spot.x, cy: spot.y, r: isCentre ? 4 : 2.5 }),
      svg("text", { x: spot.x, y: line, "text-anchor": "middle" }, point.word));
  });
  return svg("svg", { class: "plane", viewBox: "0 0 500 330", role: "group", "aria-label": "Words on a plane" }, ...marks);
}

function trajectory({ stops, landmarks }) {
  if (stops.length < 2) return note("There is no history of this word yet. It builds up as the model learns.");
  const plane = map(landmarks, false);
  const spots = stops.map(onPlane);
  plane.append(svg("g", { class: "centre" },
    svg("polyline", { points: spots.map(({ x, y }) => `${x},${y}`).join(" ") }),
    ...spots.map(({ x, y }, i) => svg("circle", { cx: x, cy: y, r: i === spots.length - 1 ? 5 : 3 })),
    ...[["then", spots[0], -8], ["now", spots.at(-1), 17]].map(([label, { x, y }, shift]) =>
      svg("text", { x, y: y + shift, "text-anchor": "middle" }, label))));
  const rows = stops.map((stop) =>
    html("tr", {}, cell(`${amount(stop.posts)} posts`), html("td", { class: "quiet" }, stop.neighbours.join(", "))));
  return html("div", { class: "grid" }, plane, html("table", {}, html("tbody", {}, ...rows)));
}

const showBranch = latestOnly(async (isLatest, path, home, takesFocus) => {
  const tree = await ask(`v1/tree?path=${path}`).catch((error) => error);
  if (!isLatest()) return;
  if (!tree.branch) return byId("tree").replaceChildren(note(tree.message, "error"));
  const go = (to, label, attributes = {}) => html("button", { type: "button", click: () => showBranch(to, home, true), ...attributes }, label);
  const crumbs = [...path].map((bit, i) => go(path.slice(0, i + 1), bit, { "aria-label": `Branch ${path.slice(0, i + 1)}` }));
  const branches = (tree.children.length ? tree.children : [tree.branch]).map((branch) =>
    html("div", { class: "branch" },
      tree.children.length ? go(branch.path, `Open ${branch.path}`) : `Cluster ${branch.path}`,
      html("span", { class: "quiet" }, ` ${amount(branch.words)} words${home.startsWith(branch.path) ? ", with this one" : ""}`),
      html("p", {}, ...branch.commonest.map(wordLink))));
  const trail = html("nav", { class: "crumbs", "aria-label": "Path from the root" }, go("", "root"), ...crumbs);
  byId("tree").replaceChildren(trail, ...branches);
  if (takesFocus) trail.lastChild.focus();
});
