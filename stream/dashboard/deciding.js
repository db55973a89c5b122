// Making decisions and taking them back, and the log of them.

import { ask } from "./api.js";
import { byId, cell, html, moment, note, onSubmit, quietCell, sentence, show, table } from "./page.js";
import { Question, renewAnswers } from "./question.js";
import { redraw } from "./redraw.js";

const LOGGED = 50;
const log = new Question();
let made = []; // The ids of this page's own decisions, the latest last.
let refused; // A request that waits for the write token.

const DONE = { pin: "Pinned", reject: "Rejected", protect: "Protected", watch: "Watching", forget: "Forgot" };
const subject = ({ word, form }) => `${word || "a word that is not kept"}${form ? ` → ${form}` : ""}`;

function tell(message, kind = "") {
  redraw(byId("outcome"), html("span", { class: kind }, message), ...(made.length ? [html("button", { "data-undo": made.at(-1) }, "Undo")] : []));
}

// Says whether it went through. A failed write is never sent again unasked, since it may have been stored.
async function write(path, request) {
  const token = sessionStorage.getItem("writeToken") ?? undefined;
  try {
    const { decisions } = await ask(path, { ...request, token });
    const [first] = decisions;
    made = [...made.filter((id) => id !== first.id), ...(first.undone ? [] : [first.id])];
    tell(first.undone ? `Took back: ${first.action} ${subject(first)}.` : `${DONE[first.action]} ${subject(first)}.`);
    return true;
  } catch (error) {
    if (error.status === 404) made = made.filter((id) => !path.endsWith(`/${id}`));
    tell(error.status === 401 && token ? "That write token is wrong." : sentence(error.message), "error");
    if (error.status === 401) askForToken([path, request]);
    return false;
  } finally {
    renewAnswers();
  }
}

function askForToken(request) {
  refused = request;
  byId("write-login").hidden = false;
  byId("write-login").elements[0].focus();
}

export const decide = (action, word, form) => write("v1/decisions", { body: { action, word, form } });
export const undo = (id = made.at(-1)) => (id ? write(`v1/decisions/${id}`, { method: "DELETE" }) : tell("This page has made no decision to undo."));

export function showLog() {
  show(byId("log"), log.get(`v1/decisions?limit=${LOGGED}`), ({ decisions }) =>
    decisions.length ? table(["Decision", "About", "", "When"], decisions.toReversed().map(logRow), { class: "folds" }) : note("None yet."));
}

function logRow(decision) {
  const button = html("button", { "data-undo": decision.id, tabindex: -1, "aria-label": `Undo ${decision.action} ${decision.word}` }, "Undo");
  return html("tr", { "data-key": decision.id },
    cell(decision.action), cell(subject(decision)), decision.undone ? quietCell("undone") : cell(button), quietCell(moment(decision.time)));
}

byId("review-page").addEventListener("click", async ({ target }) => {
  for (const id of target.dataset.undo?.split(" ") ?? []) await undo(Number(id));
});
onSubmit("write-login", ({ token }) => {
  sessionStorage.setItem("writeToken", token);
  byId("write-login").hidden = true;
  byId("queue").focus();
  write(...refused);
});
onSubmit("decide", ({ action, word, form }) => decide(action, word, form || undefined));
