// Wires the page together: its address, its theme, and a reading of the server each second.

import { currentAddress, wordAddress } from "./address.js";
import { ask } from "./api.js";
import { moveInList } from "./lists.js";
import { addReading } from "./live.js";
import { byId, explained, onSubmit } from "./page.js";
import { answers, noteReading } from "./question.js";
import { redraw } from "./redraw.js";
import { showReview } from "./review.js";
import { showSlang } from "./slang.js";
import { showTopics } from "./topics.js";
import { showTyped } from "./try-it.js";
import { enterWord, showWord } from "./word.js";

const PATIENCE_SECONDS = 3; // A well server tells its status in a millisecond.

let live; // The last status that the server gave.
let entered;

const PAGES = {
  overview: {
    show() {
      showTyped();
      showSlang(live?.model?.learners > 0);
      showTopics();
    },
  },
  review: { show: showReview, enter: () => byId("review-title").focus() },
  word: { show: showWord, enter: enterWord },
};

function showPage() {
  const address = currentAddress();
  const name = address.page === "review" || (address.page === "word" && address.word) ? address.page : "overview";
  const isLocked = !byId("login").hidden;
  for (const id of Object.keys(PAGES)) byId(`${id}-page`).hidden = isLocked || id !== name;
  document.title = { overview: "tmrw", review: "Review · tmrw", word: `${address.word} · tmrw` }[name];
  if (isLocked) return;
  const place = `${name} ${address.word}`;
  if (place !== entered) PAGES[name].enter?.(address);
  entered = place;
  PAGES[name].show(address);
}

function showState(label, kind, problem) {
  byId("state").className = `pill ${kind}`;
  redraw(byId("state"), label);
  byId("problem").hidden = !problem;
  redraw(byId("problem"), problem || "");
}

async function read() {
  const { answer, error } = await ask("v1/status", { seconds: PATIENCE_SECONDS }).then((answer) => ({ answer }), (error) => ({ error }));
  setTimeout(read, 1000);
  if (answer) {
    live = answer;
    const label = live.serving === null ? "Waiting for a model" : live.model?.learners ? "Learning" : "Serving";
    showState(label, live.serving === null ? "" : "good", live.problem);
    byId("synthetic").hidden = !live.is_synthetic;
  } else if (error.status === 401) showState("Locked", "bad", sessionStorage.getItem("token") && "That token is wrong.");
  else showState("Offline", "bad", explained(error));
  // An outage says nothing of the token, so it leaves the form as it is.
  if (answer || error.status === 401) byId("login").hidden = Boolean(answer);
  addReading(answer);
  noteReading(answer && `${answer.serving} ${answer.decisions}`);
  showPage();
}

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";
byId("theme").addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
});
onSubmit("search", ({ word }) => (location.hash = wordAddress(word)));
onSubmit("login", ({ token }) => sessionStorage.setItem("token", token));
document.addEventListener("keydown", moveInList);
answers.addEventListener("change", showPage);
addEventListener("hashchange", showPage);
addEventListener("resize", showPage);
showPage();
read();
