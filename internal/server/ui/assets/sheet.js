// The fields with their values on the page that is shown, and what pointing does to them.
import { counted, element, find, sentence, toast } from "./client.js";
import { dataOf, guessOf, isExample, rowCount, spelled, valueOf } from "./lesson.js";
import { ask, askedSpot, dismiss, pickAt } from "./pick.js";
import { hint, mark, onPoint, refocus, revealMarks, show } from "./viewer.js";

/**
 * @typedef {object} Hooks
 * @property {(reshaped?: boolean) => void} changed With reshaped, the values of other pages no longer fit.
 * @property {(name: string) => Promise<void>} [next] A person has pointed at the way to the next page.
 * @property {(spot: number, list: string) => Promise<void>} [openEach] They want the pages that a list links to.
 * @property {(page: TaughtPage) => Promise<void>} reopen The server no longer has the capture.
 */

/** @type {Lesson} */
let lesson;
/** @type {Hooks} */
let hooks;
/** @type {TaughtPage | undefined} */
let page;
/** What the next click is for. @type {TaughtField | "next" | undefined} */
let armed;
/** The first of two clicks that are to find a list. @type {number | undefined} */
let firstItem;
/** The items of the list that is on offer. @type {Rectangle[]} */
let offered = [];

/**
 * @param {Lesson} taught
 * @param {Hooks} listeners
 */
export function mountSheet(taught, listeners) {
  [lesson, hooks] = [taught, listeners];
  onPoint((spot) => {
    const shown = page;
    pointAt(spot.id).catch((error) => {
      if (shown && error.cause?.error?.code === "not_found") void hooks.reopen(shown);
      else toast(sentence(error.message), true);
    });
  });
}

/** @param {TaughtField} field */
function needsLook(field) {
  if (!page || field.id in page.given) return false;
  const { value, doubt } = guessOf(lesson, page, field);
  return value === undefined || Boolean(doubt);
}

const choicesOf = (/** @type {TaughtField} */ field) => field.choices ?? (field.type === "boolean" ? [true, false] : undefined);

function armNext() {
  armed = lesson.isList ? undefined : lesson.fields.find((field) => needsLook(field) && !choicesOf(field));
}

/**
 * Shows a page that has been captured or, with none, a message.
 * @param {TaughtPage | undefined} shown
 * @param {string} [message]
 * @param {boolean} [bad]
 */
export function showPage(shown, message, bad) {
  dismiss();
  [page, firstItem] = [shown, undefined];
  show(shown?.capture, message, bad);
  armNext();
  drawSheet();
  revealMarks();
}

/** Has the next click name the way to the next page. */
export function pointAtNext() {
  armed = "next";
  drawSheet();
  refocus();
}

/** @param {boolean} [reshaped] */
function changed(reshaped) {
  armNext();
  hooks.changed(reshaped);
  drawSheet();
}

/** Counts clicks, so that a slow reply cannot answer a later one. */
let clicks = 0;

/** @param {number} spot */
async function pointAt(spot) {
  const [shown, mine] = [page, ++clicks];
  if (!shown?.capture) return;
  const { capture } = shown;
  const field = armed === "next" ? undefined : armed;
  const taken = Object.values(shown.takings).map((t) => t.spot);
  const earlier = [firstItem, askedSpot(), ...(field?.many || lesson.isList ? [] : taken)].filter((id) => id !== undefined);
  const inList = lesson.isList ? { list: lesson.list, items: rowCount(lesson, shown) } : {};
  let reply = await pickAt(capture, { spot, earlier, ...inList });
  const isNext = hooks.next && reply.next && (reply.is_next || armed === "next");
  const { alike } = reply;
  const many = Boolean(field?.many && alike) && !lesson.isList;
  if (alike && (many || (lesson.isList && !reply.list))) reply = await pickAt(capture, { spot, list: alike.list });
  if (mine !== clicks || page !== shown) return;

  if (armed === "next") {
    if (!isNext) throw new Error("That is no link or button with a name that the later pages would have too, as “Next” is.");
    return followNext(reply.next ?? "");
  }
  if (lesson.isList && !reply.list) {
    firstItem = isNext ? undefined : spot;
    reply.choices = [];
  }
  if (reply.choices.length === 0 && !isNext) return drawSheet();
  const mayList = alike && !alike.labelled && !lesson.isList && !lesson.fixed && !many ? alike : undefined;
  const hasLinks = reply.choices.some((c) => c.type === "url" && !c.take.startsWith("image"));
  question(shown, spot, reply, many, {
    "as-rows": mayList && (() => makeRows(shown, spot, mayList)),
    "as-cell": mayList && (() => makeCell(shown, spot, mayList)),
    "as-pages": mayList && hasLinks && hooks.openEach ? async () => hooks.openEach?.(spot, mayList.list) : undefined,
    "as-next": isNext ? () => followNext(reply.next ?? "") : undefined,
  });
  offered = mayList?.boxes ?? [];
  drawSheet();
}

/** @param {string} name */
async function followNext(name) {
  armed = undefined;
  dismiss();
  await hooks.next?.(name);
  drawSheet();
}

/**
 * @param {TaughtPage} shown
 * @param {number} spot
 * @param {Picked} reply
 * @param {boolean} many
 * @param {Record<string, (() => Promise<void>) | undefined>} offers
 */
function question(shown, spot, reply, many, offers) {
  if (!shown.capture) return;
  const [likeliest] = reply.choices;
  const named = lesson.fields.find((f) => f.name === likeliest?.name && !(f.id in shown.takings));
  const byType = lesson.fixed ? lesson.fields.find((f) => f.type === likeliest?.type) : undefined;
  ask({
    lesson, capture: shown.capture, spot, reply, many, offers,
    field: (armed === "next" ? undefined : armed) ?? named ?? byType,
    take(field, choice, taking) {
      if (!lesson.fields.includes(field)) lesson.fields.push(field);
      if (lesson.isList) [lesson.list, firstItem] = [reply.list, undefined];
      give(shown, field, choice, taking);
      changed();
    },
    closed() {
      offered = [];
      drawSheet();
    },
  });
}

/**
 * @param {TaughtPage} shown
 * @param {TaughtField} field
 * @param {ValueChoice} choice
 * @param {Taking} taking
 */
function give(shown, field, { value, values }, taking) {
  [field.take, shown.takings[field.id]] = [taking.take, taking];
  if (!lesson.isList || !values) {
    shown.given[field.id] = field.many ? (values ?? [value]).filter((v) => v !== null) : value;
    return;
  }
  // Items that have nothing in this place keep their value, so a second click can add the prices of those on sale.
  const before = valueOf(lesson, shown, field);
  if (rowCount(lesson, shown) !== values.length) shown.given = {};
  shown.given[field.id] = values.map((v, i) => (v === null ? (before?.length === values.length ? before[i] : null) : field.many ? [v] : v));
}

/**
 * Takes a field's value again, from each item of a list. It reports whether the value is in one.
 * @param {TaughtPage} shown
 * @param {TaughtField} field
 * @param {string} list
 */
async function takeFromEach(shown, field, list) {
  const taking = shown.takings[field.id];
  if (!taking || !shown.capture) return false;
  const { choices } = await pickAt(shown.capture, { ...taking, list }).catch(() => ({ choices: [] }));
  const choice = choices.find((c) => c.take === taking.take && c.values);
  if (choice) give(shown, field, choice, taking);
  return Boolean(choice);
}

/**
 * Goes on from a list that two clicks have made. If the first of them gave no field, it asks about the second.
 * @param {TaughtPage} shown
 * @param {number} spot
 * @param {Alike} alike
 */
async function askAboutList(shown, spot, alike) {
  if (!shown.capture || lesson.fields.some(({ id }) => shown.takings[id]?.spot === alike.spot)) return dismiss();
  question(shown, spot, await pickAt(shown.capture, { spot, list: alike.list }), !lesson.isList, {});
}

/** @type {typeof askAboutList} */
async function makeRows(shown, spot, alike) {
  const fields = lesson.fields.splice(0);
  Object.assign(lesson, { isList: true, list: alike.list });
  Object.assign(shown, { given: {}, reading: undefined });
  for (const field of fields) {
    lesson.fields.push(field);
    if (!field.many && (await takeFromEach(shown, field, alike.list))) continue;
    lesson.fields.pop();
    delete shown.takings[field.id];
    toast(`“${field.name}” is not in the list's items, so it was removed.`);
  }
  changed(true);
  await askAboutList(shown, spot, alike);
}

/** @type {typeof askAboutList} */
async function makeCell(shown, spot, alike) {
  const field = lesson.fields.find(({ id }) => shown.takings[id]?.spot === alike.spot);
  if (field) {
    const wasSingle = !field.many;
    field.many = true;
    await takeFromEach(shown, field, alike.list);
    changed(wasSingle);
  }
  await askAboutList(shown, spot, alike);
}

/**
 * @param {TaughtPage} shown
 * @param {TaughtField} field
 */
function valueCell(shown, field) {
  const [value, choices] = [valueOf(lesson, shown, field), choicesOf(field)];
  if (choices && !lesson.isList) {
    const options = choices.map((choice, i) => new Option(spelled(choice), String(i), false, choice === value));
    const select = element("select", { id: `choose-${field.id}`, ariaLabel: field.name }, new Option(value === null ? "None" : "Choose…", ""), ...options);
    select.addEventListener("change", () => {
      shown.given[field.id] = choices[parseInt(select.value)] ?? null;
      changed();
    });
    return select;
  }
  if (value === undefined) return element("p", { className: "ink suspect" }, "Not found");
  if (value === null || value.length === 0) return element("p", { className: "value null" }, "This page has none");
  const lacking = lesson.isList ? value.filter((/** @type {any} */ v) => v === null).length : 0;
  const notes = lacking ? [element("span", { className: "ink suspect" }, `${lacking} of ${value.length} have none: `)] : [];
  const count = field.many && !lesson.isList ? `${value.length}: ` : "";
  return element("p", { className: "value", title: spelled(value) }, ...notes, count + spelled(value));
}

/** @param {TaughtField} field */
function nameCell(field) {
  if (lesson.fixed) return element("p", { className: "faint" }, field.name);
  const input = element("input", { id: `name-${field.id}`, value: field.name, ariaLabel: "Name of the field", maxLength: 100, spellcheck: false });
  input.addEventListener("change", () => {
    const name = input.value.trim();
    if (name && !lesson.fields.some((f) => f.name === name)) field.name = name;
    input.value = field.name;
    hooks.changed();
  });
  return input;
}

/**
 * @param {TaughtPage} shown
 * @param {TaughtField} field
 */
function rowOf(shown, field) {
  /** @type {(verb: string, text: string, label: string, work: () => void) => HTMLElement} */
  const button = (verb, text, label, work) =>
    element("button", { type: "button", id: `${verb}-${field.id}`, className: verb === "remove" ? "plain" : "small", ariaLabel: label, onclick: work }, text);
  const row = element("li", { className: armed === field ? "armed" : "" }, element("div", { className: "grow" }, nameCell(field), valueCell(shown, field)));
  row.dataset.field = field.name;
  if (needsLook(field) && valueOf(lesson, shown, field) !== undefined) row.append(element("span", { className: "badge suspect" }, "Check"));
  if (!choicesOf(field) || lesson.isList) {
    row.append(button("point", "Point", `Point at ${field.name}`, () => {
      armed = field;
      drawSheet();
      refocus();
    }));
  }
  row.append(button("none", "None", `This page has no ${field.name}`, () => {
    shown.given[field.id] = lesson.isList ? Array(rowCount(lesson, shown)).fill(null) : null;
    delete shown.takings[field.id];
    changed();
  }));
  if (lesson.fixed) return row;
  row.append(button("remove", "×", `Remove ${field.name}`, () => {
    lesson.fields.splice(lesson.fields.indexOf(field), 1);
    const wasList = lesson.isList && lesson.fields.length === 0;
    if (wasList) Object.assign(lesson, { isList: false, list: undefined });
    changed(wasList);
    refocus();
  }));
  return row;
}

/** @param {TaughtPage} shown */
function drawItems(shown) {
  const rows = /** @type {Record<string, any>[]} */ (dataOf(lesson, shown));
  const head = element("tr", {}, ...lesson.fields.map(({ name }) => element("th", { className: "name" }, name)));
  const cells = (/** @type {Record<string, any>} */ row) => lesson.fields.map(({ name }) => element("td", { className: "cut" }, spelled(row[name])));
  find("#items table", HTMLElement).replaceChildren(element("thead", {}, head), element("tbody", {}, ...rows.slice(0, 500).map((row) => element("tr", {}, ...cells(row)))));
  find("#items-count", HTMLElement).textContent = counted(rows.length, "row");
}

/** @param {TaughtPage} shown */
function marksOf(shown) {
  const boxesAt = (/** @type {number | undefined} */ spot) => shown.capture?.spots.find(({ id }) => id === spot)?.boxes ?? [];
  const fields = lesson.fields.map((field) => {
    const guess = guessOf(lesson, shown, field);
    const holds = JSON.stringify(guess.value) === JSON.stringify(valueOf(lesson, shown, field));
    const pointed = boxesAt(shown.takings[field.id]?.spot);
    const boxes = holds && guess.boxes.length > 0 && (field.many || pointed.length === 0) ? guess.boxes : pointed;
    return { boxes, name: field.name, kind: needsLook(field) ? "doubted" : "" };
  });
  const items = lesson.isList ? (shown.reading?.fields[0]?.boxes ?? []) : offered;
  return [{ boxes: items, kind: "item" }, { boxes: boxesAt(firstItem ?? askedSpot()), kind: "item" }, ...fields];
}

function advice() {
  if (armed === "next") return "Click the link or the button that leads to the next page.";
  if (firstItem !== undefined) return "That is in no item that rote knows. To show it the list, click the same thing in another item.";
  if (armed?.many) return `Click one of “${armed.name}”, and then another to take all like them.`;
  if (armed && page && valueOf(lesson, page, armed) !== undefined) return `If “${armed.name}” is wrong, click the right value.`;
  if (armed) return `Click “${armed.name}”, or press None if this page does not have it.`;
  if (lesson.fixed) return "Click a value to put it in place of a wrong one.";
  return lesson.isList ? "Click another value in any item, or the link to the next page." : "Click a value to take it.";
}

/** Shows the values as they are now. The focus stays where it is. */
export function drawSheet() {
  const [shown, list] = [page, find("#values", HTMLElement)];
  const focused = list.contains(document.activeElement) ? document.activeElement : null;
  if (!(focused instanceof HTMLInputElement)) {
    list.replaceChildren(...(shown ? lesson.fields.map((field) => rowOf(shown, field)) : []));
    if (focused) document.getElementById(focused.id)?.focus();
  }
  const why = shown?.reading?.status === "sure" ? "" : shown?.reading?.why;
  const lead = shown && isExample(lesson, shown) && !lesson.fixed ? "rote cannot learn this yet. " : "rote is unsure of this page. ";
  const doubt = find("#doubt", HTMLElement);
  doubt.hidden = !why || (lesson.fixed === true && shown !== undefined && Object.keys(shown.given).length > 0);
  doubt.replaceChildren(element("b", {}, lead), sentence(why ?? ""));
  find("#items", HTMLElement).hidden = !shown || !lesson.isList || lesson.fields.length === 0;
  if (shown && lesson.isList) drawItems(shown);
  mark(shown ? marksOf(shown) : []);
  hint(advice());
}
