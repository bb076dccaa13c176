// Adds what the pages cannot do alone: a run's grid of cases, copy buttons, highlights in diffs, and ages.
// Every text goes into the document as text, never as markup.

const FIRST_ROW_LIMIT = 200;
const GROWTH_OF_ROW_LIMIT = 3;
const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
// The style sheet has the classes group-1 to group-4, and group-0 for a row in which all targets agree.
const GROUP_COLOURS = 4;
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

function drawCell(cell, groupsInRow) {
  const drawn = element("td", "cell");
  if (cell.group) drawn.append(drawGroup(cell.group, groupsInRow));
  drawn.append(element("span", `text-${cell.look}`, cell.sign, element("span", "word", ` ${cell.word}`)));
  return drawn;
}

function drawRow({ id, link, shape }) {
  const anchor = element("a", "", id);
  anchor.href = link;
  const heading = element("th", "id", anchor);
  heading.scope = "row";
  if (shape.trend) heading.append(" ", element("span", `pill ${shape.trend.look}`, shape.trend.word));
  const groupsInRow = Math.max(...shape.cells.map((cell) => cell.group));
  return element("tr", "", heading, ...shape.cells.map((cell) => drawCell(cell, groupsInRow)));
}

// grid.rs describes the data, and writes the list of cases.
function readRows(grid) {
  const { shapes, links } = JSON.parse(grid.dataset.grid);
  const pairs = grid.dataset.rows.split(" ").filter(Boolean);
  return pairs.map((pair) => {
    const [caseNumber, shapeIndex] = pair.split(".");
    const [id, key] = globalThis.samebitsCases[caseNumber];
    return { id, link: links[caseNumber] ?? `case-${key}.html`, shape: shapes[shapeIndex] };
  });
}

// A filter with an empty value lets every row through.
function passesFilters({ id, shape }, { q: search, show, kind, target }) {
  const words = search.value.toLowerCase().split(" ");
  if (!words.every((word) => id.toLowerCase().includes(word))) return false;
  if (show.value && show.value !== shape.standing && show.value !== shape.trend?.name) return false;
  // The first option is "any", and the others are in the order of the cells.
  const cells = target.selectedIndex > 0 ? [shape.cells[target.selectedIndex - 1]] : shape.cells;
  if (kind.value && !cells.some((cell) => cell.kind === kind.value)) return false;
  if (target.value && !cells.some((cell) => cell.look === "bad" || cell.look === "wary")) return false;
  return true;
}

function addKindOptions(select, rows) {
  const cells = rows.flatMap((row) => row.shape.cells);
  for (const kind of new Set(cells.map((cell) => cell.kind))) {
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
  const moreButton = grid.querySelector("#more");
  let limit = FIRST_ROW_LIMIT;

  function draw() {
    const matching = rows.filter((row) => passesFilters(row, filters));
    const isCutShort = matching.length > limit;
    const remark = isCutShort ? `, the first ${limit} shown` : "";
    grid.querySelector("tbody").replaceChildren(...matching.slice(0, limit).map(drawRow));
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
    grid.querySelectorAll("tbody a")[firstNewRow].focus();
  });
  focusOnSlash(filters.q);
  addKindOptions(filters.kind, rows);
  loadFiltersFromUrl(filters);
  draw();
}

function setUpCopyButton(button) {
  const code = button.previousElementSibling;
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
document.querySelectorAll(".diff").forEach(setUpMoveHighlights);
document.querySelectorAll("time").forEach(showAge);
