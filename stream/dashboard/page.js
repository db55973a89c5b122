// Building the page. Strings only ever become text nodes or attribute values, never markup.

import { wordAddress } from "./address.js";
import { redraw } from "./redraw.js";

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const wordLink = (word) => html("a", { href: wordAddress(word) }, word);
// For a link inside an element of the class "list", where arrow keys take the place of Tab.
export const listedLink = (word) => fill(wordLink(word), { tabindex: -1 }, []);
export const quiet = (...children) => html("span", { class: "quiet" }, ...children);
export const note = (...children) => html("p", { class: "quiet" }, ...children);
export const cell = (...children) => html("td", {}, ...children);
export const quietCell = (...children) => html("td", { class: "quiet" }, ...children);
export const numberCell = (...children) => html("td", { class: "number" }, ...children);
export const confidence = (share) => numberCell(html("meter", { value: share, "aria-hidden": true }), percent(share));
export const separated = (nodes, separator) => nodes.flatMap((node, i) => (i ? [separator, node] : [node]));

export function table(headings, rows, attributes = {}) {
  const header = html("tr", {}, ...headings.map((heading) => html("th", {}, heading)));
  return html("table", attributes, html("thead", {}, header), html("tbody", {}, ...rows));
}

// Links to the pages on either side of this one, in a list that is too long to show whole.
export function pager(skip, size, total, addressOf) {
  if (!skip && total <= size) return [];
  const link = (label, to) => html("a", { href: addressOf(Math.max(0, to)), class: "button", "data-key": label }, label);
  return [html("p", { class: "row" }, ...[
    skip > 0 && link("Previous", Math.min(skip, total) - size),
    skip < total && quiet(`${exact(skip + 1)} to ${exact(Math.min(total, skip + size))} of ${exact(total)}`),
    skip + size < total && link("Next", skip + size),
  ].filter(Boolean))];
}

// `handle` gets the form's values by name. What was typed stays if it gives false.
export function onSubmit(id, handle) {
  byId(id).addEventListener("submit", async (event) => {
    event.preventDefault();
    const values = [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]);
    if ((await handle(Object.fromEntries(values))) !== false) event.target.reset();
  });
}

export const sentence = (message) => `${message[0].toUpperCase()}${message.slice(1)}.`;
export const explained = (error) => `${sentence(error.message)}${error.mayPass ? " This page will keep trying." : ""}`;

// Draws a question's answer, or why there is none. Until either comes, what was drawn before stays.
export function show(target, { answer, error }, draw) {
  if (answer) redraw(target, ...[draw(answer)].flat());
  else if (error) redraw(target, html("p", { class: "error" }, explained(error)));
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
export const amount = (number) => compact.format(number);
export const exact = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${exact(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;

const dates = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
export const moment = (seconds) => dates.format(1000 * seconds);

export function duration(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]].find(([size]) => seconds >= size) ?? [0.001, "ms"];
  return `${Number((seconds / size).toPrecision(2))} ${unit}`;
}

export function meaning({ standard, served, evidence: variant }) {
  if (!standard) return quietCell(served ? "a word of its own" : "unknown so far");
  const status = html("span", { class: served ? "pill good" : "pill" }, served ? "served" : "suggested");
  return cell(html(served ? "mark" : "span", {}, standard), " ", quiet(percent(variant.confidence)), " ", status);
}

export function evidence(variant) {
  const facts = [counted(variant.edit_distance, "edit")];
  if (variant.skipgram > -1) facts.unshift(`skip-gram ${variant.skipgram.toFixed(2)}`, `SVD ${variant.svd.toFixed(2)}`);
  if (variant.same_cluster) facts.push("same cluster");
  if (variant.labelled) facts.push("labelled");
  if (variant.needs_context) facts.push("may mean other things");
  return facts.join(" · ");
}
