// "New slang": the words and mappings that the stream has most lately brought.

import { byId, cell, evidence, exact, html, listedLink, meaning, note, numberCell, quietCell, show, table } from "./page.js";
import { Question } from "./question.js";

const newest = new Question();

export function showSlang(hasLearner) {
  const nothing = hasLearner
    ? "Listening. New words appear here once the stream has used them about twenty times."
    : "No learner is running. Start one with tmrw learn, and new words will appear here.";
  show(byId("slang"), newest.get("v1/new?limit=60"), (found) =>
    found.length ? table(["Word", "Means", "Uses", "Evidence"], found.map(slangRow), { class: "folds" }) : note(nothing));
}

function slangRow(discovery) {
  const { word, standard, count, evidence: variant } = discovery;
  return html("tr", { "data-key": `${word} ${standard}` },
    cell(listedLink(word)), meaning(discovery), numberCell(exact(count)), quietCell(variant ? evidence(variant) : ""));
}
