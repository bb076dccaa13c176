// Draws a run's grid and keeps its filters in the URL. Every text goes in as text, never as markup.

const PAGE = 200;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function drawCell(cell, differs) {
  const group = cell.group ? element("span", `group group-${differs ? Math.min(cell.group, 4) : 0}`) : "";
  if (group) group.textContent = cell.group <= 26 ? String.fromCharCode(64 + cell.group) : cell.group;
  const state = element("span", `text-${cell.look}`, cell.sign, element("span", "word", ` ${cell.word}`));
  return element("td", "cell", group, state);
}

function drawRow({ id, link, shape }) {
  const anchor = element("a", "", id);
  anchor.href = link;
  const name = element("th", "id", anchor);
  name.scope = "row";
  if (shape.trend) name.append(" ", element("span", `pill ${shape.trend.look}`, shape.trend.word));
  const differs = shape.cells.some((cell) => cell.group > 1);
  return element("tr", "", name, ...shape.cells.map((cell) => drawCell(cell, differs)));
}

function readRows(grid) {
  const { shapes, links } = JSON.parse(grid.dataset.grid);
  const read = (pair) => {
    const [number, shape] = pair.split(".");
    const [id, key] = globalThis.samebitsCases[number];
    return { id, link: links[number] ?? `case-${key}.html`, shape: shapes[shape] };
  };
  return grid.dataset.rows.split(" ").filter(Boolean).map(read);
}

function setUpGrid(grid) {
  const rows = readRows(grid);
  const controls = Object.fromEntries([...grid.querySelectorAll("[name]")].map((control) => [control.name, control]));
  const kinds = new Set(rows.flatMap(({ shape }) => shape.cells.map((cell) => cell.kind)).filter(Boolean));
  controls.kind.append(...[...kinds].map((kind) => element("option", "", kind)));
  const more = grid.querySelector("#more");
  let limit = PAGE;

  const matches = ({ id, shape }) => {
    const { q, show, kind, target } = controls;
    const cells = target.selectedIndex > 0 ? [shape.cells[target.selectedIndex - 1]] : shape.cells;
    const words = q.value.toLowerCase().split(" ");
    return (
      words.every((word) => id.toLowerCase().includes(word)) &&
      ["", shape.standing, shape.trend?.name].includes(show.value) &&
      (!kind.value || cells.some((cell) => cell.kind === kind.value)) &&
      (!target.value || cells.some((cell) => cell.look === "bad" || cell.look === "wary"))
    );
  };
  const draw = () => {
    const found = rows.filter(matches);
    grid.querySelector("tbody").replaceChildren(...found.slice(0, limit).map(drawRow));
    const shown = found.length > limit ? `, the first ${limit} shown` : "";
    grid.querySelector("#count").textContent = `${found.length} of ${rows.length} cases${shown}.`;
    more.hidden = found.length <= limit;
  };

  const query = new URLSearchParams(location.search);
  for (const [name, control] of Object.entries(controls)) {
    control.value = query.get(name) ?? "";
    if (control.selectedIndex < 0) control.value = "";
  }
  grid.addEventListener("input", () => {
    const chosen = Object.values(controls).filter((control) => control.value);
    const url = new URL(location.href);
    url.search = new URLSearchParams(chosen.map((control) => [control.name, control.value]));
    history.replaceState(null, "", url);
    limit = PAGE;
    draw();
  });
  more.addEventListener("click", () => {
    const first = limit;
    limit *= 3;
    draw();
    grid.querySelectorAll("tbody a")[first].focus();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    controls.q.focus();
  });
  draw();
}

function setUpCopying(button) {
  const code = button.previousElementSibling;
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // Some pages may not use the clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
  });
}

function setUpMoves(diff) {
  diff.addEventListener("mouseover", (event) => {
    const move = event.target.closest("[data-move]")?.dataset.move;
    for (const part of diff.querySelectorAll("[data-move]")) part.classList.toggle("lit", part.dataset.move === move);
  });
}

// An export is read long after it was written.
function showAge(time) {
  const minutes = Math.round((Date.now() - Date.parse(time.dateTime)) / 60000);
  if (minutes < 1) return;
  const [size, unit] = minutes < 90 ? [1, "minute"] : minutes < 36 * 60 ? [60, "hour"] : [24 * 60, "day"];
  time.title = time.textContent;
  time.textContent = new Intl.RelativeTimeFormat("en").format(-Math.round(minutes / size), unit);
}

document.querySelectorAll("#grid").forEach(setUpGrid);
document.querySelectorAll("[data-copy]").forEach(setUpCopying);
document.querySelectorAll(".diff").forEach(setUpMoves);
document.querySelectorAll("time").forEach(showAge);
