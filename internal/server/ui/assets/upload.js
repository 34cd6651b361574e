// A field for a file of rows: it shows how the file would be read, and asks what the file does not say.
//
//   const upload = mountUpload((form) => form.set("task", taskText()));   // the template is "upload"
//   if (upload.file()) await upload.addTo(form);                          // before POST /batches or /schedules
//   upload.refresh();                                                     // when the task has changed
import { call, counted, element, find, sentence } from "./client.js";

/**
 * @typedef {{name: string, variable?: string, title: string, options: {value: string, label: string}[], chosen: string, check?: boolean, example?: string}} Choice
 * @typedef {{columns: string[], sample: string[][], rows: number, bad: number, faults: string[], choices: Choice[], problem?: string}} Preview
 */

/** @param {Choice} choice */
const keyOf = ({ name, variable }) => (variable ? `${name}.${variable}` : name);

/** The choices after which a file has other columns and rows. */
const ofForm = ["sheet", "encoding", "separator"];

/**
 * @param {FormData} form
 * @param {Choice} choice
 */
function give(form, { name, variable, chosen }) {
  if (chosen) form.append(name, variable ? `${variable}=${chosen}` : chosen);
}

/**
 * @param {Choice} choice
 * @param {(chosen: string) => void} choose
 */
function question(choice, choose) {
  const select = Object.assign(document.createElement("select"), { name: keyOf(choice) });
  if (!choice.options.some(({ value }) => value === choice.chosen)) select.append(new Option("Choose…", ""));
  select.append(...choice.options.map(({ value, label }) => new Option(label, value, false, value === choice.chosen)));
  select.addEventListener("change", () => choose(select.value));
  const title = choice.variable ? element("span", {}, "Column for ", element("code", {}, choice.variable)) : element("span", {}, choice.title);
  const notes = [choice.check && choice.chosen ? "Check this" : "", choice.example ? `First row: ${choice.example}` : ""].filter(Boolean);
  const label = element("label", { className: choice.check ? "suspect" : "" }, title, select);
  if (notes.length > 0) label.append(element("small", { className: "faint" }, notes.join(" · ")));
  return label;
}

/** @param {Preview} preview */
function tableOf({ columns, sample }) {
  if (sample.length === 0) return [];
  const head = element("tr", {}, ...columns.map((name) => element("th", { className: "name" }, name)));
  const rows = sample.map((cells) => element("tr", {}, ...cells.map((text) => element("td", { className: "cut" }, text))));
  return [element("thead", {}, head), element("tbody", {}, ...rows)];
}

/**
 * Brings the page's upload field to life. Its element gets the event "previewing" whenever what was shown no longer holds.
 * @param {(form: FormData) => void} describeTask Adds the task to a request. With none, a row needs only a url.
 * @param {{showColumns?: boolean}} [options] With showColumns, every variable's column is shown, not only those in doubt.
 */
export function mountUpload(describeTask, { showColumns = false } = {}) {
  const root = find("#upload", HTMLElement);
  const field = find("[type=file]", HTMLInputElement, root);
  const state = find(".upload-state", HTMLElement, root);
  const body = find(".upload-preview", HTMLElement, root);
  /** What the person has chosen. @type {Map<string, Choice>} */
  const picked = new Map();
  /** @type {Promise<Preview | Error | undefined>} */
  let latest = Promise.resolve(undefined);

  const file = () => field.files?.[0];

  /** @param {Choice} choice */
  const ask = (choice) =>
    question(choice, (chosen) => {
      if (ofForm.includes(choice.name)) for (const key of picked.keys()) if (!ofForm.includes(key)) picked.delete(key);
      picked.set(keyOf(choice), { ...choice, chosen });
      refresh();
    });

  /** @param {Preview} preview */
  function draw(preview) {
    const focused = root.contains(document.activeElement) ? document.activeElement?.getAttribute("name") : null;
    const [open, folded] = root.querySelectorAll(".upload-choices");
    /** @param {Choice} c */
    const shown = (c) => c.check || picked.has(keyOf(c)) || (c.variable ? showColumns : c.name !== "separator");
    open.replaceChildren(...preview.choices.filter(shown).map(ask));
    folded.replaceChildren(...preview.choices.filter((c) => !shown(c)).map(ask));
    find("details", HTMLElement, root).hidden = !folded.hasChildNodes();
    find(".upload-faults", HTMLElement, root).replaceChildren(...preview.faults.map((text) => element("li", {}, text)));
    find("table", HTMLElement, root).replaceChildren(...tableOf(preview));
    state.replaceChildren(element("b", {}, counted(preview.rows, "row")), preview.bad ? `, and ${preview.bad.toLocaleString("en")} that cannot be used. ` : ". ");
    if (preview.problem) state.append(element("span", { className: "ink suspect" }, sentence(preview.problem)));
    body.hidden = false;
    [...root.querySelectorAll("select")].find(({ name }) => name === focused)?.focus();
  }

  /** @returns {Promise<Preview | undefined>} */
  async function read() {
    const rows = file();
    if (!rows) return undefined;
    const form = new FormData();
    describeTask(form);
    form.set("rows", rows);
    for (const choice of picked.values()) give(form, choice);
    return call("POST", "/rows/preview", form);
  }

  /** Reads the file again. */
  function refresh() {
    root.dispatchEvent(new Event("previewing", { bubbles: true }));
    root.ariaBusy = "true";
    if (file()) state.replaceChildren("Reading the file…");
    const mine = (latest = read().catch((error) => (error instanceof Error ? error : new Error(String(error)))));
    void mine.then((preview) => {
      if (mine !== latest) return;
      root.ariaBusy = null;
      if (preview && !(preview instanceof Error)) return draw(preview);
      body.hidden = true;
      state.replaceChildren(preview ? element("span", { className: "ink failed" }, sentence(preview.message)) : "");
    });
  }

  /**
   * Adds the file to a request, with the choices that its preview shows. It throws if the file cannot be used yet.
   * @param {FormData} form
   */
  async function addTo(form) {
    let awaited, preview;
    while (awaited !== latest) preview = await (awaited = latest);
    const rows = file();
    if (!preview || !rows) throw new Error("Choose a file of rows.");
    if (preview instanceof Error) throw preview;
    if (preview.problem) throw new Error(sentence(preview.problem));
    form.set("rows", rows);
    for (const choice of preview.choices) if (choice.check || picked.has(keyOf(choice))) give(form, choice);
    return preview;
  }

  /** Forgets what was chosen, and reads the file again. */
  function reset() {
    picked.clear();
    refresh();
  }

  field.addEventListener("change", reset);
  if (file()) refresh();
  return { file, refresh, reset, addTo };
}
