// What every page does.
import { find } from "./client.js";
import "./commands.js";
import "./live.js";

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
