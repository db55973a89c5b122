// Wires the page together: its address, its theme, and a reading of the server each second.

import { ask } from "./api.js";
import { showLive } from "./live.js";
import { byId, wordAddress } from "./page.js";
import { showSlang } from "./slang.js";
import { normalizeTyped } from "./try-it.js";
import { showWord } from "./word.js";

let served;

function showPage() {
  const word = location.hash.startsWith("#word/") && new URLSearchParams(`w=${location.hash.slice(6)}`).get("w");
  const isLocked = !byId("login").hidden;
  byId("overview").hidden = isLocked || Boolean(word);
  byId("word").hidden = isLocked || !word;
  document.title = word ? `${word} · tmrw` : "tmrw";
  if (word && !isLocked) showWord(word);
}

function showState(label, kind, problem) {
  byId("state").className = `pill ${kind}`;
  if (byId("state").textContent !== label) byId("state").textContent = label;
  byId("problem").hidden = !problem;
  if (problem && byId("problem").textContent !== problem) byId("problem").textContent = problem;
}

async function read() {
  let isLocked = false;
  try {
    const live = await ask("v1/status");
    const label = live.serving === null ? "Waiting for a model" : live.model?.learners ? "Learning" : "Serving";
    showState(label, live.serving === null ? "" : "good", live.problem);
    byId("synthetic").hidden = !live.is_synthetic;
    showLive(live);
    showSlang(live);
    if (live.serving !== served) normalizeTyped();
    served = live.serving;
  } catch (error) {
    isLocked = error.status === 401;
    served = undefined;
    const wrongToken = sessionStorage.getItem("token") && "That token is wrong.";
    showState(isLocked ? "Locked" : "Offline", "bad", isLocked ? wrongToken : error.message);
  }
  if (byId("login").hidden === isLocked) {
    byId("login").hidden = !isLocked;
    showPage();
  }
  setTimeout(read, 1000);
}

function onSubmit(id, handle) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    handle(event.target.elements[0].value.trim());
    event.target.reset();
  });
}

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";
byId("theme").addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
});
onSubmit("search", (word) => (location.hash = wordAddress(word.toWellFormed())));
onSubmit("login", (token) => sessionStorage.setItem("token", token));
byId("post").addEventListener("input", () => normalizeTyped());
addEventListener("hashchange", showPage);
showPage();
read();
