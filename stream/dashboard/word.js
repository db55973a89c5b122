// A word's page: its spellings, its neighbours, its map, its drift and its place in the Brown tree.

import { withQuery } from "./api.js";
import { showDrift } from "./drift.js";
import {
  byId, cell, confidence, counted, evidence, exact, html, listedLink, note, numberCell, percent, quiet, quietCell,
  separated, show, table, wordLink,
} from "./page.js";
import { plane } from "./plane.js";
import { Question } from "./question.js";
import { showTree } from "./tree.js";

const MEASURES = { skipgram: "Skip-gram", svd: "SVD", lsa: "LSA", lda: "LDA", ppmi: "PPMI", brown: "Brown" };
const [entry, map] = [new Question(), new Question()];
const columns = Object.entries(MEASURES).map(([by, name]) => {
  const target = html("div", { "data-answer": "" });
  byId("neighbours").append(html("div", {}, html("h3", {}, name), target));
  return { by, target, question: new Question() };
});
let isArriving;

export function enterWord({ word }) {
  for (const target of byId("word-page").querySelectorAll("[data-answer]")) target.replaceChildren(note("Loading…"));
  byId("word-title").textContent = word;
  byId("word-title").focus();
  isArriving = true;
}

export function showWord(address) {
  const { word } = address;
  const found = entry.get(withQuery("v1/entry", { word }));
  const { cluster, spellings, measures } = found.answer ?? {};
  show(byId("word-summary"), found, summary);
  for (const card of byId("word-page").querySelectorAll("section")) card.hidden = !cluster;
  byId("variants").closest("section").hidden = !cluster && !spellings?.length;
  show(byId("variants"), found, spellingTable);
  if (!cluster) return;
  show(byId("map"), map.get(withQuery("v1/map", { word })), (points) => plane(byId("map").clientWidth, points));
  for (const { by, target, question } of columns) {
    if (measures.includes(by)) show(target, question.get(withQuery("v1/neighbours", { word, by })), neighbourList);
    else show(target, found, () => note("Learn with --lsa to have these."));
  }
  showTree(address, cluster);
  showDrift(word);
  if (isArriving && address.branch !== undefined && byId("tree").querySelector("nav")) {
    byId("tree").focus();
    isArriving = false;
  }
  isArriving &&= address.branch !== undefined;
}

function summary({ word, count, cluster, reading, variant_of, suggested, spellings }) {
  const parts = word.split(/\s+/).filter(Boolean);
  const facts = variant_of.map((v) => html("span", {}, "means ", wordLink(v.standard), ` (${percent(v.confidence)})`));
  for (const v of suggested) {
    facts.push(html("span", {}, "may mean ", wordLink(v.standard), ` (${percent(v.confidence)}), which waits for `, html("a", { href: "#review" }, "review")));
  }
  const isChanged = reading.toLowerCase() !== byId("word-title").textContent.toLowerCase();
  if (isChanged && !variant_of.some((v) => v.standard === reading.toLowerCase())) facts.push(html("span", {}, "read as ", wordLink(reading)));
  if (cluster) facts.unshift(counted(count, "use"), `cluster ${cluster}`);
  else if (!facts.length && !spellings.length) facts.push("The model has not seen this word often enough to know it.");
  else if (parts.length > 1) facts.unshift(html("span", {}, "A phrase of ", ...separated(parts.map(wordLink), ", ")));
  else facts.unshift("Too rare to have neighbours of its own");
  return note(...separated(facts, " · "));
}

function spellingTable({ spellings }) {
  if (!spellings.length) return note("No other spellings of this word are known.");
  const isMixed = spellings.some((v) => v.standard !== spellings[0].standard);
  const rows = spellings.map((v) => html("tr", { "data-key": `${v.variant} ${v.standard}` },
    cell(listedLink(v.variant), ...(isMixed ? [quiet(` for ${v.standard}`)] : [])),
    numberCell(v.count ? exact(v.count) : "rare"), confidence(v.confidence), quietCell(evidence(v))));
  return table(["Spelling", "Uses", "Confidence", "Evidence"], rows, { class: "folds" });
}

function neighbourList(neighbours) {
  const items = neighbours.filter(({ similarity }) => similarity > 0).map(({ word, similarity }) =>
    html("li", { "data-key": word }, quiet(similarity.toFixed(2)), listedLink(word)));
  return items.length ? html("ol", {}, ...items) : note("None: the posts that this model reads hardly use the word.");
}
