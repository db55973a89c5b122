// The watch list: each name with its spellings over the model's window.

import { reviewAddress } from "./address.js";
import { withQuery } from "./api.js";
import { bars, start } from "./bars.js";
import { decide } from "./deciding.js";
import { byId, cell, exact, html, note, numberCell, onSubmit, pager, quiet, show, table } from "./page.js";
import { Question } from "./question.js";

const PAGE_NAMES = 10;
const watched = new Question({ seconds: 120 }); // The server reads its whole window for this.

export function showWatchList({ name = "", skip_names }) {
  const skip = Math.max(0, parseInt(skip_names) || 0);
  const found = watched.get(withQuery("v1/watched", { name, skip, limit: PAGE_NAMES }));
  byId("find-name").hidden = !name && !(found.answer?.total > PAGE_NAMES);
  show(byId("watched"), found, ({ total, timeline, decisions }) => {
    if (!total) return note(name ? `No watched name holds “${name}”.` : "Watch a name to protect it, and to mend its misspellings from their first use.");
    const idsOf = ({ name }) => decisions.filter(({ word }) => word.toLowerCase() === name.toLowerCase()).map(({ id }) => id);
    return [
      ...timeline.names.map((one) => watchedName(one, idsOf(one), timeline)),
      html("p", { class: "caption" }, caption(timeline)),
      ...pager(skip, PAGE_NAMES, total, (skip_names) => reviewAddress({ skip_names })),
    ];
  });
}

const caption = (timeline) => (timeline.starts.length
  ? `Each bar is a tenth of the window, from ${start(timeline, 0)} on. Each row has its own scale.` : "The window holds no posts yet.");

function watchedName({ name, count, counts, spellings }, ids, timeline) {
  const row = (label, uses, series) =>
    html("tr", { "data-key": label[0] }, cell(...label), numberCell(exact(uses)), cell(bars(series, timeline)));
  const rows = spellings.filter((one) => one.count).map((one) => row([one.spelling], one.count, one.counts));
  return html("div", { class: "branch", "data-key": name },
    html("h3", {}, name, html("button", { "data-undo": ids.join(" "), "aria-label": `Stop watching ${name}` }, "Stop watching")),
    html("div", { class: "scrolls" }, table(["Spelling", "Uses", "Over time"], [row([name, quiet(" (right)")], count, counts), ...rows])));
}

onSubmit("watch", ({ name }) => decide("watch", name));
onSubmit("find-name", ({ name }) => (location.hash = reviewAddress({ name, skip_names: 0 })));
