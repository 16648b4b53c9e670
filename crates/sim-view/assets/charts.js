// Draws each `[data-chart]` element from its own `data-json`, once it is on show.
// Names reach the page as text only: Plot and d3's `text` never parse them.
"use strict";

const INK = "#1b2430";
const BLUE = "#0072b2";
const COLOURS = [BLUE, "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const SYMBOLS = ["circle", "square", "triangle", "diamond", "cross", "star"];

const withUnit = (words, unit) => (unit ? `${words} (${unit})` : words);
const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);
const tick = (x) => (Math.abs(x) >= 1e6 ? d3.format("~s")(x) : d3.format(",.6~g")(x));
// Not `d3.max` alone: a chart of zeros needs an axis too.
const upTo = (values) => [Math.min(0, d3.min(values) ?? 0), d3.max(values) > 0 ? d3.max(values) : 1];

function plot({ x, y, ...options }) {
  return Plot.plot({
    marginLeft: 48,
    marginTop: 26,
    marginBottom: 38,
    style: { fontSize: "12px", fontFamily: "inherit", overflow: "visible" },
    x: { labelAnchor: "center", labelArrow: "none", tickFormat: tick, ticks: 5, ...x },
    y: { labelArrow: "none", tickFormat: tick, ticks: 4, tickSize: 0, grid: true, nice: 4, ...y },
    ...options,
  });
}

// Lines differ in symbol as well as in colour.
function series(names) {
  const label = (at) => names[at];
  const domain = d3.range(names.length);
  return {
    color: { type: "ordinal", domain, range: COLOURS },
    symbol: { domain, range: SYMBOLS, legend: names.some(Boolean), tickFormat: label, style: { fontSize: "12px", fontFamily: "inherit" } },
  };
}

// The middle of each bin, of which the last may be cut short.
const middles = ({ width, end, mean }) => mean.map((_, at) => (at * width + Math.min(end, (at + 1) * width)) / 2);
const warmUpShade = ({ warm_up }) => Plot.rectX([warm_up], { x1: 0, x2: (it) => it, fill: INK, fillOpacity: 0.1 });
const timeAxis = ({ unit, end }) => ({ label: `Time (${unit})`, domain: [0, end], tickFormat: end >= 2e4 ? "~s" : tick });

const charts = {
  flow: drawFlow,

  level(data) {
    const { mean, band, capacity, width, end } = data;
    const x = middles(data);
    return plot({
      width: 330, height: 180, marginLeft: 40,
      x: timeAxis(data),
      y: { label: data.axis, domain: upTo([...mean, ...band.flat(), ...capacity]) },
      marks: [
        warmUpShade(data),
        Plot.areaY(band, { x, y1: (it) => it[0], y2: (it) => it[1], fill: BLUE, fillOpacity: 0.2 }),
        Plot.ruleY([0], { strokeOpacity: 0.4 }),
        Plot.lineY([...capacity, ...capacity.slice(-1)], {
          x: (_, at) => Math.min(end, at * width), curve: "step-after", stroke: INK, strokeDasharray: "5 3",
        }),
        Plot.lineY(mean, { x, stroke: BLUE }),
      ],
    });
  },

  histogram({ shares, width, unit, noun }) {
    return plot({
      width: 330, height: 180, marginLeft: 40,
      x: { label: `${capital(noun)} (${unit})` },
      y: { label: `% of all ${noun}s` },
      marks: [
        Plot.rectY(shares, { x1: (_, at) => at * width, x2: (_, at) => (at + 1) * width, y: (it) => it, fill: BLUE, insetLeft: 1 }),
        Plot.ruleY([0], { strokeOpacity: 0.4 }),
      ],
    });
  },

  forest({ rows, label }) {
    const y = (_, at) => at;
    const edge = (sign) => (row) => row.mean + sign * (row.half_width ?? 0);
    const colour = (row) => (row.standing ? BLUE : INK);
    const longest = d3.max(rows, (row) => row.name.length) ?? 0;
    const marginLeft = Math.min(360, 30 + 7.5 * longest);
    const [least, most] = d3.extent([0, ...rows.map(edge(-1)), ...rows.map(edge(1))]);
    const beside = (options) => Plot.text(rows, { y, fill: colour, fontSize: 13, ...options });
    const unit = label.unit === "%" ? "percentage points" : label.unit;
    return plot({
      width: 1040, height: 70 + 28 * rows.length, marginLeft, marginRight: 250,
      x: { label: withUnit(`Change in ${label.words}`, unit), domain: least < most ? [least, most] : [-1, 1], nice: true, inset: 12, grid: true, ticks: 7 },
      y: { type: "point", domain: d3.range(rows.length), padding: 0.6, axis: null, grid: false, nice: false },
      marks: [
        Plot.ruleX([0], { stroke: INK }),
        Plot.text([0], { x: 0, text: () => "no change", frameAnchor: "top", dy: -16 }),
        Plot.ruleY(rows, { y, strokeOpacity: 0.08 }),
        Plot.ruleY(rows, { y, x1: edge(-1), x2: edge(1), stroke: colour, strokeWidth: 2 }),
        Plot.dot(rows, { y, x: "mean", r: 4.5, stroke: colour, fill: (row) => (row.is_clear ? colour(row) : "white") }),
        beside({ text: "name", frameAnchor: "left", dx: -marginLeft, lineWidth: 27, textOverflow: "ellipsis-middle" }),
        beside({ text: "text", frameAnchor: "right", dx: 130, className: "differences" }),
        beside({ text: "standing", frameAnchor: "right", textAnchor: "start", dx: 142, fontWeight: 700 }),
      ],
    });
  },

  sweep({ lines, label, key }) {
    const points = lines.flatMap(({ points }, line) => points.map(([x, y, half]) => ({ x, y, half, line })));
    const xs = d3.sort(new Set(points.map((it) => it.x)));
    return plot({
      width: 1040, height: 340, marginLeft: 56,
      x: { label: key, ticks: xs.length <= 12 ? xs : 10, inset: 12 },
      y: { label: capital(withUnit(label.words, label.unit)), ticks: 6 },
      ...series(lines.map((line) => line.name)),
      marks: [
        Plot.areaY(points, { x: "x", y1: (it) => it.y - it.half, y2: (it) => it.y + it.half, fill: "line", fillOpacity: 0.15 }),
        Plot.line(points, { x: "x", y: "y", stroke: "line" }),
        Plot.dot(points, { x: "x", y: "y", fill: "line", symbol: "line", r: xs.length > 30 ? 2 : 3.5 }),
      ],
    });
  },

  warmUp(data) {
    const x = middles(data);
    const mark = (time, text, dy, strokeDasharray) => !(time > 0) ? null : [
      Plot.ruleX([time], { strokeDasharray }),
      Plot.text([time], { x: time, text: () => text, frameAnchor: "top", textAnchor: "start", dx: 5, dy, stroke: "white", fill: INK }),
    ];
    return plot({
      width: 500, height: 250,
      x: timeAxis(data),
      y: { label: data.axis, domain: upTo(data.mean.map((it) => it * 1.2)) },
      marks: [
        warmUpShade(data),
        Plot.ruleY([0], { strokeOpacity: 0.4 }),
        Plot.lineY(data.mean, { x, stroke: BLUE }),
        mark(data.warm_up, "warm-up ends", 2),
        mark(data.suggested < data.end ? data.suggested : null, "suggested", 18, "4 3"),
      ],
    });
  },

  precision({ curves, observations }) {
    const points = curves.flatMap(([, points], line) => points.map(([x, y]) => ({ x, y, line })));
    const last = d3.max(points, (it) => it.x);
    return plot({
      width: 500, height: 220,
      x: { label: capital(observations), ticks: last <= 10 ? d3.range(2, last + 1) : 6 },
      y: { label: "± as % of the mean", zero: true },
      ...series(curves.map(([name]) => name)),
      marks: [
        Plot.ruleY([0], { strokeOpacity: 0.4 }),
        Plot.line(points, { x: "x", y: "y", stroke: "line" }),
        Plot.dot(points, { filter: (it) => it.x === last || it.x % Math.ceil(last / 8) === 0, x: "x", y: "y", fill: "line", symbol: "line" }),
      ],
    });
  },
};

const undrawn = () =>
  [...document.querySelectorAll("[data-chart]:empty")].filter((it) => !it.closest("[hidden], details:not([open])"));

function draw(element) {
  if (!element.firstChild) element.append(charts[element.dataset.chart](JSON.parse(element.dataset.json), element));
}

// In short bursts, so that the page can be read meanwhile.
async function drawAll() {
  let rested = performance.now();
  for (const element of undrawn()) {
    draw(element);
    if (performance.now() - rested > 100) {
      await new Promise((resume) => setTimeout(resume));
      rested = performance.now();
    }
  }
  performance.mark("drawn");
}

for (const picker of document.querySelectorAll("[data-picks]")) {
  const pick = () => picker.closest("section").querySelectorAll(".view").forEach((view, at) => (view.hidden = at !== picker.selectedIndex));
  picker.addEventListener("change", () => (pick(), drawAll()));
  // A browser may bring back an earlier choice when the page is loaded again.
  addEventListener("pageshow", pick);
}
document.addEventListener("toggle", ({ target }) => target.open && performance.getEntriesByName("drawn").length && drawAll(), true);
// Paper cannot be clicked, so every panel that is listed prints open.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll(".view:not([hidden]) > .place:not([open])");
  closed.forEach((place) => (place.open = true));
  addEventListener("afterprint", () => closed.forEach((place) => (place.open = false)), { once: true });
  undrawn().forEach(draw);
});
addEventListener("pageshow", drawAll);
