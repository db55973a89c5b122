// How a word's meaning has moved over the model's history.

import { withQuery } from "./api.js";
import { byId, cell, counted, html, moment, note, quiet, quietCell, sentence, show, table } from "./page.js";
import { plane } from "./plane.js";
import { Question } from "./question.js";

const history = new Question();

export function showDrift(word) {
  const found = history.get(withQuery("v1/drift", { word }));
  const hasPath = found.answer?.stops.length > 1;
  show(byId("drift-verdict"), found, verdict);
  byId("drift").hidden = !hasPath;
  if (!hasPath) return;
  show(byId("drift-stops"), found, ({ stops }) => table(["When", "Nearest words"], stops.map(stopRow)));
  show(byId("drift-plane"), found, ({ stops, landmarks }) => plane(byId("drift-plane").clientWidth, landmarks, stops));
}

function verdict({ shift, why_no_shift }) {
  if (!shift) return note(sentence(why_no_shift));
  return html("p", {},
    html("strong", {}, shift.significant ? "Its use has changed." : "Its use has not clearly changed."),
    ` Score ${shift.score.toFixed(1)}, cosine distance ${shift.distance.toFixed(3)}. `,
    quiet("The score counts the standard deviations by which it has moved more than words of like frequency."));
}

function stopRow({ posts, time, neighbours }) {
  const when = posts ? [moment(time), html("br"), quiet(`after ${counted(posts, "post")}`)] : ["The starter"];
  return html("tr", { "data-key": posts }, cell(...when), quietCell(neighbours.join(", ")));
}
