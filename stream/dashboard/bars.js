// A row of small bars, one for each period of a model's window.

import { exact, moment, svg } from "./page.js";

export const start = ({ unit, starts }, period) => (unit === "seconds" ? moment(starts[period]) : `post ${exact(starts[period] + 1)}`);

export function bars(values, timeline, format = exact) {
  const most = Math.max(...values) || 1;
  const marks = values.map((value, period) => {
    const height = Math.max(1, (20 * value) / most);
    return svg("rect", { x: 9 * period, y: 20 - height, width: 7, height, class: value ? "" : "empty" },
      svg("title", {}, `${format(value)} from ${start(timeline, period)}`));
  });
  return svg("svg", { class: "bars", width: 99, height: 20, viewBox: "0 0 99 20", role: "img", "aria-label": values.map(format).join(", ") }, ...marks);
}
