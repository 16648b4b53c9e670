// Draws each `[data-chart]` element from its own `data-json`, at the width that it has, once it is on show.
// Names reach the page as text only: Plot and d3's `text` never parse them.
"use strict";

const INK = "#1b2430";
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
// Lines differ in symbol as well as in colour.
const SYMBOLS = ["circle", "square", "triangle", "diamond", "cross", "star"];
const GLYPHS = ["●", "■", "▲", "◆", "✚", "★"];
const LETTER = 7;
const NARROWEST = 150;

const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);
const fourDigits = (x) => plain(Number.isInteger(x) ? x : +x.toPrecision(4));

// A line's values, each with its place. One in a bin also has the bin's edges.
function pointsOf({ x, y, band, notes }) {
  return y.map((value, at) => {
    const [from, to] = x.width ? [at * x.width, Math.min(x.end, (at + 1) * x.width)] : [x[at], x[at]];
    const [low, high] = band?.[at] ?? [];
    return { x: (from + to) / 2, from, to, y: value, low, high, note: notes?.[at][0], isHollow: notes?.[at][1] };
  });
}

// The options of the bottom axis, and what a point's place is called.
function bottomAxis({ x, x_rules = [] }, points, element, width) {
  const [start, end] = [d3.min(points, (it) => it.from), d3.max(points, (it) => it.to)];
  const count = Math.max(2, Math.floor(width / 90));
  if (x.kind === "time") {
    const clock = clockOf(element);
    const step = points[0].to - points[0].from;
    return [clock.axis(end, count), (it) => `from ${clock.label(it.from, step)}`];
  }
  if (x.kind === "hours") {
    const time = (hour) => `${twoDigits(hour % 24)}:00`;
    if (end === 24) return [{ label: "time of day", ticks: d3.range(0, 25, width > 480 ? 3 : 6), tickFormat: (it) => `${twoDigits(it)}:00` }, (it) => time(it.from)];
    const day = (hour) => WEEKDAYS[Math.floor(hour / 24)];
    return [{ label: null, ticks: d3.range(12, 168, 24), tickSize: 0, tickFormat: day }, (it) => `${day(it.from)} ${time(it.from)}`];
  }
  if (x.kind === "names") {
    const room = Math.floor((width - 60) / (12 + LETTER * d3.max(x.names, (it) => it.length)));
    const least = Math.ceil(x.names.length / Math.max(1, room));
    const step = [1, 2, 3, 4, 6, 7, 12, 14, 24, 28].find((it) => it >= least && (x.names.length % it === 0 || it % 7 === 0)) ?? least;
    return [{ label: null, ticks: d3.range(0, x.names.length, step), tickFormat: (it) => x.names[it], insetLeft: 12, insetRight: 24 }, (it) => x.names[it.x]];
  }
  const isWhole = points.every((it) => Number.isInteger(it.from));
  const ticks = d3.ticks(start, Math.max(end, ...x_rules.map((it) => it.at)), count + 1).filter((it) => !isWhole || Number.isInteger(it));
  const place = (it) => (it.from < it.to ? `${fourDigits(it.from)} to ${fourDigits(it.to)}` : fourDigits(it.x));
  return [{ label: x.label, ticks, tickFormat: plain, inset: points[0].from < points[0].to ? 0 : 10 }, (it) => `${x.label}: ${place(it)}`];
}

// Each line has marks of its own, so no band can run from one line into the next.
function marksOf({ style }, points, at) {
  const colour = COLOURS[at % COLOURS.length];
  const dots = (stroke, r) => Plot.dot(points, { x: "x", y: "y", stroke, fill: (it) => (it.isHollow ? "white" : stroke), symbol: style === "observed" ? "circle" : SYMBOLS[at % SYMBOLS.length], r });
  switch (style) {
    case "bars":
      return Plot.rectY(points, { x1: "from", x2: "to", y: "y", fill: colour, insetLeft: 1 });
    case "capacity":
      return Plot.line(points.flatMap((it) => [[it.from, it.y], [it.to, it.y]]), { stroke: INK, strokeDasharray: "5 3", className: "capacity" });
    case "observed":
      return dots(INK, points.length > 100 ? 2 : 3.5);
    default:
      return [
        points.some((it) => it.low < it.high) ? Plot.areaY(points, { x: "x", y1: "low", y2: "high", fill: colour, fillOpacity: 0.18, className: "band" }) : null,
        Plot.line(points, { x: "x", y: "y", stroke: colour }),
        style === "dotted" ? dots(colour, points.length > 25 ? 1.8 : 3.5) : null,
      ];
  }
}

function keyOf(lines) {
  const key = d3.create("p").attr("class", "key");
  lines.forEach(({ name, style }, at) => {
    const item = key.append("span");
    const glyph = { capacity: "╌", observed: "●", mover: "■", dotted: GLYPHS[at % GLYPHS.length] }[style] ?? "━";
    item.append("b").style("color", ["capacity", "observed"].includes(style) ? INK : COLOURS[at] ?? INK).text(glyph);
    item.append("span").text(name);
  });
  return key.node();
}

function drawChart(data, element, width) {
  const { lines, x_rules = [], y_rules = [], shade } = data;
  const each = lines.map(pointsOf);
  const points = each.flat();
  const [x, nameOf] = bottomAxis(data, points, element, width);
  const xs = d3.extent([...points.flatMap((it) => [it.from, it.to]), ...x_rules.map((it) => it.at)]);
  const values = [...points.flatMap((it) => [it.y, it.low, it.high]), ...y_rules.map((it) => it.at), data.has_zero ? 0 : null];
  let [low = 0, high = 0] = d3.extent(values);
  if (low === high) [low, high] = low > 0 ? [0, 2 * high] : [low, 1];
  const height = Math.round(Math.min(300, Math.max(190, width * 0.42)));
  const scale = d3.scaleLinear([low, high], [0, 1]).nice(4);
  const ticks = scale.ticks(4);
  const marginLeft = 14 + LETTER * d3.max(ticks, (it) => plain(it).length);

  // What the pointer reads: every line's value at one place.
  const named = each.flatMap((points, at) => points.filter((it) => it.y !== null).map((it) => ({ ...it, name: lines[at].name })));
  const reading = (it) => `${it.name || "value"}: ${fourDigits(it.y)}${it.low < it.high ? ` (${fourDigits(it.low)} to ${fourDigits(it.high)})` : ""}${it.note ? `, ${it.note}` : ""}`;
  const places = d3.groups(named, (it) => it.x).map(([, all]) => all);
  const label = (rules, options) => Plot.text(rules, { text: "text", fill: INK, stroke: "white", strokeWidth: 4, ...options });
  const isRight = (rule) => rule.at > (xs[0] + xs[1]) / 2;
  const svg = Plot.plot({
    width, height, marginLeft, marginTop: 28, marginRight: 20, marginBottom: x.label ? 40 : 24,
    style: { fontSize: "12px", fontFamily: "inherit", overflow: "visible" },
    x: { type: "linear", domain: xs, labelAnchor: "center", labelArrow: "none", ...x, label: x.label && shorten(capital(x.label), width / LETTER) },
    y: { type: "linear", domain: scale.domain(), ticks, label: shorten(capital(data.y), width / LETTER), labelArrow: "none", tickFormat: plain, tickSize: 0, grid: true },
    color: { type: "identity" },
    marks: [
      shade > 0 ? Plot.rectX([Math.min(shade, xs[1])], { x1: 0, x2: (it) => it, fill: INK, fillOpacity: 0.1 }) : null,
      data.x.kind === "hours" && xs[1] > 24 ? Plot.ruleX(d3.range(0, 169, 24), { strokeOpacity: 0.2 }) : null,
      scale.domain()[0] <= 0 && scale.domain()[1] >= 0 ? Plot.ruleY([0], { strokeOpacity: 0.4 }) : null,
      lines.map((line, at) => marksOf(line, each[at], at)),
      Plot.ruleX(x_rules, { x: "at", strokeDasharray: "4 3" }),
      Plot.ruleY(y_rules, { y: "at", strokeDasharray: "4 3" }),
      label(x_rules.filter(isRight), { x: "at", frameAnchor: "top", textAnchor: "end", dx: -5, dy: 2 }),
      label(x_rules.filter((it) => !isRight(it)), { x: "at", frameAnchor: "top", textAnchor: "start", dx: 5, dy: 2 }),
      // On the side of the rule where the lines do not end.
      y_rules.map((rule) => label([rule], { y: "at", frameAnchor: "right", dy: each[0].at(-1).y > rule.at && rule.at > scale.invert(0.1) ? 10 : -9 })),
      Plot.tip(places, Plot.pointerX({ x: ([it]) => it.x, y: ([it]) => it.y, lineWidth: Math.min(36, width / 16), title: (all) => [nameOf(all[0]), ...all.map(reading)].join("\n") })),
    ],
  });
  if (data.x.kind === "time") followTime(element, svg, xs[1], height);
  return lines.length > 1 || lines[0].style === "dotted" && lines[0].name ? [svg, keyOf(lines)] : [svg];
}

function followTime(element, svg, end, height) {
  const x = svg.scale("x");
  const line = d3.select(svg).append("line").attr("class", "moment").attr("y1", 28).attr("y2", height - 40);
  element.classList.add("timed");
  element.showTime = (time) => line.attr("display", time !== null && time <= end ? null : "none").attr("x1", x.apply(time ?? 0)).attr("x2", x.apply(time ?? 0));
  element.showTime(chosenTime);
  svg.addEventListener("click", (event) => chooseTime(Math.max(0, Math.min(end, x.invert(d3.pointer(event, svg)[0])))));
}

const onShow = () => [...document.querySelectorAll("[data-chart]")].filter((it) => !it.closest("[hidden], details:not([open])"));

// Draws a chart, unless it is already drawn at this width.
function draw([element, width]) {
  if (element.drawnWidth === width || width < NARROWEST) return;
  element.drawnWidth = width;
  const drawing = { flow: drawFlow, map: drawMap }[element.dataset.chart] ?? drawChart;
  element.replaceChildren(...drawing(JSON.parse(element.dataset.json), element, width));
}

// Reading every width first takes one layout, and not one for each chart.
const withWidths = () => onShow().map((it) => [it, it.clientWidth]);

// In short bursts, so that the page can be read meanwhile.
let round = 0;
async function drawAll() {
  if (document.documentElement.classList.contains("printing")) return;
  const own = ++round;
  let rested = performance.now();
  for (const chart of withWidths()) {
    draw(chart);
    if (performance.now() - rested > 100) {
      await new Promise((resume) => setTimeout(resume));
      if (own !== round) return;
      rested = performance.now();
    }
  }
  performance.mark("drawn");
}

d3.select("nav").selectAll("a").data(document.querySelectorAll("section")).join("a")
  .attr("href", (it) => `#${it.id}`).text((it) => it.querySelector("h2").textContent);

for (const picker of document.querySelectorAll("[data-picks]")) {
  const { picks } = picker.dataset;
  const pick = () => document.querySelectorAll(`.view[data-${picks}]`).forEach((view) => (view.hidden = +view.dataset[picks] !== picker.selectedIndex));
  picker.addEventListener("change", () => (pick(), drawAll()));
  // A browser may bring back an earlier choice when the page is loaded again.
  addEventListener("pageshow", pick);
}
document.addEventListener("toggle", ({ target }) => target.open && round > 0 && drawAll(), true);
// Unlike `resize`, this also hears of a scroll bar that comes or goes. The header's height is not the charts'.
new ResizeObserver(() => round > 0 && drawAll()).observe(document.querySelector("h1"));
// Paper cannot be clicked, so every panel that is listed prints open.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll(".view:not([hidden]) > .place:not([open])");
  const setPrinting = (is) => (document.documentElement.classList.toggle("printing", is), closed.forEach((place) => (place.open = is)));
  addEventListener("afterprint", () => (setPrinting(false), drawAll()), { once: true });
  setPrinting(true);
  round++;
  withWidths().forEach(draw);
});
addEventListener("pageshow", drawAll);
