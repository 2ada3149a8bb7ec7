// Every page works without this. It keeps a page current, and adds the keyboard.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const main = document.querySelector("main");
// The only markup that is ever parsed here is a page of the console's own.
const trusted = window.trustedTypes?.createPolicy("page", { createHTML: (text) => text });
document.documentElement.classList.add("scripted");

// Times

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "short" });
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];

function onTheClock(moment) {
  const isToday = moment.toDateString() === new Date().toDateString();
  const day = isToday ? "" : `${moment.toLocaleDateString([], { day: "numeric", month: "short" })}, `;
  return day + moment.toLocaleTimeString([], { hourCycle: "h23" });
}

function showTimes(within = document) {
  for (const time of all("time[datetime]", within)) {
    const moment = new Date(time.dateTime);
    const seconds = (moment - Date.now()) / 1000;
    const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
    time.title = moment.toLocaleString();
    if ("clock" in time.dataset) time.textContent = onTheClock(moment);
    else if (Math.abs(seconds) > 30 * 86400) time.textContent = moment.toLocaleDateString();
    else time.textContent = unit ? relative.format(Math.round(seconds / size), unit) : seconds > 5 ? "within a minute" : "just now";
  }
}
showTimes();
setInterval(showTimes, 20000);

// Keeping the page current

const served = new Map(all("[data-live]").map((part) => [part.id, part.innerHTML.replace(/<time.*?<\/time>/g, "")]));
const news = Object.assign(document.createElement("button"), { className: "main news", textContent: "Show what has changed" });
const held = new Map();

// A button must not move from under a finger, nor a half-made edit vanish.
function isInUse(part) {
  const isCalm = part.dataset.live === "calm" && part.querySelector("[data-item]");
  const isAimedAt = part.matches(":hover, :focus-within") || matchMedia("(hover: none)").matches;
  return part.querySelector("[data-changed]") || (isCalm && isAimedAt);
}

function put(fresh) {
  const part = document.getElementById(fresh.id);
  const open = all("details[open][id]", part).map((details) => details.id);
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  showTimes(fresh);
  part.replaceWith(fresh);
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  held.delete(fresh.id);
}

// The page stays as it is, with whatever was typed into it, and says why it is no longer current.
const ended = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert" });

function end(why) {
  stream?.close();
  tell("away", "Not live");
  ended.textContent = `${why} This page no longer updates, and its forms do nothing. Reload it to go on.`;
  main.prepend(ended);
}

async function load(address, how = {}) {
  const headers = { "x-ticketplan-refresh": "1", "x-ticketplan-viewer": main.dataset.viewer };
  const answer = await fetch(address, { ...how, headers });
  if (answer.status === 412) end("This browser has signed in as another user, or to another tenant.");
  else if (answer.redirected && document.querySelector("[data-changed]")) end("Your session has ended.");
  else if (answer.redirected) location.reload();
  else ended.remove();
  if (!answer.ok || answer.redirected) throw new Error(answer.statusText);
  const text = await answer.text();
  return new DOMParser().parseFromString(trusted?.createHTML(text) ?? text, "text/html");
}

function take(page, { evenIfInUse = false } = {}) {
  for (const fresh of all("[data-live]", page)) {
    const part = document.getElementById(fresh.id);
    const content = fresh.innerHTML.replace(/<time.*?<\/time>/g, "");
    if (!part || (served.get(fresh.id) === content && !evenIfInUse)) continue;
    served.set(fresh.id, content);
    // What no longer waits for anyone can go at once, since nothing takes its place.
    const isEmptied = part.dataset.live === "calm" && !fresh.querySelector("[data-item]") && !part.querySelector("[data-changed]");
    if (isInUse(part) && !evenIfInUse && !isEmptied) held.set(fresh.id, fresh);
    else put(fresh);
  }
  if (held.size) main.append(news);
  else news.remove();
}

news.addEventListener("click", () => {
  [...held.values()].forEach(put);
  news.remove();
});

let isRefreshing = false;
let isStale = false;

async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale) {
    let pause = Number(main.dataset.every ?? 2000);
    isStale = false;
    try {
      const page = await load(location.href);
      take(page);
      isStale ||= page.querySelector("[data-behind]") !== null;
    } catch {
      [isStale, pause] = [!document.hidden && !ended.isConnected, 2000];
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  isRefreshing = false;
}

let stream;
let lastId = "";

function tell(state, words) {
  Object.assign(document.getElementById("connection"), { textContent: words }).dataset.state = state;
}

function hear(event) {
  lastId = event.lastEventId;
  const { status, text } = JSON.parse(event.data);
  const bubble = document.querySelector("[data-writing]");
  if (event.type !== "CHAT" || status !== "writing") refresh();
  else if (bubble) {
    bubble.hidden = false;
    bubble.querySelector(".said").textContent = text;
  }
}

function listen() {
  stream?.close();
  // A browser opens six connections to a server at most, so a tab in the background gives its own back.
  if (document.hidden || ended.isConnected) return;
  const address = new URL(main.dataset.stream, location);
  address.searchParams.set("viewer", main.dataset.viewer);
  if (lastId) address.searchParams.set("after", lastId);
  const source = (stream = new EventSource(address));
  for (const type of ["PROCESSING", "CHAT", "ERROR", "CHANGE"]) source.addEventListener(type, hear);
  source.onopen = () => tell("live", "Live");
  source.onerror = () => {
    tell("away", "Reconnecting…");
    // It tries again by itself after a broken connection, but not after a proxy's error or the end of the session.
    if (source.readyState === EventSource.CLOSED) setTimeout(begin, 2000);
  };
}

// From the page as it is now, and not through all that has happened meanwhile.
async function begin() {
  try {
    const page = await load(location.href);
    take(page);
    [main.dataset.stream, lastId] = [page.querySelector("main").dataset.stream, ""];
  } catch {
    // The stream will fail too, and come back here.
  }
  listen();
}

if (main.dataset.stream) {
  listen();
  document.addEventListener("visibilitychange", () => (document.hidden ? listen() : begin()));
  if (document.querySelector("[data-behind]")) refresh();
}

// Forms

let asked = 0;

document.addEventListener("input", async ({ target }) => {
  const { form } = target;
  if (!form?.matches("[data-on-change]")) return form?.setAttribute("data-changed", "");
  const number = ++asked;
  try {
    const page = await load(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
    if (number === asked) take(page, { evenIfInUse: true });
  } catch {
    if (!ended.isConnected) form.submit();
  }
});

document.addEventListener("submit", (event) => {
  const button = event.submitter;
  if (button?.dataset.confirm) {
    event.preventDefault();
    button.textContent = button.ariaLabel = button.dataset.confirm;
    delete button.dataset.confirm;
  } else if (button?.dataset.busy) {
    button.textContent = button.dataset.busy;
  }
  // The next page goes on at the same place in the list.
  const item = event.target.closest("[data-item]");
  if (item) sessionStorage.setItem("place", all("[data-item]").indexOf(item));
});

if (sessionStorage.getItem("place") !== null) {
  const items = all("[data-item]");
  items[Math.min(Number(sessionStorage.getItem("place")), items.length - 1)]?.focus();
  sessionStorage.removeItem("place");
}

// Checking a draft loads the page anew, and its author goes on where they were.
const draft = document.getElementById("draft");
if (draft) {
  draft.scrollTop = Number(sessionStorage.getItem("draft"));
  draft.form.addEventListener("submit", () => sessionStorage.setItem("draft", draft.scrollTop));
}
sessionStorage.removeItem("draft");

document.addEventListener("click", (event) => {
  const line = event.target.closest("[data-line]")?.dataset.line;
  if (!line) return;
  event.preventDefault();
  const lines = draft.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  draft.focus();
  draft.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  draft.scrollTop = ((line - 5) * draft.scrollHeight) / lines.length;
});

// The keyboard

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // Enter in a note would press the form's first button, which approves.
  if (key === "Enter" && target.matches("[data-no-enter]")) return event.preventDefault();
  if (key === "Escape") return target.closest("[data-item]")?.focus();
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, textarea, select")) return;
  const items = all("[data-item]");
  const item = target.closest("[data-item]");
  if (key === "j" || key === "k") {
    const next = item ? items.indexOf(item) + (key === "j" ? 1 : -1) : 0;
    items[next]?.focus();
  } else if (key === "/" && document.querySelector("[data-search]")) {
    event.preventDefault();
    document.querySelector("[data-search]").focus();
  } else if (item && (key === "o" || (key === "Enter" && target === item))) {
    item.querySelector("[data-open]")?.click();
  } else if (item && !event.repeat) {
    // Twice, so that one stray key pays no refund.
    if (target.dataset.key === key) target.click();
    else all("[data-key]", item).find((button) => button.dataset.key === key)?.focus();
  }
});

// The policy's graph

function follow({ target }) {
  const node = target.closest("[data-node]");
  const graph = document.querySelector(".graph");
  const near = new Set([node?.dataset.node]);
  for (const edge of all("[data-ends]", graph)) {
    const ends = edge.dataset.ends.split(" ");
    if (edge.classList.toggle("near", ends.includes(node?.dataset.node))) ends.forEach((end) => near.add(end));
  }
  for (const other of all("[data-node]", graph)) other.classList.toggle("near", near.has(other.dataset.node));
  graph.classList.toggle("following", node !== null);
  if (node) document.getElementById("graph-hint").textContent = node.querySelector("title").textContent;
}

for (const type of ["pointerover", "focusin"]) document.querySelector(".graph")?.addEventListener(type, follow);
