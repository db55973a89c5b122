// "New slang": the words and mappings that the stream has most lately brought.

import { amount, byId, cell, evidence, html, listedLink, note, numberCell, percent, quiet, quietCell, table } from "./page.js";
import { redraw } from "./redraw.js";

export function showSlang({ discoveries, model }) {
  const nothing = model?.learners
    ? "Listening. New words appear here once the stream has used them about twenty times."
    : "No learner is running. Start one with tmrw learn, and new words will appear here.";
  redraw(byId("slang"), discoveries.length ? table(["Word", "Means", "Uses", "Evidence"], discoveries.map(slangRow), { class: "folds" }) : note(nothing));
}

function slangRow({ word, count, evidence: variant }) {
  const meaning = variant ? cell(html("mark", {}, variant.standard), " ", quiet(percent(variant.confidence))) : quietCell("unknown so far");
  return html("tr", { "data-key": `${word} ${variant?.standard ?? ""}` }, cell(listedLink(word)), meaning, numberCell(amount(count)), quietCell(variant ? evidence(variant) : ""));
}
