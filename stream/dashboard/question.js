// Answers that keep themselves up to date. Each part of the page draws whatever its question holds at the moment.

import { ask } from "./api.js";

export const answers = new EventTarget(); // It tells of a "change" whenever an answer arrives.
let edition;
let readings = 0;
let changes = 0;

// Call this at each reading of the server. All answers are asked for again when `served` differs from the last.
export function noteReading(served) {
  edition = served;
  readings++;
}

// For a change that this page has made itself, which need not wait for the next reading.
export function renewAnswers() {
  changes++;
  answers.dispatchEvent(new Event("change"));
}

export class Question {
  #held = {};

  // `options` are those of `ask`.
  constructor(options = {}) {
    this.options = options;
  }

  // Gives `{ answer }` or `{ error }`, or neither at first. An answer stays while a newer one is on its way.
  get(path, body) {
    const request = JSON.stringify([path, body]);
    if (request !== this.#held.request) this.#held = { request };
    const held = this.#held;
    const isDue = held.changes !== changes || held.edition !== edition || (held.error?.mayPass && held.reading < readings);
    if (isDue && !held.isWaiting) this.#renew(held, path, body);
    return held;
  }

  async #renew(held, path, body) {
    Object.assign(held, { edition, changes, isWaiting: true });
    try {
      Object.assign(held, { answer: await ask(path, { ...this.options, body }), error: undefined });
    } catch (error) {
      Object.assign(held, { answer: error.mayPass ? held.answer : undefined, error });
    }
    Object.assign(held, { reading: readings, isWaiting: false });
    answers.dispatchEvent(new Event("change"));
  }
}
