// Model time as a reader says it, and the one time that is chosen on the whole page.
"use strict";

const HOUR = 36e5;
const DAY = 24 * HOUR;
const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const plain = (x) => (Math.abs(x) >= 1e7 ? d3.format("~s")(x) : d3.format(",.6~g")(x));
const twoDigits = (x) => String(x).padStart(2, "0");

// The clock of the scenario that an element is in. Dates are civil, so they are all treated as UTC.
function clockOf(element) {
  const { unit, scale, origin } = JSON.parse(element.closest("[data-clock]").dataset.clock);
  const date = (time) => new Date((origin ?? 0) + Math.round(time * scale));
  // A unit in which a length is a handy number, and how many of the model's it holds.
  const handy = (length, least) => {
    const units = [["days", DAY], ["hours", HOUR], ["minutes", 6e4], ["seconds", 1e3]];
    const [name, size] = scale ? units.find(([, size]) => length * scale >= least * size) ?? units.at(-1) : [unit];
    return [name, scale ? size / scale : 1];
  };
  return {
    handy,
    // A moment, as exactly as a difference of `step` calls for.
    label(time, step) {
      if (!scale || step * scale < 1e3) return `${d3.format(`,.${Math.min(20, d3.precisionFixed(step))}f`)(time)} ${unit}`;
      const hours = d3.utcFormat(step * scale >= DAY ? "" : step * scale >= 3e4 ? " %H:%M" : " %H:%M:%S")(date(time));
      if (origin !== null) return d3.utcFormat("%a %-d %b %Y")(date(time)) + hours;
      const day = Math.floor(date(time) / DAY);
      return `day ${day + 1} (${WEEKDAYS[day % 7]})${hours}`;
    },
    axis(end, count) {
      if (origin === null) {
        const [name, size] = handy(end, 3);
        return { label: `${name} from the start`, ticks: d3.ticks(0, end / size, count).map((it) => it * size), tickFormat: (it) => plain(it / size) };
      }
      const dates = d3.utcTicks(date(0), date(end), count);
      const pattern = (it) => (it % 6e4 ? "%H:%M:%S" : it % DAY ? "%H:%M" : end * scale > 400 * DAY ? "%b %Y" : "%-d %b");
      const label = [0, end].map((it) => d3.utcFormat("%-d %b %Y")(date(it)));
      return { label: [...new Set(label)].join(" to "), ticks: dates.map((it) => (it - origin) / scale), tickFormat: (it) => d3.utcFormat(pattern(date(it)))(date(it)) };
    },
  };
}

// A click on a chart or a move of a replay chooses a time, and all the others follow.
let chosenTime = null;
function chooseTime(time, source) {
  chosenTime = time;
  for (const element of document.querySelectorAll("[data-chart]:not(:empty)")) {
    if (element !== source) element.showTime?.(time);
  }
}
