// The page on which a person teaches a new task by pointing.
import { busy, call, counted, element, find, sentence, toast } from "./client.js";
import { accept, dataOf, guessOf, isExample, newPage, rowCount, schemaOf, spelled, valueOf } from "./lesson.js";
import { addRows, choice, choose, chosenSource, findSources, offer, onListing, onlyThisPage, onReach, samples, search, settled, sources } from "./reach.js";
import { drawSheet, mountSheet, pointAtNext, showPage } from "./sheet.js";

const address = find("#address", HTMLFormElement);
const run = find("#run", HTMLFormElement);
const tried = find("#tried", HTMLElement);

/** @type {Lesson} */
const lesson = { fields: [], isList: false };
/** The pages that have been opened or tried. The first is the one that teaching began with. @type {TaughtPage[]} */
let pages = [];
/** @type {TaughtPage | undefined} */
let current;
/** The addresses of pages that are of another kind. @type {string[]} */
let leftOut = [];
/** How pages are loaded. It is fixed once there is a field. @type {{login?: string, scroll?: boolean}} */
let loading = {};
/** Whether the pages that were last looked for are those of a list. @type {boolean | undefined} */
let searchedForList;
/** The listing that is open, so that its Next can be pointed at. @type {TaughtPage | undefined} */
let listing;

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 */
const entry = (form, name) => String(new FormData(form).get(name) ?? "").trim();

/** @param {string} url */
function pageAt(url) {
  return pages.find((page) => page.url === url || page.typed === url) ?? pages[pages.push(newPage(url)) - 1];
}

const examples = () => pages.filter((page) => isExample(lesson, page));
const isBegun = (/** @type {TaughtPage} */ page) => Object.keys(page.given).length > 0;

/** The pages of the table: those that a person has worked on, and a few of those that are chosen. */
function shownPages() {
  const worked = pages.filter((page) => isBegun(page) || page === current);
  return [...new Set([...worked, ...samples().map(pageAt)])].filter(({ url }) => !leftOut.includes(url));
}

const siteName = () => URL.parse(pages[0].url)?.hostname.replace(/^www\.|^\P{L}+$/u, "") || "pages";

function task() {
  const source = chosenSource();
  const exclude = [...(source?.crawl.exclude ?? []), ...leftOut];
  return {
    name: entry(run, "name") || siteName(),
    url: source?.url ?? (onlyThisPage() ? pages[0].url : undefined),
    schema: schemaOf(lesson),
    examples: examples().map((page) => ({ url: page.url, data: dataOf(lesson, page) })),
    crawl: source && { ...source.crawl, exclude: exclude.length > 0 ? exclude : undefined, max_pages: Number(entry(run, "most")) || undefined },
    ...loading,
  };
}

/** Counts what was opened, so that a slow page cannot take the place of a later one. */
let openings = 0;

/**
 * Captures a page, unless that has been done, and shows it.
 * @param {TaughtPage} page
 */
async function open(page) {
  const mine = ++openings;
  try {
    if (!page.capture) {
      current = undefined;
      showPage(undefined, "Opening the page…");
      draw();
      const capture = await call("POST", "/captures", JSON.stringify({ url: page.url, ...loading }));
      Object.assign(page, { capture, url: capture.url, typed: page.typed ?? page.url, takings: {} });
      pages = pages.filter((other) => other === page || other.url !== page.url || isBegun(other));
    }
    if (mine !== openings) return;
    current = page === listing ? undefined : page;
    await read(current);
    if (mine !== openings) return;
    showPage(page);
    find("[name=name]", HTMLInputElement, run).placeholder = siteName();
    find("#viewer", HTMLElement).scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (mine === openings) showPage(undefined, sentence(/** @type {Error} */ (error).message), true);
  }
  draw();
}

/** Counts readings, so that a slow one cannot undo a later one. */
let readings = 0;

/**
 * Has the examples read one page, or all of the table's.
 * @param {TaughtPage} [only]
 */
async function read(only) {
  if (examples().length === 0) return;
  const mine = only ? readings : ++readings;
  const asked = [...examples(), ...(only ? [only] : shownPages()).filter((page) => !isExample(lesson, page))];
  if (!only) tried.ariaBusy = "true";
  draw();
  try {
    const reply = await call("POST", "/readings", JSON.stringify({ task: task(), urls: asked.slice(examples().length).map(({ url }) => url) }));
    if (mine !== readings) return;
    // An address that was pasted may come back spelled out in full.
    asked.forEach((page, i) => (page.reading = reply.pages.find((/** @type {PageReading} */ r) => r.url === page.url) ?? reply.pages[i]));
  } catch (error) {
    if (mine === readings) toast(sentence(/** @type {Error} */ (error).message), true);
  }
  if (mine !== readings) return;
  if (!only) tried.ariaBusy = null;
  drawSheet();
  draw();
}

/**
 * @param {TaughtPage} page
 * @returns {[string, string]} The class of its badge, and the word on it.
 */
function standing(page) {
  const status = page.reading?.status;
  if (status === "failed") return ["failed", "Failed"];
  if (status === "unsure") return ["suspect", "Unsure"];
  if (isExample(lesson, page)) return ["replay", "Example"];
  if (isBegun(page)) return ["suspect", "Unfinished"];
  return status ? ["succeeded", "Sure"] : ["queued", "Reading"];
}

/** @param {TaughtPage} page */
function badge(page) {
  const [kind, word] = standing(page);
  return element("span", { className: `badge dot ${kind}` }, word);
}

const waitingPages = () => shownPages().filter((page) => standing(page)[0] === "suspect" && !isExample(lesson, page));

/** @param {TaughtPage} page */
function rowOf(page) {
  const path = page.url.replace(/^https?:\/\/[^/]*/, "") || "/";
  const opener = element("button", { id: `page-${pages.indexOf(page)}`, className: "plain", title: page.url, onclick: () => visit(page) }, element("span", {}, path));
  const row = element("tr", { ariaCurrent: page === current ? "true" : null }, element("td", {}, opener), element("td", {}, badge(page)));
  const why = sentence(page.reading?.why ?? "");
  if (page.reading?.status === "failed") row.append(element("td", { className: "cut wide faint", colSpan: lesson.fields.length + 1, title: why }, why));
  if (!page.reading || page.reading.status === "failed") return row;
  if (lesson.isList) row.append(element("td", { className: "number" }, String(rowCount(lesson, page))));
  for (const field of lesson.fields) {
    const value = valueOf(lesson, page, field);
    const doubted = !(field.id in page.given) && (value === undefined || guessOf(lesson, page, field).doubt);
    const text = value === undefined ? "" : spelled(lesson.isList ? value[0] : value);
    row.append(element("td", { className: doubted ? "cut ink suspect" : "cut" }, doubted ? `${text} ?` : text));
  }
  return row;
}

function draw() {
  const [shown, waiting, table] = [shownPages(), waitingPages(), find("table", HTMLElement, tried)];
  const focused = table.contains(document.activeElement) ? document.activeElement?.id : "";
  const heads = [element("th", {}, "Page"), element("th", {}, "State"), ...(lesson.isList ? [element("th", { className: "number" }, "Rows")] : [])];
  const head = element("tr", {}, ...heads, ...lesson.fields.map(({ name }) => element("th", { className: "name" }, name)));
  table.replaceChildren(element("thead", {}, head), element("tbody", {}, ...shown.map(rowOf)));
  if (focused) document.getElementById(focused)?.focus();
  tried.hidden = lesson.fields.length === 0;
  const sure = shown.filter((page) => page.reading?.status === "sure").length;
  find("#tried-state", HTMLElement).textContent = tried.ariaBusy ? "Reading…" : `Sure of ${sure} of ${counted(shown.length, "page")}`;
  find("#unsure", HTMLElement).hidden = waiting.length === 0;
  find("#unsure p", HTMLElement).replaceChildren(element("b", {}, `rote is unsure of ${counted(waiting.length, "page")}.`), " It will not guess there.");
  find("#no-fields", HTMLElement).hidden = lesson.fields.length > 0;
  find("#page-state", HTMLElement).replaceChildren(...(current && lesson.fields.length > 0 ? [badge(current)] : []));
  find("#verdict", HTMLElement).hidden = !current || lesson.fields.length === 0 || (isExample(lesson, current) && current === pages[0]);
  find("#right", HTMLElement).hidden = !current || isExample(lesson, current);
  find("#leave-out", HTMLElement).hidden = current === pages[0] || choice() === "file"; // a file is sent whole
  find("#point-next", HTMLElement).hidden = pages.length === 0 || Boolean(chosenSource()?.crawl.sitemap);
  find("#by-crawl", HTMLElement).hidden = !chosenSource();
  find("#go", HTMLElement).textContent = entry(run, "when") ? "Add the schedule" : "Start the batch";
  for (const part of address.querySelectorAll("select, [type=checkbox]")) part.toggleAttribute("disabled", lesson.fields.length > 0);
  clearTimeout(keeping);
  keeping = setTimeout(keep, 400); // browsers limit how often the history may change
}

let keeping = 0;

/** Keeps the lesson with the browser's history, so that it outlasts a reload and the Back button. */
function keep() {
  const kept = pages.filter((page, i) => i === 0 || isBegun(page)).map(({ url, given }) => ({ url, given, takings: {} }));
  history.replaceState({ lesson, pages: kept, leftOut, loading, sources, choice: choice() }, "");
}

/**
 * Opens a page at a person's wish, and moves the focus to what they will do there.
 * @param {TaughtPage} page
 */
async function visit(page) {
  await open(page);
  if (current === page) find(isExample(lesson, page) ? "#find" : "#right", HTMLElement).focus({ preventScroll: true });
}

/** @param {boolean} [reshaped] */
function changed(reshaped) {
  for (const page of pages) {
    if (reshaped && page !== current) Object.assign(page, { given: {}, takings: {}, reading: undefined });
    for (const id of Object.keys(page.given).map(Number)) {
      if (!lesson.fields.some((field) => field.id === id)) [page.given, page.takings].forEach((values) => delete values[id]);
    }
  }
  const page = current;
  // Pointing at all that was in doubt is as good as saying that the rest is right.
  const isSettled = (/** @type {TaughtField} */ field) => page && (field.id in page.given || (!guessOf(lesson, page, field).doubt && valueOf(lesson, page, field) !== undefined));
  if (page && isBegun(page) && lesson.fields.every(isSettled)) accept(lesson, page);
  if (page) page.reading = isExample(lesson, page) ? undefined : page.reading;
  if (page?.capture && searchedForList !== lesson.isList) {
    searchedForList = lesson.isList;
    if (sources.length > 0) offer([]);
    search(page.capture, { paged: lesson.isList });
  }
  draw();
  void read();
}

/** @param {string} name */
async function followNext(name) {
  const source = chosenSource();
  if (listing && !current && source) {
    offer([{ ...source, more: true, crawl: { ...source.crawl, next: { text: name } } }, ...sources.filter((other) => other !== source)], true);
    return open(pages[0]);
  }
  if (!current?.capture) return;
  searchedForList = lesson.isList;
  const found = await findSources(current.capture, { paged: true, next: name });
  if (found.length === 0) throw new Error("That leads nowhere from this page.");
  offer([...found, ...sources.filter(({ kind }) => kind !== "next")], true);
}

/**
 * Makes the open page the listing of a crawl, and starts teaching anew on the first page that it links to.
 * @param {number} spot
 * @param {string} list
 */
async function openEach(spot, list) {
  if (!current?.capture) return;
  const found = await findSources(current.capture, { spot, list });
  [pages, searchedForList] = [[newPage(found[0].samples[0])], false];
  lesson.fields.length = 0;
  offer(found, true);
  await open(pages[0]);
  find("#find", HTMLElement).focus();
}

address.addEventListener("submit", (event) => {
  event.preventDefault();
  void busy(find("#open", HTMLButtonElement), async () => {
    if (lesson.fields.length === 0) {
      loading = { login: entry(address, "login") || undefined, scroll: entry(address, "scroll") ? true : undefined };
      [pages, leftOut, searchedForList] = [[], [], undefined];
      Object.assign(lesson, { isList: false, list: undefined });
      offer([]);
    }
    await open(pageAt(entry(address, "url")));
    if (current && address.contains(document.activeElement)) find("#find", HTMLElement).focus({ preventScroll: true });
  });
});

/**
 * @param {string} id
 * @param {() => Promise<void>} work
 */
function onPress(id, work) {
  const button = find(id, HTMLButtonElement);
  button.addEventListener("click", ({ detail }) => detail < 2 && busy(button, work));
}

onPress("#right", async () => {
  if (!current) return;
  accept(lesson, current);
  current.reading = undefined;
  showPage(current);
  await read();
  find(waitingPages().length > 0 ? "#next-unsure" : "#go", HTMLElement).focus();
});
onPress("#leave-out", async () => {
  if (!current) return;
  leftOut = [...new Set([...leftOut, current.url, current.typed ?? current.url])];
  current.given = {};
  await visit(pages[0]);
  await read();
});
onPress("#next-unsure", () => visit(waitingPages().find((page) => page !== current) ?? waitingPages()[0]));
onPress("#point-next", async () => {
  const source = chosenSource();
  if (source?.kind === "listing") await open((listing = newPage(source.url)));
  pointAtNext();
});

/** Returns the task once it is fit to run. */
async function finishedTask() {
  if (lesson.fields.length === 0) throw new Error("Point at a value on the page first.");
  if (examples().length === 0) throw new Error("No page has a value for every field yet. Open one, and say that its values are right.");
  await settled();
  return { ...task(), watch: entry(run, "when") ? {} : undefined };
}

onPress("#save", async () => {
  const taught = await finishedTask();
  const { file } = await call("POST", "/readings", JSON.stringify({ task: taught }));
  element("a", { href: URL.createObjectURL(new Blob([file], { type: "application/yaml" })), download: `${taught.name}.yaml` }).click();
});

/** The same for every try at one request, so that a lost reply cannot start two batches. */
let sent = { key: "", request: "" };

run.addEventListener("submit", (event) => {
  event.preventDefault();
  void busy(find("#go", HTMLButtonElement), async () => {
    const [form, every] = [new FormData(), entry(run, "when")];
    form.set("task", JSON.stringify(await finishedTask()));
    await addRows(form, leftOut);
    if (every) {
      form.set("every", every);
      form.set("time_zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
      location.assign(`/schedules/${encodeURIComponent((await call("POST", "/schedules", form)).name)}`);
    } else {
      const request = JSON.stringify([...form.values()].map((part) => (part instanceof File ? [part.name, part.size] : part)));
      if (request !== sent.request) sent = { request, key: crypto.getRandomValues(new BigUint64Array(2)).join("-") };
      location.assign(`/batches/${(await call("POST", "/batches", form, { "Idempotency-Key": sent.key })).batch}`);
    }
  });
});
run.addEventListener("change", draw);

mountSheet(lesson, { changed, next: followNext, openEach, reopen: (page) => open(Object.assign(page, { capture: undefined })) });
onListing(() => (current ?? pages[0])?.capture);
onReach(() => {
  draw();
  void read();
});

const kept = history.state;
showPage(undefined, "Give the address of one page, and it will show here.");
if (kept?.lesson.fields.length) {
  ({ pages, leftOut, loading } = kept);
  searchedForList = Object.assign(lesson, kept.lesson).isList;
  offer(kept.sources);
  choose(kept.choice);
  void open(pages[0]);
} else if (entry(address, "url") && URL.parse(document.referrer)?.origin === location.origin && address.checkVisibility()) {
  address.requestSubmit(); // another site's link may fill the address in, but not have it opened
  find("#open", HTMLElement).focus();
} else {
  draw();
}
