// Keeping a page up to date without losing the focus, the scroll or what is open.
import { find, load } from "./client.js";

const main = find("main", HTMLElement);
const pageRows = 50;

/** These are the user's doing, not the server's. */
const ownAttributes = ["open", "aria-disabled"];

/**
 * Changes a node into another, and keeps the nodes that are in both.
 * @param {Node} old
 * @param {Node} fresh
 */
function morph(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (ownAttributes.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const staying = new Set([...fresh.childNodes].map(identity));
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const twin = twinOf(child, next, staying);
    if (!twin) {
      old.insertBefore(child, next);
      continue;
    }
    removeUntil(next, twin);
    morph(twin, child);
    next = twin.nextSibling;
  }
  removeUntil(next, null);
}

/**
 * Says what pressing an element would do, and to which job. It is empty for all but a command's button.
 * @param {Element} element
 */
export const actionOf = (element) => ["data-do", "data-shown"].map((name) => element.getAttribute(name) ?? "").join("");

/**
 * Tells a node from its siblings. It is empty for one that only its place tells apart.
 * @param {Node} node
 */
const identity = (node) => (node instanceof Element ? (node.getAttribute("id") ?? "") + actionOf(node) : "");

/**
 * Finds the old node that a fresh one stands for: the one with its id, or else the next that stays, if it is alike.
 * A button never comes to stand for another, so the focus cannot pass to one that does something else.
 * @param {Node} fresh
 * @param {ChildNode | null} next
 * @param {Set<string>} staying The identities of the fresh node and its siblings.
 */
function twinOf(fresh, next, staying) {
  const id = identity(fresh);
  const goes = (/** @type {Node} */ node) =>
    identity(node) ? !staying.has(identity(node)) : fresh instanceof Element && node instanceof Text && !node.data.trim();
  while (next && (id ? identity(next) !== id : goes(next))) next = next.nextSibling;
  return next?.nodeName === fresh.nodeName && identity(next) === id ? next : null;
}

/**
 * Removes nodes. A job stays, out of use, while the pointer is in its list: the next one must not move under that.
 * @param {ChildNode | null} node
 * @param {ChildNode | null} end
 */
function removeUntil(node, end) {
  while (node && node !== end) {
    const after = node.nextSibling;
    if (node instanceof HTMLElement && "job" in node.dataset && node.parentElement?.matches(":hover")) node.inert = true;
    else node.remove();
    node = after;
  }
}

/** Counts refreshes, so that a slow one cannot undo a later one. */
let latest = 0;

/** Reads the page again. */
export async function refresh() {
  const mine = ++latest;
  const page = await load(location.href).catch(() => null);
  if (mine !== latest) return;
  find("#offline", HTMLElement).hidden = page !== null;
  if (!page) return;
  const focused = main.contains(document.activeElement);
  const item = document.activeElement?.closest("[data-job]");
  const following = item?.nextElementSibling;
  document.dispatchEvent(new Event("refreshing"));
  morph(main, find("main", HTMLElement, page));
  morph(find("#inbox-count", HTMLElement), find("#inbox-count", HTMLElement, page));
  if (focused && !main.contains(document.activeElement)) {
    // The focus goes on to the next item itself, and never to one of its buttons.
    if (following instanceof HTMLElement && !item?.isConnected) following.focus();
    if (!main.contains(document.activeElement)) main.focus({ preventScroll: true });
  }
  document.dispatchEvent(new Event("refreshed"));
  await finishSearch();
}

/** The server looks through a large batch a part at a time. This asks for parts until the page is full. */
async function finishSearch() {
  const mine = latest;
  for (let more; (more = main.querySelector("a[data-continue]")) instanceof HTMLAnchorElement; ) {
    const found = find("#found", HTMLElement);
    const url = new URL(more.href);
    if (found.children.length >= pageRows) return;
    url.searchParams.set("limit", String(pageRows - found.children.length));
    const part = await load(url.href).catch(() => null);
    if (!part || mine !== latest) return;
    found.append(...find("#found", HTMLElement, part).children);
    for (const link of part.querySelectorAll("#pager a")) {
      const onward = new URL(link.getAttribute("href") ?? "", location.href);
      onward.searchParams.delete("limit");
      link.setAttribute("href", onward.href);
    }
    find("#pager", HTMLElement).replaceWith(...part.querySelectorAll("#no-jobs, #pager:has([data-continue], [rel=next])"));
  }
}

async function keepLive() {
  if (main.hasAttribute("data-live") && !document.hidden && getSelection()?.isCollapsed !== false) await refresh();
  setTimeout(keepLive, 2000);
}

setTimeout(keepLive, 1000);
void finishSearch();
