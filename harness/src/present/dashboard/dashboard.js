// Adds what the pages cannot do alone: a run's grid of cases, copy buttons, curves in diffs, and ages.
// Every text goes into the document as text, never as markup.

const FIRST_ROW_LIMIT = 200;
const GROWTH_OF_ROW_LIMIT = 3;
const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
// The style sheet has the classes group-1 to group-4, and group-0 for a row in which all targets agree.
const GROUP_COLOURS = 4;
const COPIED_MILLISECONDS = 2000;
const SVG = "http://www.w3.org/2000/svg";
const MINUTES_PER_HOUR = 60;
const MINUTES_PER_DAY = 24 * MINUTES_PER_HOUR;

function element(tag, className, ...children) {
  const created = document.createElement(tag);
  if (className) created.className = className;
  created.append(...children);
  return created;
}

// Targets that gave the same output are in one group. Groups count from 1.
function drawGroup(group, groupsInRow) {
  const colour = groupsInRow > 1 ? Math.min(group, GROUP_COLOURS) : 0;
  return element("span", `group group-${colour}`, LETTERS[group - 1] ?? String(group));
}

function drawCell(cell, groupsInRow, target) {
  const drawn = element("td", "cell");
  drawn.dataset.label = target;
  if (cell.group) drawn.append(drawGroup(cell.group, groupsInRow));
  drawn.append(element("span", `text-${cell.look}`, cell.sign, element("span", "word", ` ${cell.word}`)));
  return drawn;
}

function drawRow({ id, link, shape }, targets) {
  const anchor = element(link ? "a" : "span", "", id);
  if (link) anchor.href = link;
  const heading = element("th", "id", anchor);
  heading.scope = "row";
  for (const { look, word } of shape.trends) heading.append(" ", element("span", `pill ${look}`, word));
  const groupsInRow = Math.max(...shape.cells.map((cell) => cell.group));
  return element("tr", "", heading, ...shape.cells.map((cell, column) => drawCell(cell, groupsInRow, targets[column])));
}

// grid.rs describes the data, and writes the list of cases.
function readRows(grid) {
  const { shapes, links, ending, onlyPages } = JSON.parse(grid.dataset.grid);
  const withPage = onlyPages && new Set(onlyPages.map(String));
  const pairs = grid.dataset.rows.split(" ").filter(Boolean);
  return pairs.map((pair) => {
    const [caseNumber, shapeIndex] = pair.split(".");
    const [id, key] = globalThis.samebitsCases[caseNumber];
    const ownPage = !withPage || withPage.has(caseNumber) ? `case-${key}${ending}` : null;
    return { id, link: links[caseNumber] ?? ownPage, shape: shapes[shapeIndex] };
  });
}

// A filter with an empty value lets every row through.
function passesFilters({ id, shape }, { q: search, show, kind, target }) {
  const words = search.value.toLowerCase().split(" ");
  if (!words.every((word) => id.toLowerCase().includes(word))) return false;
  return shape.filters.includes(`${show.value} ${kind.value} ${target.value}`);
}

// The kind in the URL is kept even if this run has no such finding: that may be what the reader wants to see.
function addKindOptions(select, rows) {
  const settings = [...new Set(rows.map((row) => row.shape))].flatMap((shape) => shape.filters);
  const kinds = settings.map((setting) => setting.split(" ")[1]);
  for (const kind of new Set([...kinds, new URLSearchParams(location.search).get("kind")])) {
    if (kind) select.append(element("option", "", kind));
  }
}

function loadFiltersFromUrl(filters) {
  const query = new URLSearchParams(location.search);
  for (const [name, filter] of Object.entries(filters)) {
    filter.value = query.get(name) ?? "";
    // The URL named an option that this run does not have.
    if (filter.selectedIndex < 0) filter.value = "";
  }
}

function saveFiltersInUrl(filters) {
  const query = new URLSearchParams();
  for (const [name, filter] of Object.entries(filters)) {
    if (filter.value) query.append(name, filter.value);
  }
  const url = new URL(location.href);
  url.search = query;
  history.replaceState(null, "", url);
  for (const neighbour of document.querySelectorAll(".steps a")) neighbour.search = query;
}

function focusOnSlash(input) {
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    input.focus();
  });
}

function setUpGrid(grid) {
  const rows = readRows(grid);
  const filters = {};
  for (const filter of grid.querySelectorAll("[name]")) filters[filter.name] = filter;
  const targets = [...grid.querySelectorAll("thead th")].slice(1).map((heading) => heading.textContent);
  const moreButton = grid.querySelector("#more");
  let limit = FIRST_ROW_LIMIT;

  function draw() {
    const matching = rows.filter((row) => passesFilters(row, filters));
    const isCutShort = matching.length > limit;
    const remark = isCutShort ? `, the first ${limit} shown` : "";
    grid.querySelector("tbody").replaceChildren(...matching.slice(0, limit).map((row) => drawRow(row, targets)));
    grid.querySelector("#count").textContent = `${matching.length} of ${rows.length} cases${remark}.`;
    moreButton.hidden = !isCutShort;
  }

  grid.addEventListener("input", () => {
    saveFiltersInUrl(filters);
    limit = FIRST_ROW_LIMIT;
    draw();
  });
  moreButton.addEventListener("click", () => {
    const firstNewRow = limit;
    limit *= GROWTH_OF_ROW_LIMIT;
    draw();
    grid.querySelectorAll("tbody tr")[firstNewRow].querySelector("a")?.focus();
  });
  focusOnSlash(filters.q);
  addKindOptions(filters.kind, rows);
  loadFiltersFromUrl(filters);
  saveFiltersInUrl(filters);
  draw();
}

function setUpCopyButton(button) {
  const code = button.previousElementSibling;
  let reset;
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A browser may deny the page the clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    clearTimeout(reset);
    reset = setTimeout(() => (button.textContent = "Copy"), COPIED_MILLISECONDS);
  });
}

// Lines wrap, so only the browser knows where the two ends of a move are.
function setUpCurves(rows) {
  const joins = document.createElementNS(SVG, "svg");
  joins.classList.add("joins");
  joins.ariaHidden = "true";
  rows.append(joins);
  const middleOf = (line) => line.offsetTop + line.querySelector(".number").offsetHeight / 2;
  new ResizeObserver(() => {
    const width = joins.getBoundingClientRect().width;
    joins.replaceChildren();
    for (const start of rows.querySelectorAll(".left[data-move]")) {
      const end = rows.querySelector(`.right[data-move="${start.dataset.move}"]`);
      if (!end) continue;
      const [from, to] = [middleOf(start), middleOf(end)];
      const curve = document.createElementNS(SVG, "path");
      curve.setAttribute("d", `M0 ${from}C${width / 2} ${from} ${width / 2} ${to} ${width} ${to}`);
      curve.dataset.move = start.dataset.move;
      joins.append(curve);
    }
  }).observe(rows);
}

// Runs with the same findings share a page, and the address says which one is meant.
function setUpStrip(columns) {
  function markCurrent() {
    const current = [...columns.children].find((column) => `#${column.dataset.run}` === location.hash);
    if (!current) return;
    for (const column of columns.children) column.ariaCurrent = column === current ? "true" : null;
    current.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
  addEventListener("hashchange", markCurrent);
  markCurrent();
}

function setUpMenu(menu) {
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !menu.open) return;
    menu.open = false;
    menu.querySelector("summary").focus();
  });
  document.addEventListener("click", (event) => {
    if (!menu.contains(event.target)) menu.open = false;
  });
}

// Lights up both ends of a moved line, and its curve, while the pointer is over one of them.
function setUpMoveHighlights(diff) {
  diff.addEventListener("mouseover", (event) => {
    const move = event.target.closest("[data-move]")?.dataset.move;
    for (const part of diff.querySelectorAll("[data-move]")) {
      part.classList.toggle("lit", part.dataset.move === move);
    }
  });
}

function formatAge(minutes) {
  const relative = new Intl.RelativeTimeFormat("en");
  if (minutes < 1.5 * MINUTES_PER_HOUR) return relative.format(-minutes, "minute");
  if (minutes < 1.5 * MINUTES_PER_DAY) return relative.format(-Math.round(minutes / MINUTES_PER_HOUR), "hour");
  return relative.format(-Math.round(minutes / MINUTES_PER_DAY), "day");
}

// Ages are worked out in the browser, because an export is read long after it was written.
function showAge(time) {
  const minutes = Math.round((Date.now() - Date.parse(time.dateTime)) / 60_000);
  if (minutes < 1) return;
  time.title = time.textContent;
  time.textContent = formatAge(minutes);
}

document.querySelectorAll("#grid").forEach(setUpGrid);
document.querySelectorAll("[data-copy]").forEach(setUpCopyButton);
document.querySelectorAll(".branches").forEach(setUpMenu);
document.querySelectorAll(".columns").forEach(setUpStrip);
document.querySelectorAll(".diff .rows").forEach(setUpCurves);
document.querySelectorAll(".diff").forEach(setUpMoveHighlights);
document.querySelectorAll("time").forEach(showAge);
