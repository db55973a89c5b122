// Words on a plane. It is drawn at the screen's own scale, so labels keep their size, and none covers another.

import { wordAddress } from "./address.js";
import { svg } from "./page.js";

const HEIGHT = 330;
const MARGIN = 30;
const LINE = 17; // The height of a label.
const MAX_LETTERS = 24;
const DIRECTIONS = [0, 6, 3, 9, 1, 11, 5, 7, 2, 10, 4, 8].map((hour) => (hour * Math.PI) / 6); // As on a clock, best first.

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
ruler.font = "bold 13px system-ui, sans-serif";

// Coordinates run from -1 to 1. With no `path` to stand out, the first word does.
export function plane(width, words, path = []) {
  const scaled = (value, size) => MARGIN + ((1 + value) / 2) * (size - 2 * MARGIN);
  const [spots, stops] = [words, path].map((points) => points.map(({ x, y }) => ({ x: scaled(x, width), y: scaled(y, HEIGHT) })));
  const taken = [...spots, ...stops].map((spot) => ({ ...spot, width: 6, height: 6 }));

  function label(word, spot) {
    const letters = [...word];
    const text = letters.length > MAX_LETTERS ? `${letters.slice(0, MAX_LETTERS - 1).join("")}…` : word;
    const box = freeBox(spot, ruler.measureText(text).width + 2, width, taken);
    taken.push(box);
    if (box.reach > 8) pointers.push(svg("line", { x1: spot.x, y1: spot.y, x2: box.x, y2: box.y }));
    return svg("text", { x: box.x, y: box.y }, text);
  }

  const pointers = [];
  const trail = !stops.length ? [] : [
    svg("polyline", { points: stops.map(({ x, y }) => `${x},${y}`).join(" ") }),
    ...stops.map((stop, i) => dot(stop, i === stops.length - 1 ? 4.5 : 3)),
    label("then", stops[0]), label("now", stops.at(-1)),
  ];
  const marks = words.map(({ word }, rank) => {
    const isCentre = rank === 0 && !stops.length;
    const attributes = { href: wordAddress(word), class: isCentre ? "centre" : "", tabindex: -1, "aria-label": word };
    return svg("a", attributes, dot(spots[rank], isCentre ? 4 : 2.5), label(word, spots[rank]));
  });
  const height = Math.max(HEIGHT, ...taken.map(({ y }) => y + LINE));
  return svg("svg", { class: "plane", width, height }, ...pointers, ...marks, svg("g", { class: "centre" }, ...trail));
}

// Tries ever wider rings around the spot. The plane can grow downwards, so there is always room in the end.
function freeBox(spot, width, planeWidth, taken) {
  for (let reach = 4; ; reach += 4) {
    for (const angle of DIRECTIONS) {
      const x = Math.max(width / 2, Math.min(planeWidth - width / 2, spot.x + Math.sin(angle) * (width / 2 + reach)));
      const y = spot.y - Math.cos(angle) * (LINE / 2 + reach);
      const isApart = (box) => 2 * Math.abs(box.x - x) >= box.width + width || 2 * Math.abs(box.y - y) >= box.height + LINE;
      if (y >= LINE / 2 && taken.every(isApart)) return { x, y, width, height: LINE, reach };
    }
  }
}

const dot = ({ x, y }, r) => svg("circle", { cx: x, cy: y, r });
