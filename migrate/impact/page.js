"use strict";
// The lists of saves are built here, a few at a time, so that the page opens quickly.
// The types save and part in impact.go say what each short key means.
const causes = JSON.parse(document.getElementById("cause-data").textContent) ?? [];
let saves = JSON.parse(document.getElementById("first-data").textContent) ?? [];
const absent = "–";
const fates = ["loses something", "cannot load", "changes, and loses nothing", "untouched"];

// unpackSaves undoes packSaves, of page.go.
async function unpackSaves() {
  const text = atob(JSON.parse(document.getElementById("save-data").textContent));
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) {
    bytes[i] = text.charCodeAt(i);
  }
  const json = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return await new Response(json).json() ?? [];
}

// element takes text and elements as children. Text is never read as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

function rowView([place, before, after, message]) {
  const line = element("li", "");
  if (place && before === absent && after === absent) {
    line.append(element("code", "", place), " ");
  } else if (place) {
    line.append(element("code", "", place), " ", element("bdi", "value", before), " → ", element("bdi", "value", after), " ");
  }
  line.append(element("bdi", "", message));
  return line;
}

function partView(part) {
  const cause = causes[part.c];
  const rows = part.r ?? [];
  const list = element("ul", "", ...rows.map(rowView));
  if (cause.place && rows.length < part.v) {
    list.append(element("li", "", `${count(part.v - rows.length, "value")} not listed here; --json has them.`));
  }
  const title = element("strong", "", element("code", "", cause.place), " ", element("bdi", "", cause.verb));
  return element("div", "part " + cause.class, title, element("bdi", "note", cause.reason), list);
}

// saveView is a save's name, which opens to show its changes. In the list of one
// cause, part is what that cause does to the save.
function saveView(save, part) {
  const summary = element("summary", "", element("bdi", "name", save.n));
  if (!part) {
    summary.append(element("span", "note", save.l ? `${count(save.l, "value")} lost or lowered` : fates[save.f]));
  } else if (part.v === 1 && part.r) {
    summary.append(element("ul", "", rowView(part.r[0])));
  } else if (causes[part.c].place) {
    summary.append(element("span", "note", count(part.v, "value")));
  }

  const view = element("details", "save", summary);
  view.addEventListener("toggle", () => {
    for (const each of save.p ?? []) {
      view.append(partView(each));
    }
    if (save.t) {
      view.append(element("p", "", "The rest is left out. To see it, run savetool migrate --dry-run with --slot and this save's name."));
    } else if (!save.p) {
      view.append(element("p", "", "No value changes."));
    }
  }, {once: true});
  return view;
}

// showList fills a box with the first few items, and a button for more.
function showList(box, items, viewOf) {
  const more = element("button", "");
  let shown = 0;
  function show(n) {
    more.before(...items.slice(shown, shown + n).map(viewOf));
    shown += n;
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${count(items.length - shown, "save")} left)`;
  }
  more.addEventListener("click", () => show(100));
  box.replaceChildren(more);
  show(10);
}

const fold = text => text.normalize().toLowerCase();

function findSaves() {
  const box = document.getElementById("found");
  const wanted = fold(document.getElementById("find").value.trim());
  let found = saves;
  if (wanted) {
    // A save of exactly that name comes before those whose names only contain it.
    const isExact = save => (" " + fold(save.n)).endsWith(" " + wanted);
    found = saves.filter(save => fold(save.n).includes(wanted));
    found = [...found.filter(isExact), ...found.filter(save => !isExact(save))];
  }
  showList(box, found, save => saveView(save));
  if (found.length === 0) {
    box.append(element("p", "", "No save on this page has that name."));
  } else if (wanted) {
    box.firstChild.open = true;
  }
}

function listSavesOf(card) {
  const cause = Number(card.dataset.cause);
  const hits = [];
  for (const save of saves) {
    const part = save.p?.find(each => each.c === cause);
    if (part) {
      hits.push({save, part});
    }
  }
  hits.sort((a, b) => (b.part.h ?? 0) - (a.part.h ?? 0));

  const box = card.querySelector(".list");
  showList(box, hits, hit => saveView(hit.save, hit.part));
  const missing = Number(card.dataset.saves) - hits.length;
  if (missing > 0) {
    box.append(element("p", "", `${count(missing, "save")} not listed here; --json has them.`));
  }
}

const cards = document.querySelectorAll("article");
document.getElementById("filter").addEventListener("input", event => {
  const wanted = fold(event.target.value.trim());
  for (const card of cards) {
    const cause = causes[card.dataset.cause];
    card.hidden = !fold(`${cause.place} ${cause.verb} ${cause.reason}`).includes(wanted);
  }
});

function showAllSaves(all) {
  saves = all;
  for (const card of cards) {
    const details = card.querySelector("details");
    if (details.open) {
      listSavesOf(card);
    } else {
      details.addEventListener("toggle", () => listSavesOf(card), {once: true});
    }
  }
  document.getElementById("find").addEventListener("input", findSaves);
  findSaves();
}

// The page is drawn with its first few saves. Only then does it unpack the rest, which
// takes longer the more there are.
const ranking = document.getElementById("found");
showList(ranking, saves, save => saveView(save));
new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))
  .then(unpackSaves)
  .then(showAllSaves)
  .catch(error => ranking.append(element("p", "", `The rest of the saves cannot be read: ${error.message}`)))
  .finally(() => ranking.removeAttribute("aria-busy"));
