// What every page does. A button names its call to the API in data-do, as "POST /path".
import { busy, call, find, toast } from "./client.js";
import { refresh } from "./live.js";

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

/** @param {HTMLButtonElement} button */
async function command(button) {
  const { do: route = "", body, confirm, done = "", then } = button.dataset;
  if (confirm && !(await confirmed(confirm, button.textContent))) return;
  const [method, path] = route.split(" ");
  const { changed, repeated, batch } = await call(method, path, body);
  if (then) return location.assign(then);
  if (repeated) toast(`Batch ${batch} is not finished, so no other run was started.`);
  else toast(changed === 0 ? "Nothing was changed." : done.replace("{jobs}", changed === 1 ? "1 job" : `${changed?.toLocaleString("en")} jobs`));
  await refresh();
}

/**
 * Writes the correction form as JSON by hand, since JavaScript would round a long number.
 * @param {HTMLFormElement} form
 */
function corrected(form) {
  const members = [];
  for (const { name, value, dataset } of form.querySelectorAll("textarea")) {
    let json = "json" in dataset ? value : JSON.stringify(value);
    if (value.trim() === "" && !("nullable" in dataset)) continue;
    if (value.trim() === "") json = "null";
    try {
      JSON.parse(json);
    } catch {
      throw new Error(`${name || "The value"} must be written as JSON, such as 1299.5, true or ["a", "b"].`);
    }
    if (name === "") return json;
    members.push(`${JSON.stringify(name)}:${json}`);
  }
  return `{${members.join(",")}}`;
}

document.addEventListener("click", ({ target, detail }) => {
  // After a double click's first half, another row's button may have moved under the pointer.
  if (!(target instanceof Element) || detail > 1) return;
  const button = target.closest("button[data-do]");
  if (button instanceof HTMLButtonElement) void busy(button, () => command(button));
  // A click anywhere in a row follows its link, unless it selected text.
  const link = target.closest("a, button") ? null : target.closest("tr")?.querySelector("a.whole");
  if (link instanceof HTMLAnchorElement && getSelection()?.isCollapsed) link.click();
  if (!target.closest(".menu summary")) document.querySelector(".menu[open]")?.removeAttribute("open");
});

document.addEventListener("keydown", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (event.key === "Escape" && menu) {
    menu.removeAttribute("open");
    find("summary", HTMLElement, menu).focus();
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.dataset.correct) return;
  event.preventDefault();
  void busy(find("button", HTMLButtonElement, form), async () => {
    const keep = form.querySelector("[name=keep_others]:checked") !== null;
    await call("POST", form.dataset.correct ?? "", `{"data":${corrected(form)},"keep_others":${keep}}`);
    toast("Taught. The page is being read again.");
    await refresh();
  });
});
