// "Try it": marks each edit as the post is typed.

import { ask, latestOnly } from "./api.js";
import { byId, cell, confidence, html, percent, wordLink } from "./page.js";

export const normalizeTyped = latestOnly(async (isLatest) => {
  const text = byId("post").value.toWellFormed();
  let pieces, edits = [];
  try {
    ({ edits } = await ask("v1/normalize", { text, alternatives: 2 }));
    pieces = text.trim() ? marked(text, edits) : [html("span", { class: "quiet" }, "The standard spelling appears here.")];
  } catch (error) {
    pieces = [html("span", { class: "error" }, error.message)];
  }
  if (!isLatest()) return;
  byId("normalized").replaceChildren(...pieces);
  byId("edits").hidden = !edits.length;
  byId("edits").tBodies[0].replaceChildren(...edits.slice(0, 50).map(editRow));
});

function marked(text, edits) {
  const points = [...text]; // Offsets count code points, and JavaScript's strings do not.
  const pieces = [];
  let done = 0;
  for (const edit of edits) {
    pieces.push(points.slice(done, edit.start).join(""), html("mark", { title: edit.original }, edit.replacement));
    done = edit.end;
  }
  return [...pieces, points.slice(done).join("")];
}

function editRow(edit) {
  const likely = (edit.alternatives ?? []).filter((other) => other.confidence >= 0.005);
  const others = likely.map((other) => `${other.replacement} ${percent(other.confidence)}`).join(", ");
  return html("tr", {}, cell(wordLink(edit.original)), cell(edit.replacement), confidence(edit.confidence),
    html("td", { class: "quiet" }, others || "–"));
}
