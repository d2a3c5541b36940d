// Sorting, filters and the task map. Text enters the page as text nodes only; the page's
// Content-Security-Policy refuses every way of parsing it as markup.
"use strict";

const PAGE_ROWS = 25;
const MOST_COLUMNS = 6;
const collator = new Intl.Collator("en", { numeric: true });

/** What the reader has set. It lives in the history's entry, so Back and Reload bring it back. */
const kept = history.state?.kept ?? {};

/** `left` is where a link is about to lead, so that Back can return the keyboard to it. */
function save(left) {
  try {
    history.replaceState({ kept, left }, "");
  } catch {
    // Browsers limit how often. The next change saves this one too.
  }
}

function keep(key, value) {
  kept[key] = value;
  save();
}

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (text, onclick) => element("button", { type: "button", onclick }, text);
const counted = (count) => count.toLocaleString("en");

function searchBox(label) {
  // A browser that restored the text by itself would not filter by it.
  return element("input", { type: "search", autocomplete: "off", placeholder: label, ariaLabel: label });
}

const matches = (text, query) => query.toLowerCase().split(/\s+/).every((word) => text.includes(word));

/** Numbers by value and before text; text as a person would file it. */
function compare(a, b) {
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return typeof a === "number" ? a - b : collator.compare(a, b);
}

/** Makes a column's heading a button that calls `sort` with 1 or -1, `first` at first. `name` is the table's. */
function sortBy(name, heading, first, sort) {
  const apply = (direction) => {
    for (const other of heading.parentNode.children) other.ariaSort = null;
    heading.ariaSort = direction > 0 ? "ascending" : "descending";
    sort(direction);
  };
  const press = button("", () => {
    const now = { ascending: 1, descending: -1 }[heading.ariaSort];
    const direction = now ? -now : first;
    keep(`${name} sort`, [heading.cellIndex, direction]);
    apply(direction);
  });
  press.append(...heading.childNodes);
  heading.append(press);
  const [column, direction] = kept[`${name} sort`] ?? [];
  if (column === heading.cellIndex) apply(direction);
}

/** Gives `controls` their kept values, and a button that empties them. `apply` runs now, and at each change. */
function filterBy(name, controls, apply) {
  const values = () => controls.map((it) => it.value);
  const refresh = () => {
    clear.hidden = !values().some(Boolean);
    apply();
  };
  const changed = () => {
    keep(`${name} filters`, values());
    refresh();
  };
  const clear = button("Clear filters", () => {
    controls.forEach((it) => (it.value = ""));
    controls[0].focus();
    changed();
  });
  controls.forEach((it, at) => {
    it.value = kept[`${name} filters`]?.[at] ?? "";
    if (it.selectedIndex < 0) it.value = "";
    it.oninput = changed;
  });
  refresh();
  return element("div", { className: "controls" }, ...controls, clear);
}

function sortKey(cell) {
  const text = (cell?.dataset.sort ?? cell?.textContent ?? "").trim();
  const figure = /^([-−+]?)\$?(\d+(?:\.\d+)?)(?:%|\s|$)/.exec(text);
  return figure ? Number(figure[2]) * (/[-−]/.test(figure[1]) ? -1 : 1) : text;
}

function enliven(table, at) {
  const name = `table ${at}`;
  const body = table.tBodies[0];
  const rows = [...body.rows];
  if (rows.length < 2) return;
  table.querySelectorAll("thead th:not(.plot)").forEach((heading) => {
    if (!heading.textContent) return;
    sortBy(name, heading, 1, (direction) => {
      const keyed = rows.map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
      keyed.sort(([a], [b]) => direction * compare(a, b));
      keyed.forEach(([, row]) => body.append(row));
    });
  });
  if (rows.length <= 10) return;
  const texts = rows.map((row) => [...row.cells].map((it) => it.textContent).join(" ").toLowerCase());
  const status = element("span", { className: "dim", role: "status" });
  const search = searchBox("Filter rows");
  const controls = filterBy(name, [search], () => {
    rows.forEach((row, at) => (row.hidden = !matches(texts[at], search.value)));
    status.textContent = search.value && `${counted(rows.filter((row) => !row.hidden).length)} of ${counted(rows.length)}`;
  });
  controls.append(status);
  table.parentNode.before(controls);
}

/** One side of a task: its counts by the index of the outcome. */
function side(pairs) {
  const counts = new Map(pairs);
  const samples = pairs.reduce((sum, [, count]) => sum + count, 0);
  const count = (outcome) => counts.get(outcome) ?? 0;
  return { counts, samples, count, share: (outcome) => count(outcome) / (samples || 1) };
}

/** A row of `map` in tasks.rs. */
function readTask([id, before, after, expected, tags, moved, replies], order) {
  const task = { id, before: side(before), after: side(after), expected, tags, moved, replies, order };
  task.outcomes = [...new Set([...task.before.counts.keys(), ...task.after.counts.keys()])];
  task.change = (outcome) => task.after.share(outcome) - task.before.share(outcome);
  task.text = [id, ...tags].join(" ").toLowerCase();
  return task;
}

const SHOWN = {
  "Moved tasks": (task) => task.moved !== null,
  "Unsteady tasks": (task) => task.before.counts.size > 1 || task.after.counts.size > 1,
  "Not as expected": (task) => task.expected !== null && task.after.count(task.expected) < task.after.samples,
};

function outcomeCell(task, outcome, paint) {
  if (!task.outcomes.includes(outcome)) return element("td", { className: "cell wide empty" }, "·");
  const { before, after } = task;
  const bar = (className, share) => {
    const made = element("i", { className });
    made.style.width = `${100 * share}%`;
    return made;
  };
  const text = `${before.count(outcome)}/${before.samples} → ${after.count(outcome)}/${after.samples}`;
  return element("td", { className: `cell wide ${paint}` }, element("span", {}, text),
    bar("before", before.share(outcome)), bar("after", after.share(outcome)));
}

/** A menu of `[label, test]`, which is left out where it offers no choice. */
function menu(label, all, choices) {
  const options = [[all, () => true], ...choices];
  const made = element("select", { ariaLabel: label, hidden: !choices.length });
  made.setAttribute("autocomplete", "off");
  options.forEach(([text], at) => made.append(element("option", { value: at ? `${at} ${text}` : "" }, text)));
  return { element: made, test: (task) => options[made.selectedIndex][1](task) };
}

let isPrinting = false;

/** Only one page of rows is in the document, however many tasks there are, except to print. Gives what redraws them. */
function drawMap(holder) {
  const { outcomes, rows } = JSON.parse(holder.dataset.map);
  const map = holder.closest(".card").id;
  const tasks = rows.map(readTask);
  const name = (outcome) => outcomes[outcome].name;
  const swatch = (outcome) => element("span", { className: `swatch ${outcomes[outcome].paint}` }, name(outcome));
  const uses = outcomes.map(() => 0);
  tasks.forEach((task) => task.outcomes.forEach((outcome) => uses[outcome]++));
  const seen = [...outcomes.keys()].filter((outcome) => uses[outcome]);
  const columns = seen.toSorted((a, b) => uses[b] - uses[a]).slice(0, MOST_COLUMNS).sort((a, b) => a - b);
  const hasRest = columns.length < seen.length;
  const hasExpected = tasks.some((task) => task.expected !== null);
  const expected = (task) => (task.expected === null ? "" : name(task.expected));
  const commonestFirst = (side) => [...side.counts].sort(([, a], [, b]) => b - a);
  let [sorted, found, page, isDrawn] = [tasks, tasks, kept[`${map} page`] ?? 0, false];

  const filter = () => {
    found = sorted.filter((task) => matches(task.text, search.value) && menus.every((it) => it.test(task)));
    if (isDrawn) turnTo(0);
  };
  const search = searchBox("Filter tasks by name or tag");
  const tags = [...new Set(tasks.flatMap((task) => task.tags))].sort(collator.compare);
  const kinds = Object.entries(SHOWN).map(([text, test]) => [text, test, tasks.filter(test).length]);
  const menus = [
    menu("Show", `All tasks (${counted(tasks.length)})`,
      kinds.filter(([, , count]) => count).map(([text, test, count]) => [`${text} (${counted(count)})`, test])),
    menu("Outcome", "Any outcome", seen.map((it) => [name(it), (task) => task.outcomes.includes(it)])),
    menu("Tag", "Any tag", tags.map((tag) => [tag, (task) => task.tags.includes(tag)])),
  ];
  const controls = filterBy(map, [search, ...menus.map((it) => it.element)], filter);

  // A phone and paper have no room for a column an outcome (`wide`), and get one a side (`narrow`).
  const headings = element("tr");
  const column = (title, first, key, className = "") => {
    const heading = headings.appendChild(element("th", { scope: "col", className }, title));
    sortBy(map, heading, first, (direction) => {
      sorted = tasks.toSorted((a, b) => direction * compare(key(a), key(b)));
      filter();
    });
    return heading;
  };
  column("Task", 1, (task) => task.id);
  const moved = column("Moved", -1, (task) => -task.order, "wide");
  if (!kept[`${map} sort`]) moved.ariaSort = "descending";
  if (hasExpected) column("Expected", 1, expected);
  for (const outcome of columns) column(swatch(outcome), -1, (task) => task.change(outcome), "name wide");
  if (hasRest) headings.append(element("th", { scope: "col", className: "wide" }, "Other outcomes"));
  column("Before", 1, (task) => commonestFirst(task.before)[0]?.[0] ?? "", "narrow");
  column("After", 1, (task) => commonestFirst(task.after)[0]?.[0] ?? "", "narrow");

  const row = (task) => {
    const title = task.replies ? element("a", { href: `#${task.replies}` }, task.id) : task.id;
    const made = element("tr", {},
      element("th", { scope: "row", className: "name" }, title, element("small", {}, task.tags.join(", ")),
        element("small", { className: "narrow" }, task.moved === null ? "" : `moved: ${task.moved}`)),
      element("td", { className: "wide moved" }, task.moved ?? ""));
    if (hasExpected) made.append(element("td", { className: "name" }, expected(task)));
    made.append(...columns.map((outcome) => outcomeCell(task, outcome, outcomes[outcome].paint)));
    const { before, after } = task;
    if (hasRest) {
      const rest = task.outcomes.filter((it) => !columns.includes(it)).map((it) =>
        element("span", {}, `${name(it)} ${before.count(it)}/${before.samples} → ${after.count(it)}/${after.samples}`));
      made.append(element("td", { className: "cell wide rest name" }, ...rest));
    }
    for (const side of [before, after]) {
      const lines = commonestFirst(side).map(([outcome, count]) =>
        element("div", {}, swatch(outcome), side.samples > 1 ? ` ${count}/${side.samples}` : ""));
      made.append(element("td", { className: "narrow" }, ...lines));
    }
    return made;
  };

  const body = element("tbody");
  const status = element("span", { className: "dim", role: "status" });
  const turner = (text, step) => button(text, () => {
    const was = page;
    turnTo(page + step);
    if (page !== was && controls.getBoundingClientRect().top < 0) controls.scrollIntoView();
  });
  const [back, on] = [turner("Previous", -1), turner("Next", 1)];
  function turnTo(wanted) {
    page = wanted;
    draw();
    keep(`${map} page`, page);
  }
  function draw() {
    const last = Math.max(0, Math.ceil(found.length / PAGE_ROWS) - 1);
    page = Math.min(Math.max(page, 0), last);
    const from = page * PAGE_ROWS;
    const shown = isPrinting ? found : found.slice(from, from + PAGE_ROWS);
    body.replaceChildren();
    shown.forEach((task) => body.append(row(task)));
    if (isPrinting) status.textContent = `${counted(found.length)} of ${counted(tasks.length)} tasks`;
    else if (shown.length) status.textContent = `${counted(from + 1)}–${counted(from + shown.length)} of ${counted(found.length)}`;
    else status.textContent = "No task matches";
    // A button that is `disabled` would lose the keyboard's focus.
    back.ariaDisabled = String(page === 0);
    on.ariaDisabled = String(page === last);
    back.hidden = on.hidden = last === 0;
  }
  draw();
  isDrawn = true;
  const table = element("table", {}, element("thead", {}, headings), body);
  holder.replaceChildren(
    controls,
    element("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel: "Tasks by outcomes" }, table),
    element("div", { className: "controls" }, status, back, on));
  return draw;
}

/** Each map that is drawn, with what redraws it. */
const maps = new Map();

function drawOpenMaps() {
  for (const holder of document.querySelectorAll("details.card[open] [data-map]")) {
    if (!maps.has(holder)) maps.set(holder, drawMap(holder));
  }
}

const folds = [...document.querySelectorAll("details")];
const openFolds = () => folds.map((it) => it.open);
const setFolds = (open) => folds.forEach((it, at) => (it.open = open[at] ?? it.open));

/** Paper cannot unfold a panel or turn a table's page. */
function offerPrint() {
  let onScreen;
  const set = (wanted) => {
    if (wanted === isPrinting) return;
    isPrinting = wanted;
    if (wanted) onScreen = openFolds();
    setFolds(wanted ? folds.map(() => true) : onScreen);
    maps.forEach((draw) => draw());
    drawOpenMaps();
  };
  addEventListener("beforeprint", () => set(true));
  addEventListener("afterprint", () => set(false));
  matchMedia("print").addEventListener("change", (event) => set(event.matches));
}

/** Opens what a link points to, and takes the window and the keyboard there. */
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let it = target; it; it = it.parentElement) if (it.matches("details")) it.open = true;
  drawOpenMaps();
  (target?.querySelector("summary") ?? target)?.focus();
  target?.scrollIntoView();
}

function offerCopy(command) {
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(command.textContent);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(command);
      copy.textContent = "Selected";
    }
  });
  command.after(Object.assign(copy, { className: "copy", onblur: () => (copy.textContent = "Copy") }));
}

function offerTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const label = () => (toggle.textContent = isDark() ? "Light theme" : "Dark theme");
  const toggle = button("", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    label();
  });
  system.addEventListener("change", label);
  label();
  document.querySelector("header").append(toggle);
}

offerTheme();
document.querySelectorAll("table.sortable").forEach(enliven);
document.querySelectorAll(".command").forEach(offerCopy);
offerPrint();
setFolds(kept.folds ?? []);
drawOpenMaps();
// On a return to the page, the browser puts the window where it was.
if (!history.state) reveal(location.hash);

document.addEventListener("toggle", () => {
  drawOpenMaps();
  if (!isPrinting && String(kept.folds) !== String(openFolds())) keep("folds", openFolds());
}, true);

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  save(link.hash);
  location.hash = link.hash;
  reveal(link.hash);
  save();
});

addEventListener("popstate", ({ state }) => {
  if (!state) return reveal(location.hash);
  const link = [...document.links].find((it) => it.hash === state.left);
  link?.focus({ preventScroll: true });
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  const boxes = [...document.querySelectorAll("input[type=search]")].filter((it) => it.checkVisibility());
  const card = event.target.closest(".card");
  const box = boxes.find((it) => card?.contains(it)) ?? boxes[0];
  if (!box) return;
  event.preventDefault();
  box.focus();
});
