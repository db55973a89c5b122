// "Topics": what the latest posts are about, and how each topic's share has moved.

import { bars, start } from "./bars.js";
import { byId, cell, counted, html, listedLink, note, numberCell, sentence, separated, show, table } from "./page.js";
import { Question } from "./question.js";
import { redraw } from "./redraw.js";

const listed = new Question();
const fine = (share) => `${(100 * share).toFixed(1)}%`;

export function showTopics() {
  const found = listed.get("v1/topics");
  // Most models keep no posts, which is no fault.
  if (found.error?.status === 404) return redraw(byId("topics"), note(sentence(found.error.message)));
  show(byId("topics"), found, (list) => {
    if (!list.topics.length) return note("There are too few posts for topics so far.");
    const posts = counted(list.posts.reduce((sum, count) => sum + count), "post");
    return [
      html("p", { class: "caption" }, `${posts}, from ${start(list, 0)} on. Each row of bars has its own scale.`),
      table(["Topic", "Share", "Over time", "Words"], list.topics.map((topic) => topicRow(topic, list)), { class: "folds" }),
    ];
  });
}

const topicRow = ({ number, share, shares, words }, list) => html("tr", { "data-key": number },
  numberCell(`${number}`), numberCell(fine(share)), cell(bars(shares, list, fine)),
  cell(...separated(words.map(({ word }) => listedLink(word)), ", ")));
