// What the page shows is all in its address, so Back, a reload and a copied link bring it again.

export function wordAddress(word, choices = {}) {
  const query = new URLSearchParams(choices).toString();
  return `#word/${encodeURIComponent(word.toWellFormed())}${query && `?${query}`}`;
}

// The review page as it is now, with these choices changed.
export function reviewAddress(changes) {
  const { page, word, ...choices } = { ...currentAddress(), ...changes };
  const query = new URLSearchParams(Object.entries(choices).filter(([, value]) => value)).toString();
  return `#review${query && `?${query}`}`;
}

export function currentAddress() {
  const [, page, word = "", query] = location.hash.match(/^#?([^/?]*)(?:\/([^?]*))?\??(.*)/);
  // Unlike decodeURIComponent, URLSearchParams accepts a stray "%".
  const decoded = new URLSearchParams(`word=${word.replace(/[&+]/g, encodeURIComponent)}`).get("word");
  return { ...Object.fromEntries(new URLSearchParams(query)), page, word: decoded };
}
