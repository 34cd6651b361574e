// What input needs to know from inside a frame. Each function takes the element or document first.
(() => {
  "use strict";

  const { drawn, still, shadowOf } = Reflect.get(window, Symbol.for("rote"));
  const PRESS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "contextmenu"];
  /** Inputs whose value is picked, not typed. */
  const PICKED = ["date", "time", "datetime-local", "month", "week", "color", "range"];
  const CONTROL = "a,button,[role=button],[role=option]";

  /** @type {Element | null} What lay over the element that was last aimed at. */
  let covering = null;
  /** @type {Element[]} */
  let results = [];
  let press = { hit: false, stop: new AbortController() };
  let complaint = "";
  /** @type {HTMLOptionElement[]} What was last selected in a native list. */
  let chosen = [];

  addEventListener("invalid", ({ target }) => {
    if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement || target instanceof HTMLTextAreaElement) {
      complaint ||= `${target.labels?.[0]?.innerText.split("\n")[0].trim() || target.name}: ${target.validationMessage}`;
    }
  }, true);
  for (const event of ["submit", "keydown"]) addEventListener(event, () => (complaint = ""), true);

  /** @param {Element} e */
  const parentOf = (e) => e.assignedSlot ?? e.parentElement ?? /** @type {ShadowRoot | null} */ (e.parentNode)?.host ?? null;

  function* lineage(/** @type {Element | null} */ e) {
    for (; e; e = parentOf(e)) yield e;
  }

  /** Returns what is drawn around the input of a dropdown or a slider, which is itself often tiny or out of sight. */
  function shell(/** @type {Element} */ e) {
    if (!e.matches("input[role=combobox],input[type=range]")) return [];
    const close = [...lineage(e)].slice(1, e.matches("[type=range]") ? 2 : 3);
    return close.filter((around) => !around.matches("form,body,td,li,dialog") && around.clientHeight < 120 &&
      !around.querySelector("label") && around.querySelectorAll("input:not([type=hidden]),select,textarea").length === 1);
  }

  /** @returns {Element[]} The element with its shell and its labels, a click on which is as good. */
  const faces = (/** @type {Element} */ e) => [e, ...shell(e), ...(Reflect.get(e, "labels") ?? [])];

  const boxOf = (/** @type {Element} */ e) =>
    [...(e.checkVisibility({ visibilityProperty: true }) ? e.getClientRects() : [])].find((r) => r.width > 1 && r.height > 1);

  function topmost(/** @type {number} */ x, /** @type {number} */ y) {
    let hit = document.elementFromPoint(x, y);
    for (let inner; hit && (inner = shadowOf(hit)?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
    return hit;
  }

  function lands(/** @type {Element | null} */ hit, /** @type {Element} */ e) {
    const [path, good] = [[...lineage(hit)], faces(e)];
    const at = path.findIndex((above) => good.includes(above));
    // Text that is slotted into a control reports the control's host.
    if (at < 0) return hit !== null && shadowOf(hit) && [...lineage(e)].includes(hit);
    return !shell(e).includes(path[at]) || !path.slice(0, at).some((inner) => inner.matches(CONTROL));
  }

  /** Returns a point near an element at which a click does nothing but close a menu. It lies in the element's dialog. */
  function pointBeside(/** @type {Element} */ e) {
    const around = [...lineage(e)].slice(1);
    const dialog = around.find((up) => up.matches("dialog,[role$=dialog],[aria-modal=true]"));
    const floats = dialog || around.some((up) => getComputedStyle(up).position === "fixed");
    const fillsWindow = (/** @type {Element} */ layer) =>
      layer.clientWidth > innerWidth - 30 && layer.clientHeight > innerHeight - 30;
    // What lies over the element and fills the window is a menu's backdrop. What lies around it may be the dialog's.
    const inert = (/** @type {Element} */ hit) => !around.includes(hit) && !hit.matches("h1,h2,h3,h4,h5,h6") ?
      !e.contains(hit) && fillsWindow(hit) && /fixed|absolute/.test(getComputedStyle(hit).position) && !clearPoint(e) :
      hit !== dialog && !(floats && fillsWindow(hit)) && (dialog ?? document).contains(hit) &&
        !hit.closest(`${CONTROL},label,tr,[role=row],[onclick]`) && getComputedStyle(hit).cursor !== "pointer";
    for (const up of around.slice(0, dialog ? around.indexOf(dialog) + 1 : undefined).slice(0, -1).concat(dialog ?? [])) {
      const box = up.getBoundingClientRect();
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
      for (const down of [0.02, 0.25, 0.5, 0.75, 0.98]) {
        for (const across of [0.98, 0.02, 0.5]) {
          const point = { x: left + width * across, y: top + height * down };
          const hit = topmost(point.x, point.y);
          if (hit && inert(hit)) return point;
        }
      }
    }
    return undefined;
  }

  /** Returns the handle by which an item of a list is dragged, or else the item. */
  function gripOf(/** @type {Element} */ e) {
    const grips = (/** @type {Element} */ part) => /grab|move/.test(getComputedStyle(part).cursor) ||
      part.matches("[aria-roledescription=sortable],[aria-roledescription=draggable]");
    if (grips(e)) return e;
    for (const item of [...lineage(e)].slice(0, 4)) {
      const all = [...item.querySelectorAll("*")].filter(grips);
      const outer = all.filter((part) => !all.some((other) => other !== part && other.contains(part)));
      if (outer.length === 1 && boxOf(outer[0]) && !/\p{L}/u.test(outer[0].textContent ?? "")) return outer[0];
      if (outer.length > 0 || item.matches("li,tr,[role=row],[draggable=true]")) break;
    }
    return e;
  }

  /** Returns a point at which the element is on top, trying its middle first. */
  function clearPoint(/** @type {Element} */ e) {
    covering = null;
    for (const box of faces(e).map(boxOf)) {
      if (!box) continue;
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
      for (const [across, down] of width > 0 && height > 0 ? [[0.5, 0.5], [0.2, 0.2], [0.8, 0.8]] : []) {
        const point = { x: left + width * across, y: top + height * down };
        const hit = topmost(point.x, point.y);
        if (lands(hit, e)) return point;
        covering ??= hit;
      }
    }
    return undefined;
  }

  /** Returns the field that an element is, labels or holds alone. */
  function fieldOf(/** @type {Element} */ e) {
    if (e instanceof HTMLLabelElement && e.control) return e.control;
    const inner = (shadowOf(e) ?? e).querySelectorAll("input:not([type=hidden]),textarea");
    return /** @type {HTMLElement} */ (inner.length === 1 && !Reflect.get(e, "isContentEditable") ? inner[0] : e);
  }

  function active() {
    let e = document.activeElement;
    for (let inner; e && (inner = shadowOf(e)?.activeElement ?? Reflect.get(e, "contentDocument")?.activeElement); ) e = inner;
    return e;
  }

  function announce(/** @type {Element} */ e) {
    e.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    e.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /** Returns the enabled options among those that a text names: by label, else by value, else by either in any letter case. */
  function named(/** @type {HTMLSelectElement} */ list, /** @type {string} */ text) {
    const fold = (/** @type {string} */ s) => s.normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase();
    const options = [...list.options];
    const matches = [
      options.filter((o) => o.label === text),
      options.filter((o) => o.value === text),
      options.filter((o) => fold(o.label) === fold(text) || fold(o.value) === fold(text)),
    ].find((found) => found.length > 0);
    return (matches ?? []).filter((o) => !o.matches(":disabled"))
      .filter((o, i, all) => all.findIndex((other) => other.value === o.value) === i);
  }

  const wanted = (/** @type {HTMLSelectElement} */ list, /** @type {string} */ text) =>
    (list.multiple ? text.split("\n").filter(Boolean) : [text]).map((one) => named(list, one));

  /** @returns {Element[]} */
  const select = (/** @type {Document | ShadowRoot} */ root, /** @type {string} */ css) => [
    ...root.querySelectorAll(css),
    ...[...root.querySelectorAll("*")].flatMap((e) => (shadowOf(e) ? select(shadowOf(e), css) : [])),
  ];

  Reflect.set(window, Symbol.for("rote.act"), {
    async aim(/** @type {Element} */ e, /** @type {string} */ method) {
      const blocked = (/** @type {string} */ obstacle) => ({ x: 0, y: 0, obstacle });
      const host = location.host;
      covering = null;
      complaint = "";
      if (!e.isConnected) return blocked("gone");
      if (method === "click_beside") {
        const beside = pointBeside(e);
        covering = null;
        return beside ? { ...beside, host } : blocked("no room beside it");
      }
      if (method === "drag") e = gripOf(e);
      const disabled = e.matches(":disabled") || e.closest("[aria-disabled=true]");
      if (disabled && method !== "hover" && method !== "scroll") return blocked("disabled");
      // A styled button or list often stands for a native one that is hidden.
      const hiddenList = method === "select" && e.matches("select") && !boxOf(e);
      if (hiddenList || (method === "upload" && e.matches("input[type=file]"))) return { x: 0, y: 0, host };
      const face = faces(e).find(boxOf);
      if (!face) return blocked("not visible");
      if (!clearPoint(e) || window !== top) face.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      if (method === "scroll") return { x: 0, y: 0, host };
      const before = JSON.stringify(boxOf(face));
      // Keys need no drawn frame to find their field.
      if (!(window === top && (method === "fill" || method === "select") && still())) await drawn();
      if (!e.isConnected) return blocked("gone");
      if (before !== JSON.stringify(boxOf(face))) return blocked("still moving");
      const point = clearPoint(e);
      if (point) return { ...point, host };
      const { x, y, width, height } = face.getBoundingClientRect();
      return { x: x + width / 2, y: y + height / 2, host, obstacle: covering ? "covered" : "out of view" };
    },

    /** Turns a point of a frame into one of the document around it. */
    lift(/** @type {HTMLElement} */ frame, /** @type {number} */ x, /** @type {number} */ y) {
      const box = frame.getBoundingClientRect();
      const style = getComputedStyle(frame);
      const scale = box.width / frame.offsetWidth;
      x = box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + x) * scale;
      y = box.top + (frame.clientTop + parseFloat(style.paddingTop) + y) * scale;
      covering = topmost(x, y);
      return { x, y, obstacle: covering === frame ? "" : covering ? "covered" : "out of view" };
    },

    /** Returns the whole layer that covers the element. */
    cover(/** @type {Element} */ e) {
      const around = [...lineage(e)];
      const apart = [...lineage(covering)].filter((above) => !around.includes(above));
      return apart.findLast((above) => /fixed|absolute|sticky/.test(getComputedStyle(above).position)) ?? apart.at(-1) ?? null;
    },

    guard(/** @type {Element} */ e) {
      press.stop.abort();
      press = { hit: false, stop: new AbortController() };
      const judge = (/** @type {Event} */ event) => {
        if (event instanceof PointerEvent && event.type === "pointerdown" && lands(topmost(event.clientX, event.clientY), e)) {
          press.hit = true;
          press.stop.abort();
          return;
        }
        event.preventDefault();
        event.stopImmediatePropagation();
      };
      for (const type of PRESS) addEventListener(type, judge, { capture: true, signal: press.stop.signal });
    },
    drawn,
    pressed: () => press.hit,
    unguard: () => press.stop.abort(),

    focused: () => (active() === document.body ? null : active()),

    focus(/** @type {Element} */ e, /** @type {"all" | "end" | "keep"} */ caret, /** @type {boolean} */ secret) {
      const field = caret === "keep" ? /** @type {HTMLElement} */ (e) : fieldOf(e);
      if (secret) field.style.setProperty("-webkit-text-security", "disc");
      const had = [...lineage(active())].includes(field);
      field.focus({ preventScroll: true });
      if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
        if (caret === "all" || (caret === "end" && !had)) field.select();
      } else if (caret !== "keep" && field.isContentEditable) {
        getSelection()?.selectAllChildren(field);
      }
      if (caret === "end" && getSelection()?.rangeCount) getSelection()?.modify("move", "forward", "documentboundary");
      return [...lineage(active())].some((above) => above === field ||
        (Reflect.get(above, "isContentEditable") && above.contains(field)));
    },

    blur: (/** @type {Element} */ e) => fieldOf(e).blur(),

    /** Offers a text as if it were pasted, and reports whether a script has taken it. */
    paste(/** @type {Element} */ e, /** @type {string} */ text) {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      return !e.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true }));
    },

    /** Sets an input that takes no text, and reports whether it is one. */
    set(/** @type {Element} */ e, /** @type {string} */ value) {
      const field = fieldOf(e);
      if (!(field instanceof HTMLInputElement && PICKED.includes(field.type)) || field.readOnly) return false;
      // Frameworks put a setter of their own on the element, and ignore a change that went through it.
      Reflect.set(HTMLInputElement.prototype, "value", value, field);
      announce(field);
      return true;
    },

    field(/** @type {Element} */ e) {
      if (!e.isConnected) return null;
      const field = fieldOf(e);
      const typed = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
      const value = field instanceof HTMLSelectElement ? [...field.selectedOptions].map((o) => o.label).join("\n") :
        typed ? field.value : e.matches("[role=slider]") ? e.ariaValueNow : field.innerText;
      const checked = field.matches(":checked,[aria-checked=true],[aria-pressed=true]") || e.matches("[aria-checked=true]");
      const submits = /^(submit|image)$/.test(Reflect.get(e, "type")) || typed;
      return { value: value ?? "", checked, chosen: chosen.every((o) => o.selected), complaint: submits ? complaint : "" };
    },

    /** Moves a list next to an option without an event, and returns the key that leads there. */
    approach(/** @type {HTMLSelectElement} */ list, /** @type {string} */ text) {
      const odd = wanted(list, text).find((found) => found.length !== 1);
      if (odd) return { problem: odd.length ? "several options" : "no option",
        options: [...list.options].slice(0, 30).map((o) => o.label) };
      const options = [...list.options].filter((o) => !o.matches(":disabled") && getComputedStyle(o).display !== "none");
      const at = options.indexOf(named(list, text)[0]);
      list.focus({ preventScroll: true });
      if (list.multiple || at < 0 || options[at].selected || options.length < 2 || active() !== list) return {};
      options[at > 0 ? at - 1 : 1].selected = true;
      return { key: at > 0 ? "ArrowDown" : "ArrowUp" };
    },

    /** Selects options where a key has not. */
    select(/** @type {HTMLSelectElement} */ list, /** @type {string} */ text) {
      chosen = wanted(list, text).flat();
      if (chosen.length === list.selectedOptions.length && chosen.every((o) => o.selected)) return;
      // A list that its own script has emptied or reset is left as it is.
      if (chosen.length === 0 && !list.multiple) return;
      for (const option of list.options) if (list.multiple || chosen.includes(option)) option.selected = chosen.includes(option);
      announce(list);
    },

    async scroll(/** @type {Element | Document} */ from, /** @type {string} */ way) {
      const scrolls = (/** @type {Element} */ e) => e.scrollHeight > e.clientHeight &&
        /auto|scroll/.test(getComputedStyle(e).overflowY);
      const start = from instanceof Element ? from : topmost(innerWidth / 2, innerHeight / 2);
      const box = [...lineage(start)].find((e) => e !== document.body && scrolls(e)) ?? document.scrollingElement;
      const by = box && { up: -0.9 * box.clientHeight, down: 0.9 * box.clientHeight, top: -box.scrollHeight,
        bottom: box.scrollHeight }[way];
      if (by) box.scrollBy({ top: by, behavior: "instant" });
      await drawn();
    },

    /** Finds elements for found to hand out, and returns how many, or -1 for a selector that is not valid. */
    query(/** @type {Document} */ root, /** @type {string} */ css, /** @type {string} */ xpath) {
      try {
        const paths = css ? undefined : root.evaluate(xpath, root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
        const nodes = paths ? Array.from({ length: paths.snapshotLength }, (_, i) => paths.snapshotItem(i)) : select(root, css);
        results = nodes.filter((node) => node instanceof Element).slice(0, 1000);
        return results.length;
      } catch {
        return -1;
      }
    },

    found: (/** @type {Document} */ _, /** @type {number} */ i) => results[i],
  });
})();
