// Changes only what differs, so that new figures take away neither the focus nor the selection.

export function redraw(parent, ...children) {
  const hadFocus = parent.contains(document.activeElement);
  const wanted = new DocumentFragment();
  wanted.append(...children);
  updateChildren(parent, wanted);
  if (hadFocus && !parent.contains(document.activeElement)) parent.closest("[tabindex]")?.focus({ preventScroll: true });
}

// A node is known again by its `data-key`, by where it links to, or else by its rank among others of its kind.
function byIdentity(parent) {
  const ranks = new Map();
  return new Map([...parent.childNodes].map((node) => {
    const kind = `${node.nodeName} ${node.dataset?.key ?? node.getAttribute?.("href")}`;
    ranks.set(kind, (ranks.get(kind) ?? 0) + 1);
    return [`${kind} ${ranks.get(kind)}`, node];
  }));
}

function updateChildren(parent, wanted) {
  const [old, fresh] = [byIdentity(parent), byIdentity(wanted)];
  for (const [identity, node] of old) if (!fresh.has(identity)) node.remove();
  [...fresh].forEach(([identity, model], place) => {
    const node = old.has(identity) ? updated(old.get(identity), model) : model;
    // Moving a node would blur and deselect it, so one that is in use stays, and those in its way move.
    const stays = parent.childNodes[place] === node || (old.has(identity) && isInUse(node));
    if (!stays) parent.insertBefore(node, parent.childNodes[place] ?? null);
    while (parent.childNodes[place] !== node) parent.append(parent.childNodes[place]);
  });
}

const isInUse = (node) => node.contains(document.activeElement) || node.contains(getSelection().anchorNode);

function updated(node, model) {
  if (node.isEqualNode(model)) return node;
  if (node.nodeType === Node.TEXT_NODE) return Object.assign(node, { data: model.data });
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  updateChildren(node, model);
  return node;
}
