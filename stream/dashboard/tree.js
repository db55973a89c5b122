// The Brown tree, a branch at a time. A cluster, which has no branches, is read a page at a time.

import { wordAddress } from "./address.js";
import { withQuery } from "./api.js";
import { byId, counted, html, listedLink, note, pager, quiet, show } from "./page.js";
import { Question } from "./question.js";

const PAGE_WORDS = 100;
const SAMPLE_WORDS = 14;
const [asked, fallback] = [new Question(), new Question()];

export function showTree({ word, branch, skip }, home) {
  const nearHome = home.slice(0, -1);
  const first = Math.max(0, parseInt(skip) || 0);
  const subtree = (question, path, skip) => question.get(withQuery("v1/tree", { path, skip, limit: PAGE_WORDS }));
  const found = subtree(asked, branch ?? nearHome, first);
  const draw = (skipped) => (tree) => branches(tree, skipped, home, (choices) => wordAddress(word, choices));
  if (!found.error || found.error.mayPass) return show(byId("tree"), found, draw(first));
  show(byId("tree"), subtree(fallback, nearHome, 0), (tree) =>
    [note("The tree no longer has the branch that was open. This is the word's own."), ...draw(0)(tree)]);
}

function branches({ branch, children }, skipped, home, addressOf) {
  const link = (label, choices, attributes = {}) => html("a", { href: addressOf(choices), class: "button", ...attributes }, label);
  const size = ({ words, path }) => quiet(` ${counted(words, "word")}${home.startsWith(path) ? ", with this one" : ""}`);
  const crumbs = ["root", ...branch.path].map((label, depth) => {
    const path = branch.path.slice(0, depth);
    return link(label, { branch: path }, { tabindex: -1, "aria-label": path ? `Branch ${path}` : label });
  });
  const trail = html("nav", { class: "crumbs list", tabindex: 0, "aria-label": "Path from the root" }, ...crumbs);
  if (children.length) {
    return [trail, ...children.map((child) => html("div", { class: "branch" },
      link(`Open ${child.path}`, { branch: child.path }), size(child), wordList(child.commonest.slice(0, SAMPLE_WORDS))))];
  }
  const pages = pager(skipped, PAGE_WORDS, branch.words, (skip) => addressOf({ branch: branch.path, skip }));
  return [trail, html("div", { class: "branch" }, `Cluster ${branch.path}`, size(branch), wordList(branch.commonest), ...pages)];
}

const wordList = (words) => html("p", { class: "list row", tabindex: 0, role: "group", "aria-label": "Words" }, ...words.map(listedLink));
