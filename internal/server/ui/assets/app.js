// What every page does.
import { busy, call, find, toast } from "./client.js";
import "./commands.js";
import { refresh } from "./live.js";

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
  if (!(target instanceof Element) || detail > 1) return;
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
