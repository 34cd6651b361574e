// Choosing the pages that a taught task is to read.
import { busy, call, counted, element, find, sentence } from "./client.js";
import { mountUpload } from "./upload.js";

const form = find("#reach", HTMLFormElement);
const pasted = find("[name=urls]", HTMLTextAreaElement, form);
const upload = mountUpload((request) => request.set("task", JSON.stringify({ markdown: true })));

/** How many of a person's own addresses are tried. */
const tried = 8;

/** @type {PageSource[]} */
export let sources = [];
/** @type {string[]} */
let uploaded = [];
/** A choice that a person has made stays when a search ends. */
let chosenByHand = false;
let changed = () => {};

/** @param {() => void} listener */
export function onReach(listener) {
  changed = listener;
}

export const choice = () => String(new FormData(form).get("source"));

/** The crawl that is chosen, if any is. @returns {PageSource | undefined} */
export const chosenSource = () => sources[Number(choice())];

export const onlyThisPage = () => choice() === "one";

const pastedLines = () => pasted.value.split("\n").map((line) => line.trim()).filter((line) => line && !line.startsWith("#"));

/** Returns a few of the chosen pages. */
export function samples() {
  const all = { pasted: pastedLines(), file: uploaded }[choice()] ?? chosenSource()?.samples ?? [];
  const step = Math.max(1, all.length / tried);
  return all.slice(0, tried).map((_, i) => all[Math.floor(i * step)]);
}

/**
 * Adds a person's own addresses to a request, if those are chosen.
 * @param {FormData} request
 * @param {string[]} leftOut
 */
export async function addRows(request, leftOut) {
  if (choice() === "listing") throw new Error("Give the listing's address, and press Look.");
  if (choice() === "file") await upload.addTo(request);
  if (choice() !== "pasted") return;
  const lines = pastedLines().filter((line) => !leftOut.includes(line));
  if (lines.length === 0) throw new Error("Paste the addresses of the pages, one to a line.");
  request.set("rows", new File([lines.join("\n")], "pages.txt"));
}

/** @param {PageSource} source */
function described({ kind, title, crawl, found, more, samples }) {
  const pages = counted(found, "page") + (more ? " so far" : "");
  const like = crawl.match ? ` like ${crawl.match.join(" or ")}` : "";
  const next = crawl.next ? `, and on by “${crawl.next.text}”` : "";
  /** @type {Record<string, string[]>} */
  const words = {
    sitemap: ["All that the site's sitemap lists", pages + like],
    listing: [`Those listed on “${title}”`, pages + like + next],
    next: ["This page and those after it", `By “${crawl.next?.text}”, to the last${samples.length ? "" : ". It is a button, so you cannot try or teach the later pages"}`],
    links: ["Those that link to one another", pages + like],
    site: ["All that the site's links lead to", `Pages${like}. It opens every page, which is slow`],
  };
  return element("span", {}, words[kind][0], element("small", {}, words[kind][1]));
}

function arrange() {
  for (const part of ["listing", "pasted", "file"]) find(`#by-${part}`, HTMLElement).hidden = choice() !== part;
  changed();
}

/** Counts searches, so that a slow one cannot replace what a later one found. */
let searches = 0;

/**
 * Offers these ways to other pages.
 * @param {PageSource[]} found
 * @param {boolean} [insist] Choose the first even if a person has chosen something else.
 */
export function offer(found, insist = false) {
  const isFree = insist || !chosenByHand || chosenSource() !== undefined;
  searches++;
  sources = found;
  find("#looking", HTMLElement).textContent = "";
  const options = found.map((source, i) =>
    element("label", {}, element("input", { type: "radio", name: "source", value: String(i) }), described(source)));
  find("#sources", HTMLElement).replaceChildren(...options);
  // A crawl of the whole site is never chosen unasked.
  if (isFree) find(`[name=source][value="${found[0] && found[0].kind !== "site" ? 0 : "one"}"]`, HTMLInputElement).checked = true;
  arrange();
}

/**
 * @param {Capture} capture
 * @param {object} wish
 * @returns {Promise<PageSource[]>}
 */
export const findSources = async (capture, wish) => (await call("POST", `/captures/${capture.id}/sources`, JSON.stringify(wish))).items;

/** The search that is under way, or the last. */
let searching = Promise.resolve();

/**
 * Looks for the site's other pages, and offers what it finds.
 * @param {Capture} capture
 * @param {object} wish
 */
export function search(capture, wish) {
  const [mine, state] = [++searches, find("#looking", HTMLElement)];
  state.textContent = "Looking…";
  searching = findSources(capture, wish).then(
    (found) => {
      if (mine !== searches) return;
      offer(found);
      state.textContent = found.length > 0 ? "" : "rote found no others";
    },
    (error) => void (mine === searches && (state.textContent = sentence(error.message))),
  );
}

/** Waits for the search, unless a person has chosen without it. It throws if that changes the choice that they saw. */
export async function settled() {
  const shown = chosenSource() ?? choice();
  if (!chosenByHand) await searching;
  if (shown !== (chosenSource() ?? choice())) throw new Error("rote has just found other pages, and chosen those. Check the choice, and press again.");
}

/**
 * Brings a choice back after a reload. What was pasted or uploaded is gone.
 * @param {string} value
 */
export function choose(value) {
  for (const radio of form.querySelectorAll("input")) if (radio.name === "source") radio.checked = radio.value === value;
  arrange();
}

/** @param {() => Capture | undefined} example Gives the page that the listing's are like. */
export function onListing(example) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void busy(find("#look", HTMLButtonElement), async () => {
      const [capture, listing] = [example(), find("[name=listing]", HTMLInputElement).value.trim()];
      if (choice() !== "listing") return;
      if (!capture || !listing) throw new Error(capture ? "Give the listing's address." : "Open one of its pages first.");
      offer([...(await findSources(capture, { listing })), ...sources], true);
      find("[name=source]:checked", HTMLElement).focus();
    });
  });
}

form.addEventListener("change", arrange);
// The arrow keys click too, and so does a press on the choice that is already made.
form.addEventListener("click", ({ target }) => void (chosenByHand ||= target instanceof HTMLInputElement && target.name === "source"));
let typing = 0;
pasted.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(changed, 700);
});
form.addEventListener("previewing", async () => {
  await Promise.resolve(); // the preview is asked for just after this event
  const preview = await upload.addTo(new FormData()).catch(() => undefined);
  uploaded = (preview?.sample ?? []).flatMap((cells) => cells.find((cell) => /^https?:\/\//.test(cell)) ?? []);
  changed();
});
