// Showing a captured page, as a picture and as a list of texts, and telling where a person points.
// Nothing of the site is here but that picture and plain text.
import { element, find } from "./client.js";

const stage = find("#stage", HTMLElement);
const canvas = find(".canvas", HTMLElement, stage);
const picture = find("img", HTMLImageElement, stage);
const texts = find("#texts", HTMLElement);
const search = find("#find", HTMLInputElement);
const views = find("#views", HTMLElement);

/** How many texts the list holds at a time. */
const listed = 1500;

/** @type {Capture | undefined} */
let capture;
/** The spots that the arrow keys go through. @type {Spot[]} */
let reachable = [];
/** @type {Spot | undefined} */
let active;
/** @type {(spot: Spot) => void} */
let pointed = () => {};
/** Where the focus goes back to. @type {HTMLElement} */
let origin = stage;

/** @param {(spot: Spot) => void} listener */
export function onPoint(listener) {
  pointed = listener;
}

/** @param {BoxMark} mark */
function boxesOf({ boxes, name, kind = "" }) {
  const { width = 1, height = 1 } = capture ?? {};
  return boxes.map((b, i) => {
    const box = element("div", { className: `box ${kind} ${b.x + b.width > 0.85 * width ? "wide" : ""}` });
    Object.assign(box.style, { left: `${(100 * b.x) / width}%`, top: `${(100 * b.y) / height}%` });
    Object.assign(box.style, { width: `${(100 * b.width) / width}%`, height: `${(100 * b.height) / height}%` });
    if (name && i === 0) box.append(element("span", {}, name));
    return box;
  });
}

/** @param {BoxMark[]} marks */
export function mark(marks) {
  find("#marks", HTMLElement).replaceChildren(...marks.flatMap(boxesOf));
}

/**
 * Scrolls a part of the viewer, and not the window, until an element is in it.
 * @param {HTMLElement} part
 * @param {Element | null | undefined} inner
 */
function reveal(part, inner) {
  if (!inner) return;
  const [outer, { top, bottom, left, right }] = [part.getBoundingClientRect(), inner.getBoundingClientRect()];
  if (top < outer.top || bottom > outer.bottom) part.scrollTop += top - outer.top - outer.height / 3;
  if (left < outer.left || right > outer.right) part.scrollLeft += left - outer.left - 16;
}

/** Brings the first doubted mark into sight, or else the first of any. */
export function revealMarks() {
  reveal(stage, stage.querySelector("#marks .doubted") ?? stage.querySelector("#marks .box"));
}

/** @param {Spot | undefined} spot */
function activate(spot) {
  active = spot;
  find("#cursor", HTMLElement).replaceChildren(...boxesOf({ boxes: spot?.boxes ?? [] }));
  texts.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  const option = spot && document.getElementById(`spot-${spot.id}`);
  option?.setAttribute("aria-selected", "true");
  for (const owner of [search, texts]) owner.setAttribute("aria-activedescendant", option?.id ?? "");
  return option;
}

/** @param {Spot} spot */
function optionOf({ id, text, label, kind }) {
  const option = element("li", { id: `spot-${id}`, role: "option" }, element("span", { className: "grow value" }, text));
  if (kind === "image") option.prepend(element("span", { className: "badge" }, "Picture"));
  if (label) option.append(element("span", { className: "faint" }, label));
  return option;
}

/** @param {string} text */
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

/** Shows the picture, or the texts that fit the search. */
function arrange() {
  const wanted = folded(search.value);
  const asTexts = !capture?.width || wanted !== "" || find("[value=texts]", HTMLInputElement, views).checked;
  stage.hidden = !capture || asTexts;
  texts.hidden = !capture || !asTexts;
  find("#blank", HTMLElement).hidden = Boolean(capture);
  views.hidden = !capture?.width;
  search.hidden = !capture;
  search.ariaExpanded = String(!texts.hidden);
  const spots = capture?.spots ?? [];
  if (!asTexts) return void (reachable = spots.filter(({ boxes }) => boxes));
  const fitting = spots.filter(({ text, label = "" }) => !wanted || folded(`${text}\n${label}`).includes(wanted));
  reachable = fitting.slice(0, listed);
  const unlisted = fitting.length - reachable.length + (capture?.left_out ?? 0);
  texts.replaceChildren(...reachable.map(optionOf));
  const note = unlisted > 0 ? `${unlisted.toLocaleString("en")} more are not listed.` : reachable.length ? "" : "The page has no such text.";
  if (note) texts.append(element("li", { className: "faint", role: "presentation" }, note));
  // Typing a label finds the value beside it.
  const best = reachable.find(({ label }) => label && folded(label) === wanted) ?? reachable.find(({ text }) => folded(text) === wanted);
  reveal(texts, activate(wanted ? (best ?? reachable[0]) : active));
}

/**
 * Shows a capture or, with none, a message.
 * @param {Capture | undefined} shown
 * @param {string} [message]
 * @param {boolean} [bad]
 */
export function show(shown, message = "", bad = false) {
  capture = shown;
  Object.assign(find("#blank-text", HTMLElement), { textContent: message, className: bad ? "problem" : "" });
  find("#page-title", HTMLElement).textContent = shown?.title ?? "The page";
  find("#page-url", HTMLElement).textContent = shown?.url.replace(/^https?:\/\//, "") ?? "";
  picture.removeAttribute("src");
  if (shown?.width) Object.assign(picture, { width: shown.width, height: shown.height, src: `/api/v1/captures/${shown.id}/picture` });
  search.value = "";
  mark([]);
  activate(undefined);
  arrange();
  stage.scrollTo(0, 0);
  // A narrow window starts where the page's text does.
  const lefts = reachable.flatMap(({ boxes = [] }) => boxes.map(({ x }) => x));
  if (shown?.width) stage.scrollLeft = (lefts.reduce((a, b) => Math.min(a, b), shown.width) / shown.width) * canvas.offsetWidth - 16;
}

/** @param {string} text */
export function hint(text) {
  const place = find("#hint", HTMLElement);
  if (place.textContent !== text) place.textContent = capture ? text : "";
}

/** Gives the focus back to where the last pointing was done. */
export function refocus() {
  if (search.value) {
    search.value = "";
    arrange();
  }
  (origin.hidden ? search : origin).focus({ preventScroll: true });
}

/**
 * Returns the smallest spot at a place in the picture, or else the nearest within a finger's reach.
 * @param {MouseEvent} event
 */
function spotAt({ clientX, clientY }) {
  const frame = canvas.getBoundingClientRect();
  const scale = (capture?.width ?? 1) / frame.width;
  const [x, y] = [(clientX - frame.left) * scale, (clientY - frame.top) * scale];
  let best;
  let [nearest, smallest] = [10 * scale, Infinity];
  for (const spot of reachable) {
    for (const b of spot.boxes ?? []) {
      const distance = Math.hypot(Math.max(b.x - x, 0, x - b.x - b.width), Math.max(b.y - y, 0, y - b.y - b.height));
      if (distance < nearest || (distance === nearest && b.width * b.height < smallest)) [best, nearest, smallest] = [spot, distance, b.width * b.height];
    }
  }
  return best;
}

/**
 * @param {Spot | undefined} spot
 * @param {HTMLElement} from
 */
function point(spot, from) {
  if (!spot) return;
  origin = from;
  activate(spot);
  pointed(spot);
}

canvas.addEventListener("pointermove", (event) => {
  const spot = spotAt(event);
  canvas.classList.toggle("over", Boolean(spot));
  if (spot !== active) activate(spot);
});
canvas.addEventListener("click", (event) => point(spotAt(event), stage));
texts.addEventListener("click", ({ target }) => {
  const id = target instanceof Element ? target.closest("[role=option]")?.id : "";
  point(reachable.find((spot) => `spot-${spot.id}` === id), texts);
});

for (const part of [stage, texts, search]) {
  part.addEventListener("keydown", (event) => {
    const { key } = /** @type {KeyboardEvent} */ (event);
    /** @type {Record<string, number>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 15, PageUp: -15 };
    if (part !== search) Object.assign(steps, { ArrowRight: 1, ArrowLeft: -1, End: Infinity, Home: -Infinity });
    if (key !== "Enter" && !(key in steps)) return;
    event.preventDefault();
    if (key === "Enter") return point(active, part);
    const at = (active ? reachable.indexOf(active) : -1) + steps[key];
    const option = activate(reachable[Math.min(Math.max(at, 0), reachable.length - 1)]);
    if (!texts.hidden) return reveal(texts, option);
    reveal(stage, stage.querySelector("#cursor .box"));
    find("#spoken", HTMLElement).textContent = [active?.label, active?.text].filter(Boolean).join(": ");
  });
}
search.addEventListener("input", arrange);
views.addEventListener("change", arrange);
