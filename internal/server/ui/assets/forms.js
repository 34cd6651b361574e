// The page that sends a form for each row of a spreadsheet, after a dry run of the first.
import { busy, call, counted, element, find, sentence } from "./client.js";
import { mountUpload } from "./upload.js";

/**
 * @typedef {{method: string, url: string, fields?: {name: string, value: string}[]}} Request
 * @typedef {{input: object, steps: {step: string, chosen?: string[]}[], request?: Request, notes?: string[], skipped?: string, error?: string, screenshot?: string}} DryRun
 * @typedef {{rows: number, sent: number, pending: number, unapproved: number, clashing: number, invalid: number, approve: boolean, dry_run?: DryRun, previewed: string}} Rehearsal
 */

const prepare = find("#prepare", HTMLFormElement);
const shown = find("#rehearsal", HTMLElement);
const approve = find("[name=approve]", HTMLInputElement);
const placeholder = [...shown.childNodes];

const fromFile = () => find("[value=file]", HTMLInputElement).checked;

/** @param {FormData} form */
function describeTask(form) {
  const file = find("[name=task]", HTMLInputElement).files?.[0];
  if (!fromFile()) form.set("task_of", find("[name=task_of]", HTMLSelectElement).value);
  else if (file) form.set("task", file);
  else throw new Error("Choose a task file first.");
}

const upload = mountUpload(describeTask, { showColumns: true });

/** The request that the dry run on show was made with. Only that can be started. @type {FormData | undefined} */
let rehearsed;
/** Counts changes, so that a dry run which was overtaken by one is not shown. */
let changes = 0;

function forget() {
  changes++;
  rehearsed = undefined;
  shown.replaceChildren(...placeholder);
  find("#ready", HTMLElement).hidden = true;
  find("#not-yet", HTMLElement).hidden = false;
  for (const place of document.querySelectorAll(".problem")) place.replaceChildren();
}

prepare.addEventListener("previewing", forget);
prepare.addEventListener("change", ({ target }) => {
  if (target instanceof Element && target.closest("#upload")) return;
  find("#from-file", HTMLElement).hidden = !fromFile();
  find("#from-past", HTMLElement).hidden = fromFile();
  upload.reset();
});

/**
 * @param {string} title
 * @param {...Node} children
 */
const section = (title, ...children) => element("section", {}, element("h3", {}, title), ...children);

/** @param {[string, unknown][]} entries */
function pairs(entries) {
  const rows = entries.flatMap(([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return text ? [element("div", {}, element("dt", {}, name), element("dd", {}, text))] : [];
  });
  const empty = entries.flatMap(([name, value]) => (value === "" ? [name] : [])).join(", ");
  if (empty) rows.push(element("div", {}, element("dt", {}, element("i", {}, "Left empty")), element("dd", { className: "faint" }, empty)));
  return element("dl", { className: "pairs" }, ...rows);
}

/**
 * Draws a PNG on a canvas, since the page may load no image that the server does not serve.
 * @param {string} base64
 */
async function picture(base64) {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));
  const canvas = element("canvas", { width: image.width, height: image.height, role: "img", ariaLabel: "The page where the dry run stopped" });
  canvas.getContext("2d")?.drawImage(image, 0, 0);
  return element("figure", { className: "shot" }, canvas);
}

/** @param {DryRun} run */
async function describe({ input, steps, request, notes = [], skipped, error, screenshot }) {
  const facts = element("div", { className: "item-facts" });
  if (error) facts.append(element("p", { className: "callout failed" }, `This row would fail. ${sentence(error)}`));
  else if (!request) facts.append(element("p", { className: "callout suspect" }, skipped ? `This row would be skipped: ${skipped}` : "This row came to its end, and to nothing that would be sent."));
  facts.append(...notes.map((note) => element("p", { className: "said" }, sentence(note))));
  if (request) {
    const line = request.method ? [element("code", {}, request.method), " ", request.url] : ["The page sends no request that rote can see. These are its fields."];
    const fields = pairs((request.fields ?? []).map(({ name, value }) => [name, value]));
    facts.append(section("It would send", element("div", { className: "request" }, element("p", {}, ...line), fields)));
  } else facts.append(section("The row", pairs(Object.entries(input))));
  if (screenshot) facts.append(await picture(screenshot));
  const items = steps.map(({ step, chosen = [] }) => element("li", {}, sentence(step).slice(0, -1), ...chosen.map((action) => element("p", { className: "faint" }, action))));
  if (items.length > 0) facts.append(section("Steps", element("ol", { className: "steps-taken" }, ...items)));
  return facts;
}

/** @param {Rehearsal} rehearsal */
function offerStart({ rows, sent, pending, unapproved, clashing, invalid, approve: asksForApproval, dry_run: run }) {
  /** @param {number} n */
  const were = (n) => `${counted(n, "row")} ${n === 1 ? "was" : "were"}`;
  const lines = [
    sent > 0 ? `${were(sent)} sent before, and will not be sent again.` : "None of the rows was sent before.",
    pending > 0 ? `Another batch still has ${counted(pending, "row")} of these. Each is sent once, by the batch that comes to it first.` : "",
    unapproved > 0 ? `${were(unapproved)} rejected or left waiting in another batch, so each row of this one needs approval.` : "",
    asksForApproval && unapproved === 0 ? "The task asks for each row to be approved, or did when it last ran." : "",
    clashing > 0 ? `${counted(clashing, "row")} will not be sent: an earlier row has the same key, or that key was sent with other values.` : "",
    invalid > 0 ? `${were(invalid)} found bad, and will be recorded as failed.` : "",
  ].filter(Boolean);
  const headline = element("p", { className: "strong" }, rows > 0 ? `${counted(rows, "row")} will be sent.` : "There is nothing to send.");
  find("#tally", HTMLElement).replaceChildren(headline, ...lines.map((line) => element("p", { className: "faint" }, line)));
  approve.checked ||= asksForApproval;
  approve.disabled = asksForApproval;
  const go = find("#go", HTMLElement);
  go.textContent = run?.error ? "Start all the same" : `Start ${counted(rows, "form")}`;
  go.hidden = find("#ready .check", HTMLElement).hidden = rows === 0;
  find("#ready", HTMLElement).hidden = false;
  find("#not-yet", HTMLElement).hidden = true;
}

prepare.addEventListener("submit", (event) => {
  event.preventDefault();
  void busy(find("#try", HTMLButtonElement), async () => {
    const form = new FormData();
    await upload.addTo(form);
    describeTask(form);
    forget();
    const mine = changes;
    shown.replaceChildren(element("p", { className: "none" }, "Filling in the form, without sending it…"));
    /** @type {Rehearsal} */
    const rehearsal = await call("POST", "/forms/dry-run", form).catch((error) => {
      if (mine === changes) forget();
      throw error;
    });
    const facts = rehearsal.dry_run ? await describe(rehearsal.dry_run) : element("p", { className: "none" }, "No row is left to try.");
    if (mine !== changes) return;
    shown.replaceChildren(facts);
    form.set("previewed", rehearsal.previewed);
    rehearsed = form;
    offerStart(rehearsal);
    find("#dry-run", HTMLElement).focus();
  });
});

find("#start", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  void busy(find("#go", HTMLButtonElement), async () => {
    if (!rehearsed) return;
    rehearsed.set("approve", String(approve.checked));
    location.assign(`/batches/${(await call("POST", "/forms", rehearsed)).batch}`);
  });
});
