// Buttons that change something. Each acts once, and only on what it was shown beside.
//
//   data-do       its call to the API, as "POST /path"
//   data-body     the request, as JSON. A form with data-fields around the button adds its fields
//   data-shown    the job that it stands beside, as "ID:ATTEMPT". The server leaves one alone that has run again since
//   data-within   for a button that acts on many: a selector of the elements whose data-job names them
//   data-as-of    or else the moment at which the page read what it shows. What has arrived since is left alone
//   data-narrowed the page shows what a search has found, so the button says first that it acts only on that
//   data-confirm, data-done   a question before and a message after, in which {jobs} is their count
//   data-then     the page to go to afterwards, if something was changed
import { busy, call, counted, find, toast } from "./client.js";
import { actionOf, refresh } from "./live.js";

/** For so many milliseconds, a press is taken for a repeat of the last one, or for one that was meant for the page as it was. */
const moment = 1000;

/**
 * @param {string} question
 * @param {string} yes
 * @returns {Promise<boolean>}
 */
function confirmed(question, yes) {
  const dialog = find("#confirm", HTMLDialogElement);
  find("#confirm-text", HTMLElement).textContent = question;
  find("#confirm-yes", HTMLElement).textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

/**
 * Reads a button's request off the page as it is now, before any question is asked about it.
 * @param {HTMLButtonElement} button
 */
function requestOf({ dataset: { body = "{}", shown, within, asOf }, form }) {
  const request = JSON.parse(body);
  for (const field of form?.matches("[data-fields]") ? form.querySelectorAll("input") : []) {
    request[field.name] = field.type === "checkbox" ? field.checked : field.value.trim();
  }
  const jobs = within ? [...document.querySelectorAll(within)].filter((e) => !e.hasAttribute("inert")).map((e) => e.getAttribute("data-job") ?? "") : shown?.split(" ");
  request.as_of = asOf;
  request.shown = jobs?.map((job) => ({ job: job.split(":")[0], attempt: Number(job.split(":")[1]) }));
  return request;
}

/** When each button last did its work. @type {WeakMap<Element, number>} */
const spent = new WeakMap();

/** @param {HTMLButtonElement} button */
async function command(button) {
  const { do: route = "", confirm, done = "", then } = button.dataset;
  const request = requestOf(button);
  if (request.shown?.length === 0) return toast("None of the jobs that are shown is of that kind.");
  const label = button.firstChild?.textContent?.trim() || button.innerText;
  const question = "narrowed" in button.dataset ? `${label}: the {jobs} that this search shows on this page, and no others?` : confirm;
  if (question && !(await confirmed(question.replace("{jobs}", counted(request.shown?.length ?? 0, "job")), label))) return;
  const [method, path] = route.split(" ");
  // Only a POST has a body.
  const query = method !== "POST" && request.as_of ? `${path.includes("?") ? "&" : "?"}as_of=${encodeURIComponent(request.as_of)}` : "";
  const { changed, repeated, batch } = await call(method, path + query, method === "POST" ? JSON.stringify(request) : undefined);
  spent.set(button, Infinity);
  if (then && changed !== 0) return location.assign(then);
  if (repeated) toast(`Batch ${batch} is still running, or was started since this page was opened, so no other run was started. For another, reload the page.`);
  else if (changed === 0) toast("Nothing was changed: that has been done already, or is no longer as it was shown.");
  else toast(done.replace("{jobs}", counted(changed ?? 0, "job")));
  await refresh().finally(() => spent.set(button, performance.now()));
}

/** Where buttons stood a moment ago. @type {{box: DOMRect, action: string, at: number}[]} */
let former = [];

/** @param {Iterable<Element>} buttons */
function remember(buttons) {
  const at = performance.now();
  former = former.filter((place) => at - place.at < moment);
  for (const button of buttons) former.push({ box: button.getBoundingClientRect(), action: actionOf(button), at });
}

document.addEventListener("refreshing", () => remember(document.querySelectorAll("button[data-do]")));

/**
 * Reports a click on a spot where another button stood a moment ago.
 * @param {MouseEvent} click
 * @param {Element} button
 */
function isStray({ clientX: x, clientY: y, detail }, button) {
  const covers = (/** @type {DOMRect} */ box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
  return detail > 0 && former.some(({ box, action, at }) => performance.now() - at < moment && action !== actionOf(button) && covers(box));
}

document.addEventListener("click", (event) => {
  const button = event.target instanceof Element ? event.target.closest("button[data-do], #confirm-yes") : null;
  if (!(button instanceof HTMLButtonElement)) return;
  if (button.id === "confirm-yes") return event.detail > 1 ? event.preventDefault() : remember([button]);
  event.preventDefault();
  if (event.detail > 1 || performance.now() - (spent.get(button) ?? -Infinity) < moment) return;
  if (isStray(event, button)) return toast("The page changed just before your click, so nothing was done. Look again, then press.");
  if (!button.form?.matches("[data-fields]") || button.form.reportValidity()) void busy(button, () => command(button));
});

// A key that is held down would press whichever button gets the focus next.
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter" && event.target instanceof HTMLButtonElement) event.preventDefault();
});
