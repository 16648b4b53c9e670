// The diagram of routes, laid out by dagre, and the replay on it.
"use strict";

const BOX = 156;
const PAGE_WIDTH = 1040;
// The replay's times run from 0 to this.
const TICKS = 1e6;
// The seconds that a dot takes to cross an arrow.
const CROSSING = 0.7;
const MOST_DOTS = 7;
const MOST_TOKENS = 200;

const isPlace = (node) => node.role !== "process" && node.role !== "end";
const shorten = (name, most) => ([...name].length > most ? `${[...name].slice(0, most / 2).join("")}…${[...name].slice(1 - most / 2).join("")}` : name);
const threeDigits = d3.format(",.3~r");
const whole = d3.format(",");

// The lines of a place's box, below its name.
function facts(node, unit) {
  const noun = node.role === "store" ? "stay" : "wait";
  const short = { seconds: "s", minutes: "min", hours: "h", "time units": "" }[unit] ?? unit;
  const time = node.time ? `mean ${noun} ${threeDigits(node.time)} ${short}` : `no ${noun}${node.time === null ? " ended" : ""}`;
  const counted = (count, what) => count && `${whole(count)} ${what}`;
  return [node.is_bottleneck && "bottleneck", time, counted(node.repeats, "repeat visits"), counted(node.gave_up, "gave up")].filter(Boolean);
}

function layOut({ nodes, edges }, unit, rankdir, ranksep) {
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir, nodesep: 24, edgesep: 14, ranksep, marginx: 8, marginy: 18 });
  nodes.forEach((node, at) => {
    const height = 52 + 16 * facts(node, unit).length + (node.role === "resource" ? 17 : 0);
    graph.setNode(at, isPlace(node) ? { width: BOX, height } : { width: 30 + 8 * shorten(node.name, 20).length, height: 32 });
  });
  for (const { from, to, count } of edges) {
    // Heavier edges are kept straighter.
    const weight = Math.ceil((8 * count) / d3.max(edges, (edge) => edge.count));
    graph.setEdge(from, to, { weight, width: 7 * whole(count).length, height: 14, labelpos: "r", labeloffset: 6 });
  }
  dagre.layout(graph);
  return graph;
}

function drawNode(group, node, { width, height }, unit) {
  group.attr("class", `node ${node.role}`).classed("hot", node.is_bottleneck);
  group.append("title").text(node.name);
  group.append("rect").attr("class", "box").attr("width", width).attr("height", height).attr("rx", isPlace(node) ? 6 : 16);
  const text = (kind, x, y) => group.append("text").attr("class", kind).attr("x", x).attr("y", y);
  if (!isPlace(node)) {
    text("title", width / 2, 20.5).attr("text-anchor", "middle").text(shorten(node.name, 20));
    return () => {};
  }
  text("title", 10, 20).text(shorten(node.name, 18));
  facts(node, unit).forEach((fact, at) => text(fact === "bottleneck" ? "flag" : null, 10, 37 + 16 * at).text(fact));

  const isResource = node.role === "resource";
  const row = height - (isResource ? 28 : 11);
  const dots = group.selectAll("circle").data(d3.range(MOST_DOTS)).join("circle").attr("cx", (at) => 13.5 + 8.5 * at).attr("cy", row - 4).attr("r", 3.5);
  const present = text("live present", width - 10, row);
  const bar = (kind) => group.append("rect").attr("class", kind).attr("x", 10).attr("y", height - 19).attr("height", 8).attr("width", 58);
  const [, fill, inUse] = isResource ? [bar("track"), bar("busy"), text("live in-use", width - 10, height - 11)] : [];
  return ([, count, busy, capacity]) => {
    dots.attr("visibility", (at) => (at < count ? null : "hidden"));
    present.text(`${whole(count)} ${node.role === "store" ? "here" : "waiting"}`);
    fill?.attr("width", busy && (58 * busy) / Math.max(busy, capacity));
    inUse?.text(`${whole(busy)}/${whole(capacity ?? 0)} busy`);
  };
}

// Wires up the controls. `show` takes a tick, and the ticks that a dot takes to cross an arrow.
function play(player, { from, replay }, unit, show) {
  const [button, slider, clock, speeds] = ["button", "input", "output", "select"].map((tag) => player.querySelector(tag));
  const length = replay.to - from;
  // About six moves or changes a second, and at least ten seconds in all.
  const usual = length / Math.max(10, replay.moves.length / 6, d3.sum(replay.levels, (it) => it.length) / 6);
  const choices = [0.25, 1, 4, 16, 64].map((factor) => d3.tickStep(0, usual * factor, 1));
  speeds.append(...choices.map((speed) => new Option(`${threeDigits(speed)} ${speed === 1 ? unit.slice(0, -1) : unit} a second`, speed)));
  speeds.selectedIndex = 1;

  const format = d3.format(`,.${Math.min(20, d3.precisionFixed(Math.min(length / 1000, usual / 2)))}f`);
  const ticksPerSecond = () => (speeds.value / length) * TICKS;
  let now = 0;
  let timer = null;
  function seek(tick) {
    now = Math.min(tick, TICKS);
    slider.value = (now / TICKS) * slider.max;
    slider.ariaValueText = clock.value = `${format(from + (now / TICKS) * length)} ${unit}`;
    show(now, CROSSING * ticksPerSecond());
  }
  function pause() {
    timer?.stop();
    timer = null;
    button.textContent = "Play";
  }
  button.addEventListener("click", () => {
    if (timer) return pause();
    if (now >= TICKS) now = 0;
    button.textContent = "Pause";
    let last = 0;
    timer = d3.timer((elapsed) => {
      // A page that was in the background goes on from where it was.
      seek(now + (Math.min(elapsed - last, 250) / 1000) * ticksPerSecond());
      last = elapsed;
      if (now >= TICKS || player.closest("[hidden]")) pause();
    });
  });
  slider.addEventListener("input", () => seek((slider.value / slider.max) * TICKS));
  seek(0);
}

function drawFlow(data, element) {
  const { nodes, edges, replay } = data;
  const { unit } = element.dataset;
  // From left to right, unless that would make the words too small.
  let graph = layOut(data, unit, "LR", 24);
  if (graph.graph().width > 1.3 * PAGE_WIDTH) {
    const upright = layOut(data, unit, "TB", 28);
    if (upright.graph().width < graph.graph().width) graph = upright;
  } else {
    const gaps = new Set(graph.nodes().map((node) => graph.node(node).x)).size - 1;
    const spare = (PAGE_WIDTH - graph.graph().width) / gaps;
    if (spare > 0) graph = layOut(data, unit, "LR", 24 + Math.min(spare, 160));
  }
  const { width, height } = graph.graph();
  const svg = d3.create("svg").attr("viewBox", [0, 0, width, height]).attr("width", width);

  // Each diagram has its own arrowhead, since one in a hidden diagram is not drawn.
  const arrow = `arrow-${[...document.querySelectorAll("[data-chart=flow]")].indexOf(element)}`;
  svg.append("marker").attr("id", arrow).attr("viewBox", "0 0 10 10").attr("refX", 1).attr("refY", 5)
    .attr("markerUnits", "userSpaceOnUse").attr("markerWidth", 10).attr("markerHeight", 10).attr("orient", "auto")
    .append("path").attr("d", "M0,0L10,5L0,10z").attr("fill", "#7b8794");
  const laid = (edge) => graph.edge(edge.from, edge.to);
  const curve = (edge) => {
    // The line stops short, to leave room for the arrowhead.
    const points = laid(edge).points.map(({ x, y }) => [x, y]);
    const [before, last] = points.slice(-2);
    const share = Math.min(0.9, 9 / Math.hypot(last[0] - before[0], last[1] - before[1]));
    return d3.line().curve(d3.curveBasis)([...points.slice(0, -1), d3.interpolate(last, before)(share)]);
  };
  const thickness = d3.scaleSqrt([0, d3.max(edges, (edge) => edge.count)], [0.6, 4]);
  const paths = svg.append("g").selectAll("path").data(edges).join("path")
    .attr("class", "edge").classed("indirect", (edge) => edge.is_indirect).attr("d", curve)
    .attr("stroke-width", (edge) => thickness(edge.count)).attr("marker-end", `url(#${arrow})`).nodes();
  const tokens = svg.append("g");
  svg.append("g").selectAll("text").data(edges).join("text").attr("class", "count")
    .attr("x", (edge) => laid(edge).x).attr("y", (edge) => laid(edge).y).text((edge) => whole(edge.count));
  const updates = nodes.map((node, at) => {
    const box = graph.node(at);
    const group = svg.append("g").attr("transform", `translate(${box.x - box.width / 2},${box.y - box.height / 2})`);
    return drawNode(group, node, box, unit);
  });

  const upToTick = d3.bisector((it) => it[0]).right;
  const player = element.parentElement.querySelector(".player");
  if (player.hidden) {
    svg.selectAll(".node circle, .live, .track, .busy").remove();
    return svg.node();
  }
  play(player, data, unit, (now, crossing) => {
    updates.forEach((update, at) => update(replay.levels[at][upToTick(replay.levels[at], now) - 1] ?? [0, 0, 0, null]));
    // A dot reaches the end of its arrow when its process does.
    const coming = replay.moves.slice(upToTick(replay.moves, now), upToTick(replay.moves, now + crossing));
    const point = ([tick, edge]) => paths[edge].getPointAtLength((1 - (tick - now) / crossing) * paths[edge].getTotalLength());
    tokens.selectAll("circle").data(coming.slice(0, MOST_TOKENS).map(point)).join("circle")
      .attr("class", "token").attr("r", 5).attr("cx", (it) => it.x).attr("cy", (it) => it.y);
  });
  return svg.node();
}
