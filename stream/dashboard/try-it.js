// "Try it": marks each edit as the post is typed.

import { byId, cell, confidence, html, listedLink, percent, quiet, quietCell, show } from "./page.js";
import { Question } from "./question.js";
import { redraw } from "./redraw.js";

const MAX_ROWS = 50;
const result = new Question();

byId("post").value = sessionStorage.getItem("post") ?? byId("post").value;
byId("post").addEventListener("input", () => {
  showTyped();
  sessionStorage.setItem("post", byId("post").value);
});

export function showTyped() {
  const text = byId("post").value.toWellFormed();
  const found = result.get("v1/normalize", { text, alternatives: 2 });
  if (!found.answer && !found.error) return;
  const edits = found.answer?.edits ?? [];
  show(byId("normalized"), found, () => (text.trim() ? marked(text, edits) : quiet("The standard spelling appears here.")));
  byId("edits").hidden = !edits.length;
  redraw(byId("edits").querySelector("tbody"), ...edits.slice(0, MAX_ROWS).map(editRow));
}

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
  return html("tr", { "data-key": edit.original },
    cell(listedLink(edit.original)), cell(edit.replacement), confidence(edit.confidence), others ? quietCell(others) : cell());
}
