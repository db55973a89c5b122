// "New slang": words that were new to the model while the server ran.

import { amount, byId, cell, evidence, html, percent, wordLink } from "./page.js";

let shown;

export function showSlang({ discoveries, model }) {
  byId("slang").hidden = !discoveries.length;
  byId("no-slang").hidden = discoveries.length > 0;
  byId("no-slang").textContent = model?.learners
    ? "Listening. New words appear here once the stream has used them about twenty times."
    : "No learner is running. Start one with tmrw learn, and new words will appear here.";
  const listed = JSON.stringify(discoveries);
  if (listed === shown) return; // Redrawing would take the keyboard's focus away.
  shown = listed;
  byId("slang").tBodies[0].replaceChildren(...discoveries.map(slangRow));
}

function slangRow({ word, count, evidence: variant }) {
  const meaning = variant
    ? cell(html("mark", {}, variant.standard), " ", html("span", { class: "quiet" }, percent(variant.confidence)))
    : html("td", { class: "quiet" }, "unknown so far");
  return html("tr", {}, cell(wordLink(word)), meaning, cell(amount(count)), variant ? evidence(variant) : cell());
}
