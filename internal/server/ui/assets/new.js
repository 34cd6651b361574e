// The page that makes a task, tries it on one page and starts it.
import { busy, call, find, load } from "./client.js";
import { mountUpload } from "./upload.js";

const describe = find("#describe", HTMLFormElement);
const start = find("#start", HTMLFormElement);
const fieldList = find("#field-list", HTMLElement);
const result = find("#trial-result", HTMLElement);

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 */
const entry = (form, name) => String(new FormData(form).get(name) ?? "").trim();

/**
 * @param {string} id
 * @param {boolean} shown
 */
function show(id, shown) {
  const part = find(id, HTMLFieldSetElement);
  part.hidden = part.disabled = !shown;
}

/** @type {Record<string, {type: string, format?: string, items?: object}>} */
const types = {
  string: { type: "string" },
  number: { type: "number" },
  integer: { type: "integer" },
  boolean: { type: "boolean" },
  date: { type: "string", format: "date" },
  url: { type: "string", format: "uri" },
  list: { type: "array", items: { type: "string" } },
};

function addField() {
  fieldList.append(find("#field", HTMLTemplateElement).content.cloneNode(true));
  const row = find(":scope > :last-child", HTMLElement, fieldList);
  find("button", HTMLElement, row).addEventListener("click", () => {
    row.remove();
    find("#add-field", HTMLElement).focus();
  });
  return row;
}

/** The task that the fields describe. A page may lack any of them. */
function taskFromFields() {
  const fields = new Map();
  for (const row of fieldList.children) {
    const name = find("[name=field]", HTMLInputElement, row).value.trim();
    const kind = types[find("select", HTMLSelectElement, row).value];
    const description = find("[name=hint]", HTMLInputElement, row).value.trim() || undefined;
    if (name) fields.set(name, { ...kind, type: [kind.type, "null"], description });
  }
  const record = { type: "object", required: [...fields.keys()], properties: Object.fromEntries(fields) };
  return {
    name: find("[name=name]", HTMLInputElement).value.trim() || URL.parse(entry(describe, "url"))?.hostname.replace(/^\P{L}+$/u, "") || "task",
    url: entry(start, "pattern") || undefined,
    extract: find("[name=extract]", HTMLInputElement).value.trim() || undefined,
    schema: find("[name=many]", HTMLInputElement).checked ? { type: "array", items: record } : record,
    fields: fields.size,
  };
}

/** @param {boolean} scheduled A scheduled task made of fields watches them all. */
function taskText(scheduled) {
  if (entry(describe, "mode") === "file") return String(new FormData(describe).get("file"));
  const { fields, ...task } = taskFromFields();
  if (fields === 0) throw new Error("Name at least one field, or try a page to have some proposed.");
  return JSON.stringify({ ...task, watch: scheduled ? {} : undefined });
}

/** @param {string} text */
function say(text) {
  if (result.textContent !== text) result.replaceChildren(Object.assign(document.createElement("p"), { className: "none", textContent: text }));
}

/** Counts trials, so that a new one ends the wait for the last. */
let trials = 0;

/**
 * Waits for a batch's only job. It returns nothing if another trial has begun.
 * @param {string} batch
 * @param {string} doing
 */
async function finished(batch, doing) {
  const mine = ++trials;
  const [{ id }] = (await call("GET", `/batches/${batch}/jobs`)).items;
  Object.assign(find("#trial-link", HTMLAnchorElement), { href: `/jobs/${id}`, target: "_blank", hidden: false });
  for (const began = Date.now(); ; await new Promise((resolve) => setTimeout(resolve, 400))) {
    const job = await call("GET", `/jobs/${id}`);
    if (mine !== trials) return;
    if (job.finished_at) return job;
    if (job.error) say(`Trying again: ${job.error.message}`);
    else if (job.status === "queued" && Date.now() - began > 4000) say("Waiting for a worker. If none is running, start one with “rote worker”.");
    else say(doing);
  }
}

/** @param {{id: string}} job */
async function showResult({ id }) {
  const page = await load(`/jobs/${id}`);
  page.querySelector("#trouble button")?.remove();
  result.replaceChildren(...page.querySelectorAll("#trouble, #result > :not(:first-child)"));
}

/** @param {{list: boolean, fields: {name: string, type: string, many: boolean, description?: string}[]}} proposal */
function adopt({ list, fields }) {
  fieldList.replaceChildren();
  find("[name=many]", HTMLInputElement).checked ||= list;
  for (const { name, type, many, description } of fields) {
    const row = addField();
    find("[name=field]", HTMLInputElement, row).value = name;
    find("select", HTMLSelectElement, row).value = many ? "list" : type;
    find("[name=hint]", HTMLInputElement, row).value = description ?? "";
  }
}

/**
 * Queues a trial of the task, and returns what waits for its result.
 * @param {string} url
 */
async function tryTask(url) {
  const { batch } = await call("POST", "/trials", JSON.stringify({ task: taskText(false), url }));
  return async () => {
    const job = await finished(batch, "Reading the page…");
    if (job) await showResult(job);
  };
}

/**
 * Is as tryTask, but first has the model propose the fields.
 * @param {string} url
 */
async function tryWish(url) {
  const wish = entry(describe, "extract");
  if (!wish) throw new Error("Say what you want from the page, or name its fields.");
  const { batch } = await call("POST", "/drafts", JSON.stringify({ url, wish }));
  return async () => {
    const job = await finished(batch, "Working out the fields…");
    if (job?.error) return showResult(job);
    if (!job) return;
    adopt(job.data);
    const wait = await tryTask(url);
    await wait();
  };
}

describe.addEventListener("submit", (event) => {
  event.preventDefault();
  void busy(find("#try", HTMLButtonElement), async () => {
    const url = entry(describe, "url");
    const byFields = entry(describe, "mode") === "fields";
    if (!url && byFields) throw new Error("Give the address of a page to try.");
    const wait = await (byFields && taskFromFields().fields === 0 ? tryWish(url) : tryTask(url));
    wait().catch((error) => say(error.message));
  });
});

/** Gives a preview of the file what it needs to know of the task, which may have no fields yet. */
function taskForPreview() {
  const byFields = entry(describe, "mode") === "fields";
  return byFields ? JSON.stringify({ url: entry(start, "pattern") || undefined, markdown: true }) : taskText(false);
}

let previewed = "";
const upload = mountUpload((form) => form.set("task", (previewed = taskForPreview())));
document.addEventListener("change", () => previewed !== taskForPreview() && upload.refresh());

/** The same for every click on an unchanged form, so that a lost reply cannot start two batches. */
let key = "";
document.addEventListener("input", () => (key = ""));

start.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!describe.reportValidity()) return;
  void busy(find("#go", HTMLButtonElement), async () => {
    const when = entry(start, "when");
    const form = new FormData();
    form.set("task", taskText(when !== ""));
    const file = upload.file();
    const pages = entry(start, "urls");
    if (file && pages) throw new Error("Give either a file or pages, not both.");
    if (file) await upload.addTo(form);
    else if (pages) form.set("rows", new File([pages], "pages.txt"));
    else if (entry(describe, "url")) form.set("urls", entry(describe, "url"));
    if (!when) {
      if (entry(start, "sent")) form.set(entry(start, "sent"), "true");
      key ||= crypto.getRandomValues(new BigUint64Array(2)).join("-");
      return location.assign(`/batches/${(await call("POST", "/batches", form, { "Idempotency-Key": key })).batch}`);
    }
    form.set(when === "cron" ? "cron" : "every", when === "cron" ? entry(start, "cron") : when);
    form.set("time_zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
    location.assign(`/schedules/${encodeURIComponent((await call("POST", "/schedules", form)).name)}`);
  });
});

/** Shows the parts of the forms that the choices call for. */
function arrange() {
  const byFile = entry(describe, "mode") === "file";
  const text = find("[name=file]", HTMLTextAreaElement);
  const { fields, ...task } = taskFromFields();
  if (byFile && find("#by-file", HTMLElement).hidden && !text.value && fields > 0) text.value = JSON.stringify(task, null, 2);
  show("#by-fields", !byFile);
  show("#by-file", byFile);
  show("#by-pattern", !byFile && Boolean(find("[name=rows]", HTMLInputElement).value));
  show("#by-sent", byFile && !entry(start, "when"));
  show("#by-cron", entry(start, "when") === "cron");
  find("#go", HTMLElement).textContent = entry(start, "when") ? "Add the schedule" : "Start the batch";
}

document.addEventListener("change", arrange);
find("#add-field", HTMLElement).addEventListener("click", () => find("input", HTMLElement, addField()).focus());
for (const example of ["name", "price"]) find("input", HTMLInputElement, addField()).placeholder = example;
arrange();
