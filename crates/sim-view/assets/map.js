// Vehicles and belts on their networks.
"use strict";

const MARGIN = 46;
const MOST_PICTURES = 8;
// The most places that are laid out from their links, and that are named.
const MOST_LAID_OUT = 150;
const MOST_NAMED = 200;

// Positions whose distances are near those along the links, by stress majorization. With no links
// to go by, the places stand in a ring.
function layOutPlaces(count, links) {
  const points = d3.range(count).map((at) => [Math.cos((2 * Math.PI * at) / count), Math.sin((2 * Math.PI * at) / count)]);
  if (!links.length || count > MOST_LAID_OUT) return points;
  const longest = d3.max(links, (it) => it[2]) || 1;
  const far = d3.range(count).map((a) => d3.range(count).map((b) => (a === b ? 0 : Infinity)));
  // A very short link would put two names on top of each other.
  for (const [a, b, length] of links) if (a !== b) far[a][b] = far[b][a] = Math.min(far[a][b], Math.max(length / longest, 0.15));
  for (const via of far.keys()) for (const row of far) for (const to of far.keys()) row[to] = Math.min(row[to], row[via] + far[via][to]);
  const apart = 1 + d3.max(far.flat().filter(Number.isFinite));
  for (let round = 0; round < Math.max(300, 5e4 / count ** 2); round++) {
    points.forEach((point, a) => {
      let [x, y, all] = [0, 0, 0];
      points.forEach((other, b) => {
        if (a === b) return;
        const wanted = Math.min(far[a][b], apart);
        const stretch = wanted / (Math.hypot(point[0] - other[0], point[1] - other[1]) || 1);
        x += (other[0] + stretch * (point[0] - other[0])) / wanted ** 2;
        y += (other[1] + stretch * (point[1] - other[1])) / wanted ** 2;
        all += 1 / wanted ** 2;
      });
      if (all) [point[0], point[1]] = [x / all, y / all];
    });
  }
  // Turned so that it is widest from left to right, with its first place on the left.
  const centred = points.map(([x, y]) => [x - d3.mean(points, (it) => it[0]), y - d3.mean(points, (it) => it[1])]);
  let angle = Math.atan2(d3.sum(centred, ([x, y]) => 2 * x * y), d3.sum(centred, ([x, y]) => x * x - y * y)) / 2;
  if (centred[0][0] * Math.cos(angle) + centred[0][1] * Math.sin(angle) > 0) angle += Math.PI;
  return centred.map(([x, y]) => [x * Math.cos(angle) + y * Math.sin(angle), y * Math.cos(angle) - x * Math.sin(angle)]);
}

// Each place's point on the page, and the height of it all. Maps with positions share a picture.
function arrange({ places, links }, width) {
  const maps = d3.group(places.keys(), (at) => places[at].map);
  const hasPositions = new Map([...maps].map(([map, all]) => [map, all.every((at) => places[at].position)]));
  const pictures = d3.groups(places.keys(), (at) => (hasPositions.get(places[at].map) ? "given" : places[at].map));
  const points = [];
  let top = 0;
  for (const [key, all] of pictures.slice(0, MOST_PICTURES)) {
    const own = new Map(all.map((place, at) => [place, at]));
    const within = links.filter(([a, b]) => own.has(a) && own.has(b)).map(([a, b, length]) => [own.get(a), own.get(b), length]);
    const raw = key === "given" ? all.map((at) => places[at].position) : layOutPlaces(all.length, within);
    const [[left, right], [low, high]] = [0, 1].map((axis) => d3.extent(raw, (it) => it[axis]));
    const scale = Math.min((width - 2 * MARGIN) / (right - left), (key === "given" ? 560 : 320) / (high - low), Number.MAX_SAFE_INTEGER);
    all.forEach((place, at) => (points[place] = [width / 2 + scale * (raw[at][0] - (left + right) / 2), top + MARGIN + scale * (high - raw[at][1])]));
    top += 2 * MARGIN + scale * (high - low);
  }
  return [points, top];
}

// A table of distances has no links, so it gets one for each way that was taken, as long as that took.
function withWaysTaken({ places, links, movers }) {
  const linked = new Set(links.map(([from]) => places[from].map));
  const legs = movers.flatMap(([, legs]) => legs).filter(([, , a, b, first, last]) => a !== b && first !== last && !linked.has(places[a].map));
  const length = ([start, end, , , first, last]) => (end - start) / Math.abs(last - first);
  return [...links, ...d3.flatRollup(legs, (all) => d3.median(all, length), (leg) => leg[2], (leg) => leg[3])];
}

function drawMap(data, element, width) {
  const { places, movers, things } = data;
  const links = withWaysTaken(data);
  const [points, height] = arrange({ places, links }, width);
  const svg = d3.create("svg").attr("viewBox", [0, 0, width, height]).attr("width", width).attr("class", "map");
  const linked = new Set(links.map(([a, b]) => `${a} ${b}`));
  // The point a share of the way from one place to another. Traffic keeps right on a two-way link.
  function along(a, b, share) {
    const [[x, y], [toX, toY]] = [points[a], points[b]];
    if (a === b) return linked.has(`${a} ${a}`) ? [x + 18 * Math.sin(2 * Math.PI * share), y + 18 - 18 * Math.cos(2 * Math.PI * share)] : [x, y];
    const side = linked.has(`${b} ${a}`) ? 4 / (Math.hypot(toX - x, toY - y) || 1) : 0;
    return [x + share * (toX - x) - side * (toY - y), y + share * (toY - y) + side * (toX - x)];
  }
  const drawn = links.filter(([a, b]) => points[a] && points[b]);
  const line = ([a, b]) => d3.line()((a === b ? d3.range(0, 1.01, 0.05) : [0, 1]).map((share) => along(a, b, share)));
  svg.append("path").attr("class", "way").attr("d", drawn.map(line).join(""));
  const arrow = ([a, b]) => {
    const [[x, y], [nextX, nextY]] = [along(a, b, 0.5), along(a, b, 0.51)];
    const angle = Math.atan2(nextY - y, nextX - x);
    const wing = (turn) => [x - 7 * Math.cos(angle + turn), y - 7 * Math.sin(angle + turn)];
    return d3.line()([wing(0.6), [x, y], wing(-0.6)]);
  };
  svg.append("path").attr("class", "arrows").attr("d", drawn.filter(([a, b]) => !linked.has(`${b} ${a}`) && drawn.length <= 400).map(arrow).join(""));
  const stops = [...places.keys()].filter((at) => points[at]);
  svg.append("g").selectAll("circle").data(stops).join("circle").attr("class", "stop").attr("r", stops.length > MOST_NAMED ? 1.5 : 3)
    .attr("cx", (at) => points[at][0]).attr("cy", (at) => points[at][1]).append("title").text((at) => places[at].name);

  // A name that would run into another is left to the pointer.
  const taken = [];
  for (const at of stops.length > MOST_NAMED ? [] : stops) {
    const name = shorten(places[at].name, 18);
    const half = (LETTER * name.length) / 2;
    const x = Math.max(half, Math.min(width - half, points[at][0]));
    const y = [points[at][1] - 13, points[at][1] + 23].find((y) => taken.every((it) => Math.abs(it.y - y) > 13 || Math.abs(it.x - x) > half + it.half + 2));
    if (y === undefined) continue;
    taken.push({ x, y, half });
    svg.append("text").attr("class", "count").attr("x", x).attr("y", y - 4).text(name);
  }

  const layer = svg.append("g");
  const upToTick = d3.bisector((leg) => leg[0]).right;
  // Whatever is ever empty is a vehicle, and is drawn larger than an item.
  const isVehicle = movers.map(([, legs]) => legs.some((leg) => !leg[6]));
  element.show = (now) => {
    const parked = new Map();
    const present = movers.flatMap(([gone, legs], at) => {
      const leg = gone !== null && gone <= now ? null : legs[upToTick(legs, now) - 1];
      if (!leg || !points[leg[2]] || !points[leg[3]]) return [];
      const [start, end, a, b, first, last, isLoaded, thing] = leg;
      const [x, y] = along(a, b, (first + (last - first) * (now < end ? (now - start) / (end - start) : 1)) / 1000);
      // Those on one spot stand round it, so that they can be counted.
      const spot = `${x.toFixed(1)} ${y.toFixed(1)}`;
      const turn = parked.get(spot) ?? 0;
      parked.set(spot, turn + 1);
      const reach = 9 * Math.sqrt(turn);
      return [{ x: x + reach * Math.cos(2.4 * turn), y: y + reach * Math.sin(2.4 * turn), size: isVehicle[at] ? 12 : 7, isLoaded, colour: COLOURS[thing] ?? INK }];
    });
    layer.selectAll("rect").data(present).join("rect").attr("class", "mover").attr("rx", 2)
      .attr("x", (it) => it.x - it.size / 2).attr("y", (it) => it.y - it.size / 2).attr("width", (it) => it.size).attr("height", (it) => it.size)
      .attr("stroke", (it) => it.colour).attr("fill", (it) => (it.isLoaded ? it.colour : "white"));
  };
  if (!element.showTime) play(element, data.from, data.to, d3.sum(movers, ([, legs]) => legs.length) / 2);
  element.showTime(chosenTime);
  return [svg.node(), keyOf(things.map((name) => ({ name: name || "on foot", style: "mover" })))];
}
