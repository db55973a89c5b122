// Building the page. Strings only ever become text nodes or attribute values, never markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const wordAddress = (word) => `#word/${encodeURIComponent(word)}`;
export const wordLink = (word) => html("a", { href: wordAddress(word) }, word);
export const cell = (...children) => html("td", {}, ...children);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const confidence = (share) => cell(html("meter", { value: share, "aria-hidden": true }), percent(share));

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
export const amount = (number) => compact.format(number);

export function duration(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]].find(([size]) => seconds >= size) ?? [0.001, "ms"];
  return `${Number((seconds / size).toPrecision(2))} ${unit}`;
}

export function evidence(variant) {
  const facts = [`${variant.edit_distance} ${variant.edit_distance === 1 ? "edit" : "edits"}`];
  if (variant.skipgram > -1) facts.unshift(`skip-gram ${variant.skipgram.toFixed(2)}`, `SVD ${variant.svd.toFixed(2)}`);
  if (variant.same_cluster) facts.push("same cluster");
  if (variant.labelled) facts.push("labelled");
  return html("td", { class: "quiet" }, facts.join(" · "));
}
