// Keeps the player up to date with `trundle watch`. It only asks: nothing here can move a rover.
const ASK_EVERY_MS = 100;
const KEPT = { "#speed": "value", "#follow": "checked" };

function showFault(fault) {
  const box = one("#fault");
  const key = JSON.stringify(fault);
  if (box.dataset.key === key) return;
  box.dataset.key = key;
  box.hidden = !fault;
  box.replaceChildren(fault?.words ?? "");
  for (const line of fault?.lines ?? []) {
    box.append(Object.assign(document.createElement("pre"), { textContent: line }));
  }
}

async function takeNewPage() {
  const page = new DOMParser().parseFromString(await (await fetch("/")).text(), "text/html");
  const [focused, where] = [document.activeElement.id, one("#where").value];
  pause();
  for (const [selector, key] of Object.entries(KEPT)) page.querySelector(selector)[key] = one(selector)[key];
  for (const part of ["header", "main", "#data"]) one(part).replaceWith(page.querySelector(part));
  document.body.dataset.serial = page.body.dataset.serial;
  one("#where").value = where;
  document.getElementById(focused)?.focus({ preventScroll: true });
  setUp();
  play();
}

// A board's latest decisions take the place of the one replay, until the drive has ended.
function follow(latest) {
  Object.assign(data, latest.data);
  one(".card .path:not(.thought)").setAttribute("d", latest.path);
  choose(0, latest.data.replays[0].ms.length - 2);
}

async function ask() {
  try {
    const news = await (await fetch("/news")).json();
    if (String(news.serial) !== document.body.dataset.serial) await takeNewPage();
    else if (news.latest) follow(news.latest);
    showFault(news.fault);
  } catch {
    showFault({ words: "`trundle watch` has ended, so this page no longer changes." });
  }
  setTimeout(ask, ASK_EVERY_MS);
}

one("#follow").checked = false;
play();
ask();
