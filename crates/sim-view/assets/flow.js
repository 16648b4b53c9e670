// The diagram of routes, laid out by dagre, and the replay on it.
"use strict";

const BOX = 168;
// A diagram may shrink by this much to fit, which leaves its words 10 px high.
const LEAST_SCALE = 0.84;
// The replay's times run from 0 to this.
const TICKS = 1e6;
// The seconds that a dot takes to cross an arrow.
const CROSSING = 0.7;
const MOST_TOKENS = 200;

const isPlace = (node) => node.role !== "process" && node.role !== "end";
const shorten = (name, most) => ([...name].length > most ? `${[...name].slice(0, most / 2).join("")}…${[...name].slice(1 - most / 2).join("")}` : name);
const threeDigits = d3.format(",.3~r");
const whole = d3.format(",");

// The lines of a place's box, below its name. Each has its class.
function facts(node) {
  const noun = node.role === "store" ? "stay" : "wait";
  const flag = [node.has_most_waiting && "most waiting", node.is_busiest && "busiest"].filter(Boolean).join(", ");
  const counted = (count, what) => count && `${whole(count)} ${what}`;
  const lines = [node.time ? `mean ${noun} ${node.time.replace(/ (min|sec).*/, " $1")}` : `no ${noun}`, counted(node.repeats, "repeat visits"), counted(node.gave_up, "gave up")];
  return [["flag", flag], ...lines.map((it) => [null, it])].filter(([, text]) => text);
}

function layOut({ nodes, edges }, rankdir, ranksep) {
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir, nodesep: 30, edgesep: 14, ranksep, marginx: 14, marginy: 26 });
  nodes.forEach((node, at) => {
    const height = 62 + 16 * facts(node).length + (node.role === "resource" ? 28 : 0);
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

// `longest` is the longest queue in the replay, which fills a bar.
function drawNode(group, node, { width, height }, longest) {
  group.attr("class", `node ${node.role}`).classed("hot", node.has_most_waiting);
  group.append("title").text(node.name);
  group.append("rect").attr("class", "box").attr("width", width).attr("height", height).attr("rx", isPlace(node) ? 6 : 16);
  const text = (kind, x, y) => group.append("text").attr("class", kind).attr("x", x).attr("y", y);
  if (!isPlace(node)) {
    text("title", width / 2, 20.5).attr("text-anchor", "middle").text(shorten(node.name, 20));
    return () => {};
  }
  text("title", 10, 20).text(shorten(node.name, 18));
  facts(node).forEach(([kind, fact], at) => text(kind, 10, 37 + 16 * at).text(fact));

  // A count in words, over a bar of its size.
  const gauge = (kind, words, bottom) => {
    const bar = (kind) => group.append("rect").attr("class", kind).attr("x", 10).attr("y", bottom - 7).attr("height", 7).attr("width", width - 20);
    const [, fill, label] = [bar("gauge"), bar(kind), text(`live ${words}`, 10, bottom - 11)];
    return (share, said) => (fill.attr("width", share > 0 ? Math.max(1.5, share * (width - 20)) : 0), label.text(said));
  };
  const isResource = node.role === "resource";
  const showQueue = gauge("queue", "present", height - (isResource ? 37 : 9));
  const showBusy = isResource ? gauge("busy", "in-use", height - 9) : null;
  return ([, count, busy, capacity]) => {
    showQueue(count / longest, `${whole(count)} ${node.role === "store" ? "here" : "waiting"}`);
    showBusy?.(busy / Math.max(busy, capacity), `${whole(busy)} of ${whole(capacity ?? 0)} busy`);
  };
}

// Wires up the controls of a replay from one time to another, in which so many `changes` happen.
// `element.show` takes a tick, and the ticks that a dot takes to cross an arrow.
function play(element, from, to, changes) {
  const player = element.parentElement.querySelector(".player");
  const [button, slider, output, speeds] = ["button", "input", "output", "select"].map((tag) => player.querySelector(tag));
  const [clock, length] = [clockOf(element), to - from];
  // About six changes a second, and at least ten seconds in all.
  const usual = length / Math.max(10, changes / 6);
  for (const factor of [0.25, 1, 4, 16, 64]) {
    const [unit, size] = clock.handy(usual * factor, 1);
    const speed = d3.tickStep(0, (usual * factor) / size, 1);
    speeds.append(new Option(`${threeDigits(speed)} ${speed === 1 ? unit.slice(0, -1) : unit} a second`, speed * size));
  }
  speeds.selectedIndex = 1;

  const ticksPerSecond = () => (speeds.value / length) * TICKS;
  const timeAt = (tick) => from + (tick / TICKS) * length;
  let now = 0;
  let timer = null;
  function seek(tick) {
    now = Math.max(0, Math.min(tick, TICKS));
    slider.value = (now / TICKS) * slider.max;
    slider.ariaValueText = output.value = clock.label(timeAt(now), Math.min(length / 1000, usual / 2));
    element.show(now, CROSSING * ticksPerSecond());
  }
  const move = (tick) => (seek(tick), chooseTime(timeAt(now), element));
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
      move(now + (Math.min(elapsed - last, 250) / 1000) * ticksPerSecond());
      last = elapsed;
      if (now >= TICKS || player.closest("[hidden]")) pause();
    });
  });
  slider.addEventListener("input", () => move((slider.value / slider.max) * TICKS));
  element.showTime = (time) => {
    seek((((time ?? from) - from) / length) * TICKS);
    if (time !== null && (time < from || time > to)) output.value += ", the nearest in the replay";
  };
}

// From left to right if that fits, and otherwise whichever way is narrower.
function fittingLayout(data, room) {
  const [across, upright] = [layOut(data, "LR", 24), layOut(data, "TB", 28)];
  const widthOf = (graph) => graph.graph().width;
  if (widthOf(across) * LEAST_SCALE > room) return widthOf(upright) < widthOf(across) ? upright : across;
  const gaps = new Set(across.nodes().map((node) => across.node(node).x)).size - 1;
  const spare = (room - widthOf(across)) / gaps;
  return spare > 0 ? layOut(data, "LR", 24 + Math.min(spare, 160)) : across;
}

function drawFlow(data, element, room) {
  const { nodes, edges, replay } = data;
  const graph = fittingLayout(data, room);
  const { width, height } = graph.graph();
  const svg = d3.create("svg").attr("viewBox", [0, 0, width, height]).attr("width", Math.max(Math.min(width, room), LEAST_SCALE * width));
  element.classList.add("diagram");

  // Each diagram has its own arrowhead, since one in a hidden diagram is not drawn.
  const arrow = `arrow-${element.closest(".view").dataset.view}`;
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
  const arrows = (items) => svg.append("g").selectAll("path").data(items).join("path").attr("class", "edge").attr("marker-end", `url(#${arrow})`);
  const routes = arrows(edges).classed("indirect", (edge) => edge.is_indirect).attr("d", curve).attr("stroke-width", (edge) => thickness(edge.count));
  // Those who come straight back go round the corner of the box.
  const loop = ({ x, y, width, height }) => `M${x + width / 2 - 6},${y - height / 2}c4,-26 -30,-30 -30,-10`;
  const loops = arrows(nodes).attr("d", (_, at) => loop(graph.node(at))).attr("display", (node) => (node.repeats ? null : "none"));
  const paths = [...routes.nodes(), ...loops.nodes()];
  const tokens = svg.append("g");
  svg.append("g").selectAll("text").data(edges).join("text").attr("class", "count")
    .attr("x", (edge) => laid(edge).x).attr("y", (edge) => laid(edge).y).text((edge) => whole(edge.count));
  const longest = d3.max(replay.levels.flat(), (it) => it[1]);
  const updates = nodes.map((node, at) => {
    const box = graph.node(at);
    const group = svg.append("g").attr("transform", `translate(${box.x - box.width / 2},${box.y - box.height / 2})`);
    return drawNode(group, node, box, longest);
  });

  if (!(replay.to > data.from)) {
    svg.selectAll(".live, .gauge, .queue, .busy").remove();
    return [svg.node()];
  }
  const upToTick = d3.bisector((it) => it[0]).right;
  element.show = (now, crossing) => {
    updates.forEach((update, at) => update(replay.levels[at][upToTick(replay.levels[at], now) - 1] ?? [0, 0, 0, null]));
    // A dot reaches the end of its arrow when its process does.
    const coming = replay.moves.slice(upToTick(replay.moves, now), upToTick(replay.moves, now + crossing));
    const point = ([tick, edge]) => paths[edge].getPointAtLength((1 - (tick - now) / crossing) * paths[edge].getTotalLength());
    tokens.selectAll("circle").data(coming.slice(0, MOST_TOKENS).map(point)).join("circle")
      .attr("class", "token").attr("r", 5).attr("cx", (it) => it.x).attr("cy", (it) => it.y);
  };
  // The controls outlast a diagram that is drawn again at another width.
  if (!element.showTime) play(element, data.from, replay.to, Math.max(replay.moves.length, d3.sum(replay.levels, (it) => it.length)));
  element.showTime(chosenTime);
  return [svg.node()];
}
