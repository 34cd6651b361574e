// Reading one step of a chart, by pointer or with the arrow keys.
import { find } from "./client.js";

const tip = find("#tip", HTMLElement);

/** @type {Element | undefined} */
let shown;

/** @param {Element} [step] */
function read(step) {
  shown = step;
  tip.hidden = !step;
  if (!(step instanceof SVGRectElement)) return;
  const { at = "", note = "" } = step.dataset;
  const when = new Date(at).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit", second: "2-digit" });
  find("span", HTMLElement, tip).textContent = when;
  find("b", HTMLElement, tip).textContent = note;
  const box = step.getBoundingClientRect();
  const middle = box.left + box.width / 2;
  const left = Math.max(8, Math.min(middle - tip.offsetWidth / 2, document.documentElement.clientWidth - tip.offsetWidth - 8));
  tip.style.translate = `${left + scrollX}px ${box.top + scrollY - tip.offsetHeight - 6}px`;
  tip.style.setProperty("--x", `${middle - left}px`);
  tip.style.setProperty("--drop", `${box.height + 6}px`);
}

document.addEventListener("pointerover", ({ target }) => read((target instanceof Element && target.closest(".chart rect")) || undefined));
document.addEventListener("focusin", ({ target }) => {
  read((target instanceof Element && target.matches(".chart svg:focus-visible") && target.lastElementChild) || undefined);
});
document.addEventListener("refreshed", () => read(shown));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") return read();
  const chart = event.target;
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!move || !(chart instanceof Element) || !chart.matches(".chart svg")) return;
  event.preventDefault();
  const steps = [...chart.querySelectorAll("rect")];
  const now = steps.findIndex((step) => step === shown);
  read(now < 0 ? steps.at(-1) : (steps[now + move] ?? shown));
});
