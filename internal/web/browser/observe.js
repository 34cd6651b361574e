// Tells the recorder what a person does. Each input comes with the page as it was before any of the page's own
// handlers ran, in the form of DOMSnapshot.captureSnapshot, which would come too late if it were asked for from outside.
(() => {
  "use strict";

  const KEY = Symbol.for("rote.observe");
  /** @type {((message: string) => void) | undefined} */
  const binding = Reflect.get(window, "roteObserve");
  Reflect.deleteProperty(window, "roteObserve");
  if (!binding || Reflect.has(window, KEY)) return;

  /** A change is reported once the page has been still for QUIET milliseconds, and after LONGEST at the latest. */
  const QUIET = 120;
  const LONGEST = 500;
  const STYLES = ["display", "visibility", "text-decoration-line", "opacity", "content-visibility", "cursor", "position",
    "overflow-x"];
  const MOUSE = ["click", "mousedown", "mouseup"];
  const PRESSED = "a[href],button,summary,input:is([type=submit],[type=button],[type=reset],[type=image])," +
    "[role=button],[role=link],[role=tab],[role^=menuitem],[role=option],[role=checkbox],[role=radio],[role=switch]";

  const { setTimeout, clearTimeout } = window;
  const { now } = Date;
  const { stringify } = JSON;
  const { addEventListener: addListener } = EventTarget.prototype;

  /** The highest window that this one can read. One snapshot holds all its frames. */
  let outer = /** @type {Window} */ (window);
  while (outer.frameElement) outer = outer.parent;

  /**
   * @typedef {object} Shared What the frames of one snapshot have in common.
   * @property {WeakMap<Node, number>} handles
   * @property {number} last
   * @property {WeakSet<EventTarget>} listening
   * @property {WeakSet<Element>} secrets The fields that have ever hidden their text.
   * @property {Element | null} button
   */
  /** @type {Shared} */
  const shared = (outer !== window && Reflect.get(outer, KEY)?.shared) || {
    handles: new WeakMap(), last: Math.floor(Math.random() * 1e8) * 1e7, listening: new WeakSet(), secrets: new WeakSet(),
    button: null,
  };

  EventTarget.prototype.addEventListener = function (/** @type {Parameters<EventTarget["addEventListener"]>} */ ...args) {
    if (this && MOUSE.includes(args[0])) shared.listening.add(this);
    Reflect.apply(addListener, this, args);
  };

  /** Nodes of other frames fail instanceof, so their properties are read by name. */
  const get = Reflect.get;

  /** @returns {ShadowRoot | null} */
  const shadowOf = (/** @type {Element} */ e) =>
    e.shadowRoot ?? get(e.ownerDocument.defaultView ?? {}, Symbol.for("rote"))?.shadowOf(e) ?? null;

  function handleOf(/** @type {Node | null | undefined} */ node) {
    if (node && !shared.handles.has(node)) shared.handles.set(node, ++shared.last);
    return (node && shared.handles.get(node)) || 0;
  }

  function isSecret(/** @type {Element} */ e) {
    if (e.localName === "input" && (get(e, "type") === "password" || e.matches("[autocomplete~=current-password]") ||
      /disc|circle|square/.test(getComputedStyle(e).getPropertyValue("-webkit-text-security")))) shared.secrets.add(e);
    return shared.secrets.has(e);
  }

  /** @returns {Iterable<Node>} The children in the flat tree. */
  function childrenOf(/** @type {Element} */ e) {
    const root = shadowOf(e);
    if (root) watch(root);
    const slotted = e.localName === "slot" ? get(e, "assignedNodes")?.call(e) : undefined;
    return slotted?.length ? slotted : /^(script|style)$/.test(e.localName) ? [] : (root ?? e).childNodes;
  }

  function snapshot() {
    /** @type {Map<string, number>} */
    const strings = new Map();
    const intern = (/** @type {string} */ text) => strings.get(text) ?? strings.set(text, strings.size).size - 1;
    /** @type {object[]} */
    const documents = [];
    const list = () => /** @type {any[]} */ ([]);
    const sparse = () => ({ index: list(), value: list() });

    function addDocument(/** @type {Document} */ doc) {
      get(doc.defaultView ?? {}, KEY)?.listen(); // document.open drops every listener
      const nodes = {
        parentIndex: list(), nodeType: list(), nodeName: list(), nodeValue: list(), backendNodeId: list(), attributes: list(),
        inputValue: sparse(), inputChecked: sparse(), optionSelected: sparse(), contentDocumentIndex: sparse(),
        isClickable: sparse(),
      };
      const layout = { nodeIndex: list(), styles: list(), bounds: list() };
      const { scrollX = 0, scrollY = 0 } = doc.defaultView ?? {};

      function addBox(/** @type {number} */ i, /** @type {Element | null} */ e, /** @type {CSSStyleDeclaration=} */ style) {
        const { x = 0, y = 0, width = 0, height = 0 } = e?.getBoundingClientRect() ?? {};
        layout.nodeIndex.push(i);
        layout.styles.push(style ? STYLES.map((name) => intern(style.getPropertyValue(name))) : []);
        layout.bounds.push([x + scrollX, y + scrollY, width, height].map(Math.round));
      }
      const number = documents.push({ baseURL: intern(doc.baseURI), encodingName: intern(doc.characterSet), nodes, layout }) - 1;

      function add(/** @type {Node} */ node, /** @type {number} */ parent, /** @type {boolean} */ drawn) {
        const isElement = node.nodeType === Node.ELEMENT_NODE;
        if (node === shared.button || (node !== doc && !isElement && node.nodeType !== Node.TEXT_NODE)) return;
        const i = nodes.parentIndex.push(parent) - 1;
        const mark = (/** @type {ReturnType<sparse>} */ set, value = 0) => set.index.push(i) && set.value.push(value);
        const e = /** @type {Element} */ (node);
        const secret = isElement && isSecret(e);
        const attributes = [...(isElement ? e.attributes : [])]
          .flatMap((a) => (secret && a.name === "type" ? [] : [a.name, a.value]));
        // A selector on the value attribute does not see what a script has put into the field.
        if (e.localName === "input" && get(e, "value") !== get(e, "defaultValue")) attributes.push("rote-changed", "");
        nodes.nodeType.push(node.nodeType);
        nodes.nodeName.push(intern(node.nodeName));
        nodes.nodeValue.push(intern(node.nodeValue ?? ""));
        nodes.backendNodeId.push(isElement ? handleOf(node) : 0);
        nodes.attributes.push([...attributes, ...(secret ? ["type", "password"] : [])].map(intern));
        if (!isElement) {
          if (drawn && node.nodeValue?.trim()) addBox(i, null, undefined);
          for (const child of node.childNodes) add(child, i, drawn);
          return;
        }
        const style = drawn ? getComputedStyle(e) : undefined;
        const boxed = drawn && e.checkVisibility();
        if (boxed) addBox(i, e, style);
        if (e.matches("input,textarea")) mark(nodes.inputValue, intern(secret && get(e, "value") ? "*" : get(e, "value")));
        if (e.localName === "input" && get(e, "checked")) mark(nodes.inputChecked);
        if (e.localName === "option" && get(e, "selected")) mark(nodes.optionSelected);
        if (shared.listening.has(e) || MOUSE.some((type) => e.hasAttribute("on" + type) || get(e, "on" + type))) {
          mark(nodes.isClickable);
        }
        const content = e.matches("iframe,frame") && get(e, "contentDocument");
        if (content) mark(nodes.contentDocumentIndex, addDocument(content));
        for (const child of childrenOf(e)) add(child, i, boxed || style?.display === "contents");
      }
      add(doc, -1, true);
      return number;
    }
    addDocument(outer.document);
    return { url: outer.location.href, top: outer === outer.top, documents, strings: [...strings.keys()] };
  }

  let timer = 0;
  let changedAt = 0;
  let actedAt = 0;
  let lastShown = "";
  /** How long the last snapshot took. A large page is reported less often. */
  let cost = 0;
  let hovered = { element: /** @type {Element | null} */ (null), at: 0 };

  function report(/** @type {string} */ kind, /** @type {Element | null} */ e, more = {}, withPage = true) {
    const at = now();
    binding?.(stringify({ kind, at, node: handleOf(e), ...more, snapshot: withPage ? snapshot() : undefined }));
    if (kind !== "typed") actedAt = now();
    lastShown = "";
    hovered.at = 0;
    changed();
  }

  function changed() {
    changedAt ||= now();
    clearTimeout(timer);
    const pause = Math.min(4 * cost, 3 * LONGEST); // a notice may stay for no more than a few seconds
    timer = setTimeout(show, Math.max(Math.min(QUIET, changedAt + LONGEST - now()), changedAt + pause - now()));
  }

  function show() {
    const at = now();
    const page = stringify(snapshot());
    const node = handleOf(changedAt - hovered.at < LONGEST ? hovered.element : null);
    if (page !== lastShown) binding?.(`{"kind":"shown","at":${at},"node":${node},"snapshot":${page}}`);
    [lastShown, changedAt, cost] = [page, 0, now() - at];
    addButton();
  }

  const observer = new MutationObserver(changed);
  const watch = (/** @type {Node} */ root) =>
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });

  function addButton() {
    if (window !== top || !document.body || shared.button?.isConnected) return;
    shared.button = document.createElement("rote-finish");
    const button = Object.assign(document.createElement("button"), { textContent: "● Finish recording", tabIndex: -1 });
    button.style.cssText = "all:initial;font:12px sans-serif;color:#fff;background:#b3261e;padding:4px 10px;" +
      "border-radius:6px 6px 0 0;cursor:pointer;display:block";
    /** @type {HTMLElement} */ (shared.button).style.cssText =
      "all:initial;position:fixed;bottom:0;left:50%;translate:-50%;z-index:2147483647";
    shared.button.attachShadow({ mode: "closed" }).append(button);
    document.documentElement.append(shared.button);
  }

  /** Returns the element that an event is for, also inside a closed shadow root. */
  function targetOf(/** @type {Event} */ event) {
    let e = /** @type {Element} */ (event.composedPath()[0]);
    for (let inner; e instanceof Element && e !== shared.button; e = inner) {
      const root = shadowOf(e);
      // Text that is slotted into a control reports the control's host, with the control beneath it.
      inner = event instanceof MouseEvent ?
        root?.elementsFromPoint(event.clientX, event.clientY).find((under) => root.contains(under)) : root?.activeElement;
      if (!inner || !root?.contains(inner)) break;
    }
    return e instanceof Element ? e : null;
  }

  /** Returns the element if text can be typed into it, or the editor that it is part of. */
  function editable(/** @type {Element} */ e) {
    if (e instanceof HTMLInputElement) return /^(checkbox|radio|file|submit|button|reset|image)$/.test(e.type) ? null : e;
    if (e instanceof HTMLTextAreaElement) return e;
    return e instanceof HTMLElement && e.isContentEditable ? (e.closest("[contenteditable]") ?? e) : null;
  }

  /** @returns {string} */
  const valueOf = (/** @type {Element} */ e) => e.matches("input,textarea") ? get(e, "value") : get(e, "innerText").trim();

  /** @type {{field: Element, value: string} | null} The field that is being typed into, and what was last reported. */
  let typing = null;

  /** A mask sets the value by itself, and sends no event. So the value is read after each key, and before the next input. */
  function flush() {
    if (!typing || typing.value === valueOf(typing.field)) return;
    typing.value = valueOf(typing.field);
    report("typed", typing.field, { value: typing.value, secret: isSecret(typing.field) }, false);
  }

  function endTyping() {
    flush();
    typing = null;
  }

  function typeInto(/** @type {Element} */ field) {
    if (get(field, "readOnly")) return;
    if (typing?.field !== field) {
      endTyping();
      typing = { field, value: valueOf(field) };
      report("typed", field, { value: typing.value, secret: isSecret(field) });
    }
    setTimeout(flush);
  }

  /** @type {{element: Element, x: number, y: number} | null} */
  let press = null;

  function release(/** @type {MouseEvent} */ event, /** @type {Element} */ e) {
    const from = press;
    press = null;
    const far = from && Math.hypot(event.screenX - from.x, event.screenY - from.y) > 20;
    if (!far || editable(from.element) || (event.type !== "drop" && String(getSelection()))) return;
    const under = document.elementsFromPoint(event.clientX, event.clientY);
    const own = (/** @type {Element} */ other) => from.element.contains(other) || other.textContent === from.element.textContent;
    report("drag", own(e) ? (under.find((other) => !own(other)) ?? e) : e, {}, false);
  }

  function keyDown(/** @type {KeyboardEvent} */ event, /** @type {Element} */ e) {
    const { key = "" } = event; // autofill sends an event with no key
    const field = editable(e);
    const command = (event.ctrlKey || event.metaKey) && !event.altKey;
    const opens = e.matches("[role=combobox],[aria-haspopup]") && !e.matches("select,[aria-expanded=true]");
    if ((key === "Enter" || key === " ") && !command && !field && (opens || e.matches(PRESSED)) || key === "ArrowDown" && opens) {
      endTyping();
      report("click", e);
    } else if (key === "Enter" && (command || !field || field instanceof HTMLInputElement) ||
      /^(Tab|Escape|F[2-46-9])$/.test(key) || command && /^[sS]$/.test(key)) {
      endTyping();
      const held = [event.ctrlKey && "Control", event.metaKey && "Meta", event.shiftKey && key !== "Tab" && "Shift"];
      report("keyed", e, { value: [...held.filter(Boolean), key].join("+") });
    } else if (field && !command && (key.length === 1 || /^(Backspace|Delete|Enter)$/.test(key))) {
      typeInto(field);
    }
  }

  function input(/** @type {Event} */ _, /** @type {Element} */ e) {
    const field = editable(e);
    if (field) return typeInto(field);
    endTyping();
    if (e instanceof HTMLSelectElement) {
      const chosen = [...e.selectedOptions];
      report("picked", e, { value: chosen.map((o) => o.label).join("\n"), codes: chosen.map((o) => o.value).join("\n") });
    } else if (e instanceof HTMLInputElement && e.files) {
      report("attached", e, { value: [...e.files].map((file) => file.name).join("\n") });
    } else if (e instanceof HTMLInputElement) {
      report("toggled", e, { value: String(e.checked) });
    }
  }

  /** @type {Record<string, (event: any, e: Element) => void>} */
  const handlers = {
    pointerdown(/** @type {PointerEvent} */ event, e) {
      endTyping();
      if (e === shared.button) {
        event.stopImmediatePropagation();
        show(); // the site's answer may have only just come
        report("finished", null, {}, false);
      } else if (event.button <= 2) {
        press = { element: e, x: event.screenX, y: event.screenY };
        report(event.button === 2 ? "right_click" : "click", e);
      }
    },
    // An access key or a screen reader clicks with no press before it.
    click(/** @type {MouseEvent} */ event, e) {
      if (event.detail > 0 || now() - actedAt < 2 * LONGEST || !e.matches(PRESSED)) return;
      endTyping();
      report("click", e);
    },
    pointerup: release,
    drop: release,
    dblclick: (_, e) => report("double_click", e, {}, false),
    mouseover: (_, e) => (hovered = { element: e, at: now() }),
    keydown: keyDown,
    // Enter in a field of one line is announced as a line break, and enters nothing.
    beforeinput: (event, e) => editable(e) && !(e.matches("input") && event.inputType === "insertLineBreak") && input(event, e),
    paste: (event, e) => editable(e) && input(event, e),
    input,
    focusout: endTyping,
    transitionend: changed,
    animationend: changed,
  };

  function handle(/** @type {Event} */ event) {
    const e = event.isTrusted && targetOf(event);
    if (e) handlers[event.type](event, e);
  }

  function loaded() {
    if (document.readyState === "loading") return;
    watch(document);
    changed();
  }

  function listen() {
    for (const type of Object.keys(handlers)) addListener.call(window, type, handle, true);
    addListener.call(window, "readystatechange", loaded, true);
    if (document.readyState !== "loading") watch(document);
  }

  Object.defineProperty(window, KEY, { value: { shared, listen } });
  listen();
})();
