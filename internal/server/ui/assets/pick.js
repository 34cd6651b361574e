// The form that asks what to take where a person has pointed.
import { busy, call, counted, element, find } from "./client.js";
import { refocus } from "./viewer.js";

const form = find("#pick", HTMLFormElement);
const into = find("[name=into]", HTMLSelectElement, form);
const name = find("[name=field]", HTMLInputElement, form);
const type = find("[name=type]", HTMLSelectElement, form);
const value = find("[name=value]", HTMLTextAreaElement, form);

/**
 * @typedef {object} Question
 * @property {Lesson} lesson
 * @property {Capture} capture
 * @property {number} spot
 * @property {Picked} reply
 * @property {TaughtField} [field] The one that the value is likely for.
 * @property {boolean} [many] The reply's values are to go into one cell.
 * @property {(field: TaughtField, choice: ValueChoice, taking: Taking) => void} take Is given a field that may be new.
 * @property {Record<string, (() => Promise<void>) | undefined>} offers What the other buttons do, by their ids.
 * @property {() => void} closed
 */

/** @type {Question | undefined} */
let asked;

/** The spot that is being asked about, if any. */
export const askedSpot = () => asked?.spot;

/**
 * @param {Capture} capture
 * @param {object} pointer
 * @returns {Promise<Picked>}
 */
export const pickAt = (capture, pointer) => call("POST", `/captures/${capture.id}/picks`, JSON.stringify(pointer));

const chosenField = () => asked?.lesson.fields.find(({ id }) => String(id) === into.value);
const chosen = () => asked?.reply.choices[Number(new FormData(form).get("choice"))];

/**
 * @param {ValueChoice} choice
 * @param {string} wanted
 */
const suits = ({ type, value }, wanted) => type === wanted || (wanted === "integer" && Number.isInteger(value));

/** Fills the form in from the choice. */
function adopt() {
  const [choice, fields] = [chosen(), asked?.lesson.fields ?? []];
  if (!choice) return;
  let unused = choice.name;
  for (let n = 2; fields.some((f) => f.name === unused); n++) unused = `${choice.name}_${n}`;
  if (name.value === name.defaultValue) name.value = name.defaultValue = unused;
  type.value = choice.type;
  value.value = choice.text;
}

/** Lists the choices, and takes the one that does what was done for the field before. */
function offerChoices() {
  const [field, choices] = [chosenField(), asked?.reply.choices ?? []];
  const fitting = field ? choices.filter((c) => suits(c, field.type)) : choices;
  const best = fitting.find((c) => c.take === field?.take) ?? fitting[0] ?? choices[0];
  const options = choices.map((c, i) => {
    const radio = element("input", { type: "radio", name: "choice", value: String(i), checked: c === best });
    const sample = element("small", {}, c.text.slice(0, 100));
    return element("label", {}, radio, element("span", {}, c.title, sample));
  });
  find("#pick-choices > div", HTMLElement).replaceChildren(...options);
  find("#pick-choices", HTMLElement).hidden = choices.length < 2;
  find("#pick-new", HTMLElement).hidden = Boolean(field);
  adopt();
}

/** @param {Question} question */
export function ask(question) {
  const { lesson, reply, field, offers, many } = (asked = question);
  const options = lesson.fields.filter((f) => !f.choices).map((f) => new Option(f.name, String(f.id), false, f === field));
  into.replaceChildren(...(lesson.fixed ? [] : [new Option("A new field", "")]), ...options);
  find("#pick-into", HTMLElement).hidden = options.length === 0;
  name.value = name.defaultValue = "";
  find(".problem", HTMLElement, form).replaceChildren();
  offerChoices();
  for (const button of form.querySelectorAll(".offer button")) button.toggleAttribute("hidden", !offers[button.id]);
  for (const offer of form.querySelectorAll(".offer")) offer.toggleAttribute("hidden", !offer.querySelector("button:not([hidden])"));
  find("#offer-text", HTMLElement).textContent = `That makes a list of ${counted(reply.alike?.items ?? 0, "item")}. What do you want of it?`;
  find("#pick-value", HTMLElement).hidden = reply.choices.length === 0;
  const items = reply.choices[0]?.values?.filter((v) => v !== null).length;
  find("#take", HTMLElement).textContent = items && (many || lesson.isList) ? `Take all ${items}` : "Take it";
  form.hidden = false;
  const first = form.querySelector(".offer:not([hidden]) button:not([hidden])") ?? (chosenField() ? find("#take", HTMLElement) : name);
  // On a narrow screen the form lies over the foot of the window, and the page must stay in sight above it.
  if (getComputedStyle(form).position === "fixed") find("#viewer", HTMLElement).scrollIntoView();
  if (first instanceof HTMLElement) first.focus();
  if (first === name) name.select();
}

/** Puts the form away. */
export function dismiss() {
  const [was, hadFocus] = [asked, form.contains(document.activeElement)];
  asked = undefined;
  form.hidden = true;
  if (hadFocus) refocus();
  was?.closed();
}

async function submit() {
  const question = asked;
  let choice = chosen();
  if (!question || !choice) return;
  const { lesson, capture, spot, reply, many = false } = question;
  const id = Math.max(0, ...lesson.fields.map((f) => f.id)) + 1;
  const field = chosenField() ?? { id, name: name.value.trim(), type: type.value, many };
  if (!field.name) throw new Error("Give the field a name.");
  if (lesson.fields.some((f) => f !== field && f.name === field.name)) throw new Error(`There is a field “${field.name}” already.`);
  if (!value.value.trim()) throw new Error("The value is empty.");
  /** @type {Taking} */
  const taking = { spot, take: choice.take };
  if (value.value !== choice.text || !suits(choice, field.type)) {
    Object.assign(taking, { type: field.type, text: value.value });
    [choice] = (await pickAt(capture, { ...taking, list: reply.list })).choices;
  }
  if (asked !== question) return;
  question.take(field, choice, taking);
  dismiss();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  void busy(find("#take", HTMLButtonElement), submit);
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Escape") dismiss();
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.target !== value) return;
  event.preventDefault();
  form.requestSubmit();
});
form.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  const offer = asked?.offers[target.id];
  if (offer) void busy(target, offer);
  if (target.id === "drop") dismiss();
});
into.addEventListener("change", offerChoices);
find("#pick-choices", HTMLElement).addEventListener("change", adopt);
