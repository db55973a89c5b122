// What the page shows is all in its address, so Back, a reload and a copied link bring it again.

export function wordAddress(word, choices = {}) {
  const query = new URLSearchParams(choices).toString();
  return `#word/${encodeURIComponent(word.toWellFormed())}${query && `?${query}`}`;
}

export function currentAddress() {
  const [, page, word = "", query] = location.hash.match(/^#?([^/?]*)(?:\/([^?]*))?\??(.*)/);
  // Unlike decodeURIComponent, URLSearchParams accepts a stray "%".
  const decoded = new URLSearchParams(`word=${word.replace(/[&+]/g, encodeURIComponent)}`).get("word");
  return { ...Object.fromEntries(new URLSearchParams(query)), page, word: decoded };
}
