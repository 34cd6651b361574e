// Talking to the server, and telling the user what came of it.

/**
 * Calls the HTTP API. It throws the API's own message if the call is refused, with the whole reply as its cause.
 * @param {string} method
 * @param {string} path
 * @param {BodyInit} [body]
 * @param {Record<string, string>} [headers]
 * @returns {Promise<any>}
 */
export async function call(method, path, body, headers) {
  const response = await fetch("/api/v1" + path, { method, body, headers: { ...headers, "Rote-Page": "1" } }).catch(() => {
    throw new Error("The dashboard is not answering.");
  });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.error?.message ?? `The dashboard answered ${response.status}.`, { cause: reply });
  return reply;
}

/** When the browser last began to leave this page. A download begins in the same way, and leaves it where it is. */
let leaving = -Infinity;
addEventListener("beforeunload", () => (leaving = performance.now()));

/**
 * Reads one of the dashboard's pages.
 * @param {string} url
 */
export async function load(url) {
  const response = await fetch(url);
  // A reload would call off the way to the next page, as after signing out or removing what this one shows.
  if ([401, 404].includes(response.status) && performance.now() - leaving > 10000) location.reload();
  if (!response.ok) throw new Error(`The dashboard answered ${response.status}.`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/**
 * Returns an element that the templates always draw.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, kind, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`The page has no ${selector}.`);
  return element;
}

/**
 * Makes an element. Texts among its children stay text.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[K]>>} properties
 * @param {...(Node | string)} children
 * @returns {NoInfer<HTMLElementTagNameMap[K]>}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Writes "1 row" or "1,200 rows".
 * @param {number} n
 * @param {string} noun
 */
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/**
 * Makes a sentence of one of the API's messages, unless it begins with a name such as a file's.
 * @param {string} text
 */
export const sentence = (text) => text.replace(/^\p{Ll}(?=[\p{L}']*[ ,])/u, (first) => first.toUpperCase()).replace(/[^.?!]$/, "$&.");

/**
 * @param {string} text
 * @param {boolean} [bad]
 */
export function toast(text, bad = false) {
  const note = Object.assign(document.createElement("p"), { className: bad ? "toast bad" : "toast", textContent: text });
  find("#toasts", HTMLElement).append(note);
  setTimeout(() => note.remove(), bad ? 10000 : 4000);
}

/**
 * Does a button's work, once at a time. The button keeps the focus meanwhile,
 * which a disabled one would not. An error shows in its form, or as a toast.
 * @param {HTMLButtonElement} button
 * @param {() => Promise<void>} work
 */
export async function busy(button, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  const place = button.form?.querySelector(".problem");
  place?.replaceChildren();
  try {
    await work();
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    if (place) place.textContent = message;
    else toast(message, true);
  } finally {
    button.ariaDisabled = null;
  }
}
