// A list is one stop for the Tab key, however long it is. Arrow keys, Home and End move among its items.

export function moveInList(event) {
  const list = event.target.closest(".list");
  if (!list || event.target.matches("input") || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const items = [...list.querySelectorAll(list.dataset.items ?? "a")];
  const at = items.findIndex((item) => item.contains(event.target));
  const to = { ArrowDown: at + 1, ArrowRight: at + 1, ArrowUp: at - 1, ArrowLeft: at - 1, Home: 0, End: items.length - 1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  items[to]?.focus();
}
