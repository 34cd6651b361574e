// Scrolls a document to its end a step at a time, presses its "load more"
// buttons, and keeps the rows of lists that hold only those in view.
(() => {
  "use strict";

  /** @typedef {Event & {destination: {sameDocument: boolean}}} NavigateEvent */

  const { drawn, shadowOf } = Reflect.get(window, Symbol.for("rote"));
  const MORE = new RegExp(
    "^\\W*(" +
      [
        "(load|show|view|see|display) (\\d+ )?(more|older|next \\d+)( \\w+){0,2}",
        "more( (results|items|products|posts|stories|reviews|comments))?",
        "(mehr|weitere)( \\S+)? (laden|anzeigen)",
        "(voir|afficher|charger) plus( d.+)?",
        "(ver|cargar|mostrar|carregar) m(ás|ais)( \\S+)?",
        "(carica|mostra) (altr[oie]|di più)( \\S+)?",
        "(meer (laden|tonen)|(toon|laad) meer)",
        "(показать|загрузить) (ещ[её]|больше)",
        "(もっと見る|さらに表示|加载更多|查看更多|더 ?보기)",
      ].join("|") +
      ")[\\s\\d\\p{P}\\p{S}]*$",
    "iu",
  );

  /** @typedef {{top: number, left: number, bottom: number, says: string, copy: Node}} Row */
  /**
   * @typedef {object} Scroller
   * @property {Element} element
   * @property {Map<Element, Set<Node>>} churn For each element, the children that lost what they said.
   * @property {Element} [list] The list that reuses its rows, once one has shown itself.
   * @property {Row[]} rows Every row of that list so far.
   * @property {number} reached The height at which its end was last reached.
   */
  /** @type {Map<Element, Scroller>} */
  const scrollers = new Map();
  /** @type {WeakMap<Element, number>} Buttons, and the page's extent when each was last pressed. */
  const pressed = new WeakMap();
  /** @type {Scroller | undefined} */
  let current;
  let barren = 0;
  let extentAtPress = -1;

  /** @param {Node} node */
  const parentOf = (node) => node.parentElement ?? /** @type {ShadowRoot | null} */ (node.parentNode)?.host ?? null;

  /** @returns {Generator<Element>} */
  function* elements(/** @type {Document | ShadowRoot} */ root = document) {
    observer.observe(root, { subtree: true, childList: true, characterData: true });
    for (const element of root.querySelectorAll("*")) {
      yield element;
      const shadow = shadowOf(element);
      if (shadow) yield* elements(shadow);
    }
  }

  /** @returns {string} What tells one row from another. */
  function says(/** @type {Node} */ node) {
    if (!(node instanceof Element || node instanceof ShadowRoot))
      return node.nodeType === Node.TEXT_NODE ? (node.nodeValue ?? "").trim() : "";
    const shadow = node instanceof Element && shadowOf(node);
    const link = node instanceof Element ? (node.getAttribute("href") ?? "") : "";
    return link + (shadow ? says(shadow) : "") + [...node.childNodes].map(says).join("");
  }

  const observer = new MutationObserver((records) => {
    if (!current || current.list) return;
    for (const { type, target, removedNodes } of records) {
      const lost = type === "characterData" ? [target] : [...removedNodes].filter(says);
      for (let child of lost) {
        /** @type {Element | null} */
        let parent = child !== target && target instanceof Element ? target : parentOf(target);
        for (; parent; child = parent, parent = parent === current.element ? null : parentOf(parent)) {
          current.churn.set(parent, (current.churn.get(parent) ?? new Set()).add(child));
        }
      }
    }
  });

  /** @returns {Element[]} The rows of a list, looking through wrappers that are drawn anew with them. */
  function rowsOf(/** @type {Element} */ list) {
    const rows = [...list.children].filter(says);
    if (rows.length > 2 || rows.length === 0) return rows;
    const inner = rowsOf(rows.reduce((a, b) => (says(b).length > says(a).length ? b : a)));
    return inner.length > 2 ? inner : rows;
  }

  /** Returns the outermost element whose rows, one above another, keep being replaced. */
  function findList(/** @type {Scroller} */ { churn }) {
    const lists = [...churn]
      .filter(([list, lost]) => {
        const gone = [...lost].filter((node) => node instanceof Element);
        if (gone.length < 2 || !list.isConnected) return false;
        const rows = rowsOf(list);
        const alike = rows.filter((row) => row.localName === rows[rows.length >> 1].localName);
        const tops = new Set(alike.map((row) => Math.round(row.getBoundingClientRect().top)));
        const replaced = gone.filter((node) => !node.isConnected).length;
        return tops.size > 1 && alike.length > 2 && (replaced >= 2 || gone.length >= Math.max(4, alike.length / 2));
      })
      .map(([list]) => list);
    return lists.find((list) => !lists.some((other) => other !== list && other.contains(list)));
  }

  /** Rows are copied into a document without a window, where custom elements do not run. */
  const inert = document.implementation.createHTMLDocument();

  /** @returns {Node} */
  function copy(/** @type {Node} */ node) {
    const clone = inert.importNode(node, false);
    for (const child of node.childNodes) clone.appendChild(copy(child));
    const shadow = node instanceof Element && shadowOf(node);
    if (shadow && clone instanceof Element && !clone.shadowRoot)
      clone.attachShadow({ mode: "open" }).append(...[...shadow.childNodes].map(copy));
    return clone;
  }

  const topOf = (/** @type {Element} */ element) =>
    (element === document.scrollingElement ? 0 : element.getBoundingClientRect().top) - element.scrollTop;

  /** Adds the rows that have come into view, and returns how far it is safe to scroll. */
  function record(/** @type {Scroller} */ { element, rows }, /** @type {Element} */ list) {
    const origin = topOf(element);
    const edge = atEnd(element) ? Infinity : element.scrollTop + element.clientHeight;
    const shown = rowsOf(list)
      .map((row) => ({ row, box: row.getBoundingClientRect() }))
      .filter(({ box }) => box.height > 0 && box.top - origin < edge)
      .map(({ row, box }) => ({ top: Math.round(box.top - origin), left: box.left, bottom: box.bottom - origin,
        says: says(row), copy: copy(row) }))
      .sort((a, b) => a.top - b.top || a.left - b.left);
    // Steps overlap, so the last row kept is still there. Its place tells it from rows that say the same.
    const last = rows.at(-1);
    let from = 0;
    if (last) {
      const distance = (/** @type {Row} */ row) => Math.abs(row.top - last.top) + Math.abs(row.left - last.left);
      const same = shown.filter((row) => row.says === last.says).sort((a, b) => distance(a) - distance(b))[0];
      from = same ? shown.indexOf(same) + 1 : shown.filter((row) => row.top <= last.top).length;
    }
    // A row that is seen again may have loaded its pictures since.
    for (let back = 1; back <= Math.min(from, rows.length); back++) {
      const [kept, again] = [rows[rows.length - back], shown[from - back]];
      if (kept.says === again.says || (kept.top === again.top && kept.left === again.left)) rows[rows.length - back] = again;
    }
    rows.push(...shown.slice(from));
    const lowest = shown.at(-1);
    return lowest ? Math.max(lowest.top - element.scrollTop - (lowest.bottom - lowest.top), 20) : Infinity;
  }

  /** @param {Element} element */
  const atEnd = (element) => element.scrollTop + element.clientHeight >= element.scrollHeight - 1;

  /** Scrolls one step, and reports whether there was one to take. */
  function advance(/** @type {Scroller} */ scroller) {
    const { element } = scroller;
    if (!scroller.list && (scroller.list = findList(scroller))) {
      // The first rows are gone already.
      element.scrollTo({ top: 0, behavior: "instant" });
      return true;
    }
    const safe = scroller.list ? record(scroller, scroller.list) : Infinity;
    const before = element.scrollTop;
    element.scrollBy({ top: Math.min(element.clientHeight * 0.9, safe), behavior: "instant" });
    if (element.scrollTop > before) return true;
    const grew = scroller.reached !== element.scrollHeight;
    scroller.reached = element.scrollHeight;
    // A list too short to scroll loads more when it is told of an attempt.
    const whole = element === document.scrollingElement;
    if (grew) (whole ? document : element).dispatchEvent(new Event("scroll", { bubbles: whole }));
    return grew;
  }

  /** Returns a scroller that has not been taken to its present end. */
  function nextScroller() {
    const scrolls = (/** @type {Element} */ e) =>
      e === document.scrollingElement ||
      (e.clientHeight >= 60 && e.scrollHeight > e.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(e).overflowY) &&
        !e.matches("textarea,select"));
    const element = [...elements()].find((e) => scrolls(e) && scrollers.get(e)?.reached !== e.scrollHeight);
    if (element && !scrollers.has(element)) scrollers.set(element, { element, churn: new Map(), rows: [], reached: -1 });
    return element && scrollers.get(element);
  }

  const kept = () => [...scrollers.values()].flatMap((scroller) => scroller.rows);
  const extent = () => says(document.documentElement).length + kept().length;

  /** Presses the last "load more" button that may still add something. */
  function pressMore() {
    const size = extent();
    barren = size > extentAtPress ? 0 : barren + 1;
    const button = [...elements()].findLast(
      (e) =>
        e instanceof HTMLElement &&
        e.matches("button,a,[role=button],[onclick],input[type=button],[class*=more i]") &&
        !e.matches(":disabled,[aria-disabled=true],[aria-haspopup],[aria-expanded],nav *," +
          "form[method=post i] button:not([type=button])") &&
        MORE.test((e instanceof HTMLInputElement ? e.value : e.innerText).trim().replace(/\s+/g, " ").slice(0, 80)) &&
        e.checkVisibility() &&
        (pressed.get(e) ?? -1) < size,
    );
    if (!(button instanceof HTMLElement) || barren >= 3) return false;
    pressed.set(button, (extentAtPress = size));
    button.click();
    return true;
  }

  // A link that says "more" may lead to another page, which is not this list.
  Reflect.get(window, "navigation")?.addEventListener("navigate", (/** @type {NavigateEvent} */ e) => {
    if (!e.destination.sameDocument) e.preventDefault();
  });

  Reflect.set(window, Symbol.for("rote.scroll"), {
    /** @param {boolean} settled Whether all pending work has been waited for. */
    async step(settled) {
      let moved = current !== undefined && current.element.isConnected && advance(current);
      if (!moved) {
        const next = nextScroller();
        if (next) moved = advance((current = next));
        else moved = settled && pressMore();
      }
      await drawn();
      const rows = kept();
      const elements = document.getElementsByTagName("*").length +
        rows.length * (1 + (/** @type {Element} */ (rows[0]?.copy)?.querySelectorAll("*").length ?? 0));
      return { moved, recycles: rows.length > 0, elements };
    },

    /** Puts every row that a list has shown in the place of those that it holds now. */
    restore() {
      for (const { list, rows } of scrollers.values()) {
        const held = list ? rowsOf(list) : [];
        if (held.length === 0 || held.length >= rows.length) continue;
        for (const row of rows) held[0].before(row.copy);
        for (const row of held) row.remove();
      }
    },
  });
})();
