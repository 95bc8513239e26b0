// Plays recorded runs. It decides nothing: levels, matches and votes all come from the core.
// Frame n shows pose n and the decision made there, which is in row n + 1.
"use strict";
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

const CLOSE_UP_M = 2.6;
const TRAIL_FRAMES = 80;
const APPROACH_FRAMES = 30;
const IN_THE_WAY_MM = 450;
const LAYERS = {
  reflex: ["reflex", "The reflex held it still: a sensor was blind, there was no floor, or it had found no way out."],
  lcs: ["rules", "The rules drove: those that match the sensors vote, and the strongest action wins."],
  fsl: ["route", "The route learner steered, by its best way to the goal."],
  tutor: ["tutor", "A person, or a learner outside the core, chose this action."],
};
const ESCAPING = "It met an edge, was bumped or was stuck, so the reflex backed it off and turned it.";
const GLANCING = "Its view had not changed for a while, so the reflex turned it aside, to see whether it was stuck.";
const UNSEEN = "No sensor was alarmed. The reflex spun it away from something that it had only just seen, or kept it from turning straight back to that.";
const SECOND_LOOK = "It was going back the way that it came. Being curious, it turned round for a second look, whatever the rules said.";
const REASONS = {
  following: "It followed the fuzzy rules of the places near it, which point along the cheapest way to the goal.",
  dodging: "Something was near, so it steered round that before taking up its way again.",
  looking: "It was unsure of its place, so it turned on the spot to see the walls.",
  "keeping out": "A keep-out area or a drop on its plan lay ahead, so it turned away.",
};
const ENDS = {
  missed: "It said that it had arrived, and had not.",
  lost: "It could not tell where it was, so it stopped and said so.",
  blocked: "It found every way to the goal shut.",
  fall: "It fell. This was the last decision before that.",
  contact: "Contact. This was the last decision before it.",
  goal: "It reached the goal.",
  timeout: "The run ended here.",
  log: "The log ends here.",
};

let data, cards, slider;
let replay;
let frame = 0;
let playing = null; // the run's time and the page's, as of the last picture

const lastFrame = () => replay.ms.length - 1;
const layerAt = (row) => data.layers[replay.layer[row]];
const reflexFires = (at) => layerAt(at + 1) === "reflex" && (at === 0 || layerAt(at) !== "reflex");
// Each of the rules' turns counts, but a spin only once, however many decisions it takes.
const turns = (at) => {
  const words = data.actions[replay.action[at + 1]];
  return words.startsWith("turn") || (words.startsWith("spin") && replay.action[at] !== replay.action[at + 1]);
};
const turn = (from, to) => ((to - from) % 360 + 540) % 360 - 180;
const crashed = () => ["contact", "fall"].includes(replay.end);
const metres = (mm) => `${(mm / 1000).toFixed(3)} m`;
const decides = (run, at, rule) =>
  data.layers[run.layer[at + 1]] === "lcs" && data.ballots[run.ballot[at + 1]].decider === rule;

function framesWhere(test, run = replay) {
  return [...run.ms.keys()].slice(0, -1).filter(test);
}

function choose(number, at = 0) {
  replay = data.replays[number];
  const map = cards[number].querySelector("svg");
  one("#scenery").replaceChildren(...map.firstElementChild.cloneNode(true).children);
  one("#stage").classList.toggle("bare", map.classList.contains("bare"));
  one("#which").selectedIndex = number;
  cards.forEach((card, other) => card.classList.toggle("chosen", other === number));
  slider.max = lastFrame();
  const firings = framesWhere(reflexFires);
  one("#ticks").setAttribute("viewBox", `0 0 ${lastFrame() || 1} 1`);
  one("#ticks path").setAttribute("d", firings.map((firing) => `M${firing},0v1`).join(""));
  one("#next-reflex").disabled = !firings.length;
  one("#next-turn").disabled = !framesWhere(turns).length;
  seek(at);
}

function seek(at) {
  pause();
  show(Math.max(0, Math.min(at, lastFrame())));
}

function seekNext(test) {
  const found = framesWhere(test);
  seek(found.find((at) => at > frame) ?? found[0]);
}

function show(at, part = 0) {
  frame = slider.value = at;
  const row = Math.min(at + 1, lastFrame());
  const between = (values) => values[at] + part * (values[row] - values[at]);
  const turned = turn(replay.heading_deg[at], replay.heading_deg[row]);
  drawRover(between(replay.x_mm) / 1000, between(replay.y_mm) / 1000, replay.heading_deg[at] + part * turned);
  one("#clock").value = `${(between(replay.ms) / 1000).toFixed(1)} s`;

  const layer = layerAt(row);
  const ended = at === lastFrame();
  one("#layer").className = `tag ${layer}`;
  one("#layer").textContent = LAYERS[layer][0];
  one("#shell").setAttribute("class", ended && crashed() ? "contact" : layer);
  one("#action").textContent = data.actions[replay.action[row]];
  one("#reason").textContent = ended ? endWords() : reasonWords(at, layer);
  showThought(at, between);
  const ballot = data.ballots[replay.ballot[row]];
  showSenses(replay.ranges_mm[row], ballot);
  if (one("#votes")) showVotes(ballot, layer === "lcs" ? replay.action[row] : null);
}

function endWords() {
  const words = ENDS[replay.end] ?? `It stopped: ${replay.end}.`;
  return replay.why ? `${words} It failed: ${replay.why}.` : words;
}

function reasonWords(at, layer) {
  const ranges = replay.ranges_mm[at + 1];
  const seen = all("#senses tr").map((row, shown) => ({
    name: row.cells[0].textContent, mm: ranges[data.sensors[shown]], alarm: data.alarms_mm[shown],
  }));
  const alarms = seen.filter(({ mm, alarm }) => mm < alarm);
  if (layer === "reflex" && alarms.length) {
    const told = alarms.map(({ name, mm, alarm }) => `${name} read ${metres(mm)}, under its ${metres(alarm)}`);
    return `The reflex overrode the rules, because ${told.join(", and ")}.`;
  }
  if (layer === "reflex" && data.actions[replay.action[at + 1]] !== "stop") {
    let first = at;
    while (!reflexFires(first)) first--;
    const backed = replay.action.slice(first + 1, at + 2).some((action) => data.actions[action] === "back off");
    if (backed) return ESCAPING;
    return isGlance(first) ? GLANCING : UNSEEN;
  }
  if (layer === "lcs" && replay.second_looks.includes(at + 1)) return SECOND_LOOK;
  if (layer === "lcs" && data.levels && !data.ballots[replay.ballot[at + 1]].matched.length) {
    return `No rule matched, so ${data.no_match}.`;
  }
  if (layer !== "fsl") return LAYERS[layer][1];
  if (replay.thought) return REASONS[data.reasons[replay.thought.reason[at + 1]]];
  const nearest = seen.reduce((best, each) => (each.mm < best.mm ? each : best));
  const dodging = nearest.mm < IN_THE_WAY_MM ? ` It steered round what ${nearest.name} saw at ${metres(nearest.mm)}.` : "";
  return `${LAYERS.fsl[1]}${goalWords(at)}${dodging}`;
}

// Nothing else makes the reflex spin first one way and then the other.
function isGlance(first) {
  const spins = new Set();
  for (let row = first + 1; data.layers[replay.layer[row]] === "reflex"; row++) spins.add(replay.action[row]);
  return spins.size > 1;
}

function goalWords(at) {
  if (replay.goals.length !== 1) return "";
  const [dx, dy] = [replay.goals[0][0] - replay.x_mm[at] / 1000, replay.goals[0][1] - replay.y_mm[at] / 1000];
  const off = turn(replay.heading_deg[at], Math.atan2(dy, dx) * 180 / Math.PI);
  return ` The goal was ${Math.hypot(dx, dy).toFixed(1)} m away, ${Math.abs(off).toFixed(0)}° to its ${off > 0 ? "left" : "right"}.`;
}

function tellPlace(x, y, heading) {
  one("#spot").setAttribute("d", `M${x},${y}h0`);
  one("#where").value = [x.toFixed(2), y.toFixed(2), ...(heading === undefined ? [] : [heading])].join(",");
}

function drawRover(x, y, heading) {
  one("#rover").setAttribute("transform", `translate(${x} ${y}) rotate(${heading})`);
  const trail = [];
  for (let at = Math.max(frame - TRAIL_FRAMES, 0); at <= frame; at++) {
    trail.push(`${replay.x_mm[at] / 1000},${replay.y_mm[at] / 1000}`);
  }
  one("#trail").setAttribute("d", `M${trail.join(" ")} ${x},${y}`);
  const whole = one(".card.chosen svg").getAttribute("viewBox");
  const close = `${x - CLOSE_UP_M / 2} ${-y - CLOSE_UP_M / 2} ${CLOSE_UP_M} ${CLOSE_UP_M}`;
  one("#stage").setAttribute("viewBox", one("#follow").checked ? close : whole);
}

function showThought(at, between) {
  const thought = replay.thought;
  one("#ghost").style.display = thought ? "" : "none";
  one("#thought").textContent = "";
  if (!thought) return;
  const [x, y, spread] = [thought.x_mm, thought.y_mm, thought.spread_mm].map((mm) => between(mm) / 1000);
  one("#ghost").setAttribute("transform", `translate(${x} ${y}) rotate(${thought.heading_deg[at]})`);
  one("#spread").setAttribute("r", spread);
  const off = Math.hypot(x - between(replay.x_mm) / 1000, y - between(replay.y_mm) / 1000);
  const give = spread ? `, give or take ${spread.toFixed(2)} m` : "";
  const out = replay.true_pose ? ` That was ${off.toFixed(2)} m out.` : "";
  one("#thought").textContent = `It thought that it was at (${x.toFixed(2)}, ${y.toFixed(2)})${give}.${out}`;
}

function fill(row, share) {
  row.querySelector(".share span").style.width = `${100 * share}%`;
}

function showSenses(ranges, ballot) {
  const cones = all(".cone");
  all("#senses tr").forEach((row, shown) => {
    const sensor = data.sensors[shown];
    const range = Math.min(ranges[sensor], data.far_mm);
    const tint = data.levels ? `level-${ballot.levels[sensor]}` : "";
    cones[shown].setAttribute("transform", `scale(${Math.min(range, data.reaches_mm[shown]) / 1000})`);
    cones[shown].setAttribute("class", `cone ${tint}`);
    row.className = tint;
    fill(row, range / data.far_mm);
    row.cells[2].textContent = range < data.far_mm ? metres(range) : "nothing";
    row.cells[3].textContent = data.levels ? data.levels[ballot.levels[sensor]] : "";
  });
}

function showVotes(ballot, taken) {
  const tied = ballot.tally.filter((votes) => votes && votes === ballot.tally[taken]).length > 1;
  one("#voted").textContent =
    taken === null ? "The rules would have voted" : `The rules voted${tied ? ", and tied" : ""}`;
  if (tied) one("#reason").textContent = "The votes tied. A tie goes to ahead, then right, then left, and to 30° before 60°.";
  for (const row of all("#votes tr")) {
    const action = Number(row.dataset.action);
    row.classList.toggle("taken", action === taken);
    fill(row, ballot.tally[action] / Math.max(...ballot.tally, 1));
    row.cells[2].textContent = ballot.tally[action] / 100 || "";
  }
  const voters = ballot.matched.map((rule) => {
    const row = one(`#rule-${rule}`);
    const strength = Number(row.querySelector(".strength").textContent);
    const won = Number(row.dataset.action) === taken;
    const item = document.createElement("li");
    item.value = rule + 1;
    item.textContent = `${row.querySelector(".words").textContent} (${strength})`;
    item.className = won ? (rule === ballot.decider ? "won decider" : "won") : "";
    return { item, won, strength };
  });
  voters.sort((a, b) => b.won - a.won || b.strength - a.strength);
  one("#matched").replaceChildren(...voters.map(({ item }) => item));
  if (!voters.length) one("#matched").textContent = taken !== null ? `None, so ${data.no_match}.` : "None.";
}

function pause() {
  if (playing) cancelAnimationFrame(playing.request);
  playing = null;
  one("#play").textContent = "Play";
}

function play() {
  if (frame === lastFrame()) show(crashed() ? Math.max(frame - APPROACH_FRAMES, 0) : 0);
  playing = { ms: replay.ms[frame], now: null, request: requestAnimationFrame(tick) };
  one("#play").textContent = "Pause";
}

function tick(now) {
  playing.ms += (now - (playing.now ?? now)) * one("#speed").value;
  playing.now = now;
  let at = frame;
  while (at < lastFrame() && replay.ms[at + 1] <= playing.ms) at++;
  if (at === lastFrame()) return seek(at);
  show(at, (playing.ms - replay.ms[at]) / (replay.ms[at + 1] - replay.ms[at]));
  playing.request = requestAnimationFrame(tick);
}

function visit(number, at) {
  choose(number, at);
  one("#replay").scrollIntoView({ block: "start" });
  slider.focus({ preventScroll: true });
}

// The next moment at which a rule decides: later in this run, or else in the runs after it.
function findRule(rule) {
  const current = data.replays.indexOf(replay);
  for (let step = 0; step <= data.replays.length; step++) {
    const number = (current + step) % data.replays.length;
    const run = data.replays[number];
    const [at] = framesWhere((at) => (step > 0 || at > frame) && decides(run, at, rule), run);
    if (at !== undefined) return [number, at];
  }
}

// Take up the runs that the page now holds.
function setUp() {
  data = JSON.parse(one("#data").textContent);
  cards = all(".card");
  slider = one("#time");
  slider.oninput = () => seek(Number(slider.value));
  one("#play").onclick = () => (playing ? seek(frame) : play());
  one("#back").onclick = () => seek(frame - 1);
  one("#forward").onclick = () => seek(frame + 1);
  one("#next-turn").onclick = () => seekNext(turns);
  one("#next-reflex").onclick = () => seekNext(reflexFires);
  one("#follow").onchange = () => show(frame);
  one("#which").onchange = (event) => choose(event.target.selectedIndex);
  one("#stage").onclick = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(one("#floor").getScreenCTM().inverse());
    tellPlace(x, y);
  };
  one("#stage").onkeydown = (event) => {
    if (event.key === "Enter") tellPlace(replay.x_mm[frame] / 1000, replay.y_mm[frame] / 1000, replay.heading_deg[frame]);
  };
  cards.forEach((card, number) => (card.onclick = () => visit(number, 0)));
  for (const button of all("[data-contact]")) {
    const number = data.replays.findIndex((run) => run.label === button.dataset.contact);
    button.onclick = () => visit(number, Infinity);
  }
  const deciders = new Set();
  for (const run of data.replays) {
    run.layer.forEach((layer, row) => {
      if (row && data.layers[layer] === "lcs") deciders.add(data.ballots[run.ballot[row]].decider);
    });
  }
  for (const button of all("[data-rule]")) {
    const rule = Number(button.dataset.rule);
    button.disabled = !deciders.has(rule);
    button.onclick = () => visit(...findRule(rule));
  }
  choose(0);
}

setUp();
