// The form on a job's page that corrects its values. It sends only what a person has changed, and keeps what they have
// typed until that has been taught, however the page is drawn again meanwhile.
import { busy, call, find, sentence, toast } from "./client.js";
import { refresh } from "./live.js";

/** What has been typed, and why any of it was refused, by field. @type {Map<string, {text: string, problem?: string}>} */
const drafts = new Map();

const findForm = () => document.querySelector("form[data-correct]");

/** Puts the drafts into the form, which may be a new one. */
function restore() {
  const form = findForm();
  for (const input of form?.querySelectorAll("textarea") ?? []) {
    const draft = drafts.get(input.name);
    if (!draft || !input.parentElement) continue;
    if (input.value !== draft.text) input.value = draft.text;
    input.ariaInvalid = draft.problem ? "true" : null;
    find(".wrong", HTMLElement, input.parentElement).textContent = sentence(draft.problem ?? "");
  }
  if (drafts.size > 0 && form && form !== drawn) find("#correct", HTMLDetailsElement).open = true;
  drawn = form;
}

let drawn = findForm();

document.addEventListener("refreshed", restore);
document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLTextAreaElement) || target.form !== findForm()) return;
  drafts.set(target.name, { text: target.value });
  restore();
});

/** @param {HTMLFormElement} form */
async function teach(form) {
  const inputs = [...form.querySelectorAll("textarea")];
  // A job that has no result is given all the values that are filled in. One that has is given those that were changed.
  const isGiven = (/** @type {HTMLTextAreaElement} */ input) =>
    input.value !== input.defaultValue || ("unread" in form.dataset && input.value.trim() !== "");
  const typed = Object.fromEntries(inputs.filter(isGiven).map(({ name, value }) => [name, value]));
  for (const name of new FormData(form).getAll("none")) typed[String(name)] ??= "";
  if (Object.keys(typed).length === 0) throw new Error("unread" in form.dataset ? "Give a value first." : "Change the value that is wrong first.");
  try {
    await call("POST", form.dataset.correct ?? "", JSON.stringify({ typed, keep_others: new FormData(form).has("keep_others") }));
  } catch (error) {
    /** @type {Record<string, string>} */
    const problems = /** @type {any} */ (error).cause?.fields ?? {};
    const wrong = inputs.filter(({ name }) => Object.hasOwn(problems, name));
    if (wrong.length === 0) throw error;
    for (const { name, value } of wrong) drafts.set(name, { text: value, problem: problems[name] });
    restore();
    wrong[0].focus();
    throw new Error(`Nothing was taught. Mend the marked ${wrong.length === 1 ? "value" : "values"}.`);
  }
  drafts.clear();
  toast("Taught. The page is being read again.");
  await refresh();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form !== findForm()) return;
  event.preventDefault();
  void busy(find("button.primary", HTMLButtonElement, form), () => teach(form));
});

if (location.hash === "#correct") document.querySelector("#correct")?.setAttribute("open", "");
