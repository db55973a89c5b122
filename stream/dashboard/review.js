// The review page: new mappings, to accept, reject or edit, by pointer or by key.

import { reviewAddress } from "./address.js";
import { withQuery } from "./api.js";
import { decide, showLog, undo } from "./deciding.js";
import { byId, cell, evidence, exact, html, listedLink, meaning, note, numberCell, pager, quietCell, show, table } from "./page.js";
import { Question, renewAnswers } from "./question.js";
import { showWatchList } from "./watch-list.js";

const PAGE_ROWS = 25;
const KEYS = { a: "accept", r: "reject", e: "edit" };
const queue = new Question();
const rows = () => [...byId("queue").querySelectorAll("tbody tr")];
const keyOf = ({ discovery }) => `${discovery.word}\t${discovery.standard}`;
let editing; // The key of the row whose meaning is being typed.
let shown = []; // The mappings as they were last drawn.

export function showReview(address) {
  const { since = "", only_suggested = false } = address;
  const skip = Math.max(0, parseInt(address.skip) || 0);
  if (byId("since").value !== since) byId("since").value = since;
  byId("only-suggested").checked = Boolean(only_suggested);
  const found = queue.get(withQuery("v1/review", { since, only_suggested, skip, limit: PAGE_ROWS }));
  const focused = rows().findIndex((row) => row.contains(document.activeElement));
  show(byId("queue"), found, ({ mappings }) => {
    shown = inSteadyOrder(mappings);
    if (!shown.length) return note("Nothing waits for review. New spellings and acronyms appear here as the stream brings them.");
    return table(["Written", "Means", "Uses", "Evidence", ""], shown.map(row));
  });
  show(byId("queue-pages"), found, ({ total }) => pager(skip, PAGE_ROWS, total, (skip) => reviewAddress({ skip })));
  // A row that is decided goes, and the next takes its place under the keys.
  if (focused >= 0 && document.activeElement === byId("queue")) (rows()[focused] ?? rows().at(-1))?.focus();
  showWatchList(address);
  showLog();
}

// Rows that changed places under the pointer could take a click that was meant for another.
function inSteadyOrder(mappings) {
  if (!byId("queue").matches(":hover")) return mappings;
  const places = new Map(shown.map((mapping, place) => [keyOf(mapping), place]));
  const place = (mapping) => places.get(keyOf(mapping)) ?? places.size;
  return mappings.toSorted((a, b) => place(a) - place(b));
}

function row(mapping) {
  const { discovery, before, after } = mapping;
  const { word, standard } = discovery;
  const button = (name, label) => html("button", { "data-action": name, tabindex: -1 }, label);
  const editor = () => html("form", {}, html("input", { value: standard, required: "", "aria-label": `What ${word} means`, autocapitalize: "off" }));
  return html("tr", { "data-key": keyOf(mapping), tabindex: -1 },
    cell(listedLink(word)),
    keyOf(mapping) === editing ? cell(editor()) : meaning(discovery),
    numberCell(exact(discovery.count)),
    quietCell(evidence(discovery.evidence), html("br"), `${before.join(", ")} `, html("strong", {}, word), ` ${after.join(", ")}`),
    html("td", { class: "actions" }, button("accept", "Accept"), button("edit", "Edit"), button("reject", "Reject")));
}

function act(name, row) {
  const [word, standard] = row.dataset.key.split("\t");
  if (name !== "edit") return decide(name === "accept" ? "pin" : "reject", word, standard);
  edit(row, row.dataset.key);
  row.querySelector("input").select();
}

function edit(row, key) {
  editing = key;
  row.focus();
  renewAnswers();
}

byId("queue").addEventListener("click", ({ target }) => target.dataset.action && act(target.dataset.action, target.closest("tr")));
byId("queue").addEventListener("submit", async (event) => {
  event.preventDefault();
  const row = event.target.closest("tr");
  if (await decide("pin", row.dataset.key.split("\t")[0], event.target.elements[0].value)) editing = undefined;
});
byId("review-page").addEventListener("keydown", (event) => {
  const row = event.target.closest("#queue tbody tr");
  if (event.key === "Escape" && row) return edit(row, undefined);
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const key = event.key.toLowerCase();
  if (key === "u") undo();
  else if (row && key in KEYS) act(KEYS[key], row);
  else return;
  event.preventDefault();
});
byId("since").addEventListener("change", ({ target }) => (location.hash = reviewAddress({ since: target.value, skip: 0 })));
byId("only-suggested").addEventListener("change", ({ target }) => (location.hash = reviewAddress({ only_suggested: target.checked, skip: 0 })));
