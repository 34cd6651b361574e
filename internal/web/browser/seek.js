/**
 * Scrolls the list around an option until it draws a text.
 * @param {Element} option
 * @param {string} text
 * @param {boolean} first Whether to begin anew.
 * @returns {Promise<"found" | "more" | "end">}
 */
async function seek(option, text, first) {
  const PAUSE_AFTER = 3000;
  const { drawn } = Reflect.get(window, Symbol.for("rote"));
  const scrolls = (/** @type {Element} */ e) =>
    e.scrollHeight > e.clientHeight + 8 && getComputedStyle(e).overflowY !== "visible";
  let around = option.parentElement;
  while (around && !scrolls(around)) around = around.parentElement;
  if (!around || around.contains(document.body)) return "end";
  const list = around;

  const fold = (/** @type {string | null} */ s) => (s ?? "").trim().replace(/\s+/g, " ").toLowerCase();
  const shows = () => [...list.querySelectorAll("*")].some((e) => fold(e.textContent) === fold(text));
  /** Returns the texts that are drawn, with their distances from the top of what is in view. */
  const rows = () => [...list.querySelectorAll("*")]
    .filter((e) => e.checkVisibility() && [...e.childNodes].some((child) => child instanceof Text && child.data.trim()))
    .map((e) => ({ text: fold(e.textContent), top: e.getBoundingClientRect().top - list.getBoundingClientRect().top }))
    .sort((a, b) => a.top - b.top);
  async function moveTo(/** @type {number} */ top) {
    list.scrollTo({ top, behavior: "instant" });
    await drawn();
    return shows();
  }

  if (first) {
    // Most long lists are sorted, and a search by halves takes a dozen frames where reading on takes hundreds.
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    for (let low = 0, high = list.scrollHeight; high - low > list.clientHeight; ) {
      const middle = (low + high) / 2;
      if (await moveTo(middle)) return "found";
      if (compare(rows().find((row) => row.top >= 0)?.text ?? "", fold(text)) < 0) low = middle;
      else high = middle;
    }
    if (await moveTo(0)) return "found";
  }
  for (const began = performance.now(); performance.now() - began < PAUSE_AFTER; ) {
    // The next view begins at the last row that is drawn, but not at one that is kept far away, as the focused one may be.
    let step = list.clientHeight * 0.9;
    for (const { top } of rows()) if (top > step && top - step < list.clientHeight / 2) step = top;
    const before = list.scrollTop;
    const found = await moveTo(before + step);
    if (list.scrollTop <= before) return "end";
    if (found) return "found";
  }
  return "more";
}
