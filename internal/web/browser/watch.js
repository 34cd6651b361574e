// Runs before any script of each document, and keeps track of the work that
// may yet change it. Requests are followed from outside.
(() => {
  "use strict";

  /** How long a page that runs scripts must have been still, in milliseconds. It covers the work that cannot be watched. */
  const QUIET = 50;
  /** A timer that keeps setting itself is waited for during its first TICKER milliseconds. */
  const TICKER = 1200;
  /** A node that keeps changing counts as busy for so long: a count-up ends, a clock does not. */
  const BUSY_FOR = { text: 2500, attribute: 300 };
  /** How long a socket or worker may take over its first message. */
  const FIRST_MESSAGE = 1500;

  /** How long the next slice of a framework's work is waited for, and all of its slices together. */
  const SLICE = 300;
  const ALL_SLICES = 5000;

  /** How long a frame is waited for, on a page whose scripts go by frames. */
  const FRAME = 3000;

  const now = performance.now.bind(performance);
  const { setTimeout, clearTimeout, requestAnimationFrame } = window;

  /**
   * @typedef {{born: number, fired: number, isNew: boolean}} Series The timers with one callback and delay. isNew is
   * set if there were none before.
   */
  /** @type {Map<string, Series>} */
  const allSeries = new Map();
  /** @type {Map<number, {due: number, delay: number, series: Series, repeats: boolean}>} */
  const timers = new Map();
  /** @type {Map<EventTarget, number>} Sockets and workers, and until when they are waited for. */
  const unheard = new Map();
  /** @type {WeakMap<Node, {first: number, last: number}>} */
  const changes = new WeakMap();
  /** @type {WeakMap<Element, ShadowRoot>} */
  const shadows = new WeakMap();
  /** @type {WeakSet<EventTarget>} Scripts and handlers that were not allowed to run. */
  const blocked = new WeakSet();
  let timed = false;
  let changed = 0;
  let mutated = 0;
  let active = 0;
  let loaded = 0;
  let lastInput = 0;
  /** When the document last had more elements than ever since the last input, and how many. */
  const grown = { at: 0, size: 0 };
  /** @type {Set<WebSocket>} Sockets that were sent something after an input, and have said nothing since. */
  const asked = new Set();

  // A timer that answers input is no ticker, however often that happens.
  for (const event of ["scroll", "click", "input", "keydown"]) addEventListener(event, noteInput, true);
  function noteInput() {
    lastInput = now();
    grown.size = 0;
  }

  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (/** @type {Parameters<WebSocket["send"]>[0]} */ data) {
    if (lastInput > 0 && now() - lastInput < TICKER && !asked.has(this)) {
      asked.add(this);
      for (const event of ["message", "close"]) this.addEventListener(event, () => asked.delete(this), { once: true });
    }
    send.call(this, data);
  };

  // React and others work in slices, which they queue as messages, and change the page only after the last one.
  const slices = { first: 0, last: 0, posted: 0 };
  const { postMessage } = MessagePort.prototype;
  MessagePort.prototype.postMessage = function (/** @type {unknown[]} */ ...args) {
    noteChanges(observer.takeRecords());
    if (mutated >= slices.posted) slices.first = now();
    else if (now() - slices.first < ALL_SLICES && now() - active < ALL_SLICES) slices.last = now();
    slices.posted = now();
    Reflect.apply(postMessage, this, args);
  };

  function watchTimers(/** @type {"setTimeout" | "setInterval"} */ name) {
    const original = window[name];
    /** @type {(handler: TimerHandler, timeout?: number, ...args: unknown[]) => number} */
    const set = (handler, timeout, ...args) => {
      timed = true;
      const delay = Math.max(Number(timeout) || 0, 0);
      const key = delay + String(handler).slice(0, 200);
      let series = allSeries.get(key);
      if (!series || now() - series.fired > 1000 || lastInput > series.fired)
        series = { born: now(), fired: NaN, isNew: !series };
      if (allSeries.size > 5000) allSeries.clear();
      allSeries.set(key, series);
      const timer = { due: now() + delay, delay, series, repeats: name === "setInterval" };
      const fire = () => {
        if (!(timer.series.fired >= 0)) active = now();
        timer.series.fired = now();
        timer.due = now() + delay;
        if (name === "setTimeout") timers.delete(id);
        if (typeof handler === "function") handler.apply(window, args);
        else window.eval(String(handler));
      };
      const id = original.call(window, fire, timeout);
      timers.set(id, timer);
      return id;
    };
    Object.assign(window, { [name]: set });
  }
  watchTimers("setTimeout");
  watchTimers("setInterval");
  window.clearTimeout = window.clearInterval = (id) => {
    timers.delete(Number(id));
    clearTimeout(id);
  };

  for (const name of /** @type {const} */ (["WebSocket", "EventSource", "Worker"])) {
    const watched = new Proxy(window[name], {
      construct(type, args, subtype) {
        const source = /** @type {EventTarget} */ (Reflect.construct(type, args, subtype));
        unheard.set(source, now() + FIRST_MESSAGE);
        const heard = () => unheard.delete(source) && (active = now());
        for (const event of ["message", "error", "close"]) source.addEventListener(event, heard, { once: true });
        return source;
      },
    });
    Object.assign(window, { [name]: watched });
  }

  // These call a script back only with the next frame, which a busy machine may draw long after QUIET.
  const frame = { needed: false, asked: 0, drawn: 0 };
  for (const name of /** @type {const} */ (["requestAnimationFrame", "IntersectionObserver", "ResizeObserver"])) {
    const watched = new Proxy(window[name], {
      apply: (call, self, args) => ((frame.needed = true), Reflect.apply(call, self, args)),
      construct: (type, args, subtype) => ((frame.needed = true), Reflect.construct(type, args, subtype)),
    });
    Object.assign(window, { [name]: watched });
  }

  /** Reports whether scripts may be waiting for a frame, since none has been drawn after the page was last active. */
  function awaitsFrame() {
    if (!frame.needed || window !== top || document.hidden || frame.drawn >= active || now() - active > FRAME) return false;
    if (frame.asked === frame.drawn) {
      frame.asked = now();
      // Two, since an observer often leaves its work to the frame after its own.
      requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(() => (frame.drawn = frame.asked))));
    }
    return true;
  }

  function noteChanges(/** @type {MutationRecord[]} */ records) {
    const time = now();
    if (records.length > 0) mutated = time;
    if (records.some((record) => record.addedNodes.length > 0) && grown.size < document.getElementsByTagName("*").length) {
      Object.assign(grown, { at: time, size: document.getElementsByTagName("*").length });
    }
    for (const { target, type } of records) {
      let run = changes.get(target);
      if (!run || time - run.last > 1500) changes.set(target, (run = { first: time, last: time }));
      run.last = time;
      if (time - run.first < (type === "attributes" ? BUSY_FOR.attribute : BUSY_FOR.text)) active = changed = time;
    }
  }
  const observer = new MutationObserver(noteChanges);
  /** @param {Node} root */
  const observe = (root) => observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  // The parser's own insertions would cost much and tell nothing.
  document.addEventListener("readystatechange", () => {
    observe(document);
    loaded = active = now();
  });
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (/** @type {ShadowRootInit} */ init) {
    const root = attachShadow.call(this, init);
    shadows.set(this, root);
    observe(root);
    return root;
  };

  addEventListener("securitypolicyviolation", (e) => e.disposition === "enforce" &&
    e.effectiveDirective.startsWith("script-src") && e.target && blocked.add(e.target), true);
  addEventListener("error", (e) => e.target instanceof HTMLScriptElement && blocked.add(e.target), true);

  // A script may remove itself, and leave no sign but what it has stored.
  let stored = false;
  for (const name of ["localStorage", "sessionStorage", "indexedDB", "caches", "serviceWorker", "storage"]) {
    const owner = name in window ? window : Navigator.prototype;
    const { get } = Object.getOwnPropertyDescriptor(owner, name) ?? {};
    if (get) Object.defineProperty(owner, name, { get() { return (stored = true), get.call(this); } });
  }

  function runsScripts() {
    if (stored || (window === top && window.name !== "")) return true;
    const runs = (/** @type {Element} */ e) =>
      !blocked.has(e) && (e.localName !== "script" || /^$|script|module/i.test(e.getAttribute("type") ?? ""));
    // The report that a script was blocked comes a moment late, so this is judged anew each time.
    return timed || changed > 0 || [...document.querySelectorAll("script,[onload],[onpageshow]")].some(runs);
  }

  /** Returns when the last timer will fire that is worth waiting for, with a delay of at most longest. */
  function lastTimer(/** @type {number} */ longest) {
    let last = 0;
    for (const { due, delay, series } of timers.values()) {
      const ticker = series.fired >= 0;
      const young = due - series.born <= Math.min(TICKER, longest);
      // A ticker may be polling for what has just happened, or be the cause of it.
      const involved = delay <= 500 && active >= series.fired;
      if (delay <= longest && (!ticker || young || involved)) last = Math.max(last, due, now() + 1);
    }
    return last;
  }

  /** Returns when a refresh tag will lead to another page, or 0. */
  function refresh() {
    const content = document.querySelector("meta[http-equiv=refresh i]")?.getAttribute("content");
    const seconds = Number(/^\s*([\d.]+)\s*[;,]\s*\S/.exec(content ?? "")?.[1]);
    return seconds <= 3 ? loaded + seconds * 1000 + 1000 : 0;
  }

  /** Reports whether the page shows that it is loading. */
  function spins() {
    const seen = (/** @type {Element | null | undefined} */ e) =>
      e?.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && e.getBoundingClientRect().height > 0;
    const endless = document.getAnimations().filter((a) => a.playState === "running" &&
      a.effect?.getTiming().iterations === Infinity);
    const spinners = endless.map((a) => /** @type {KeyframeEffect} */ (a.effect).target).filter((e) =>
      /spin|load|skeleton/i.test(e?.getAttribute("class") ?? ""));
    const marked = "[aria-busy=true],[role=progressbar]:not([aria-valuenow]),progress:not([value])";
    return [...spinners, ...document.querySelectorAll(marked)].some(seen);
  }

  /** Reports whether the page is a shell that has nothing to read yet, or next to nothing but a sign of loading. */
  function isShell() {
    if (window !== top || !document.body || document.getElementsByTagName("*").length > 300) return false;
    const text = document.body.innerText.trim();
    if (text !== "") return text.length < 200 && (spins() || /^(loading|please wait)\W*$/im.test(text));
    return !document.querySelector("iframe,frame,input,button,select,textarea") &&
      ![...document.body.querySelectorAll("*")].some((e) => rote.shadowOf(e));
  }

  const rote = {
    /** Says what the page has begun and not finished, apart from its requests and timers of more than longest. */
    busy(/** @type {number} */ longest) {
      noteChanges(observer.takeRecords());
      const pending = [...timers.values()].filter(({ delay }) => delay <= longest);
      if (pending.some(({ series }) => grown.at >= series.fired && grown.at - series.fired < 500))
        return "the rest of what it is drawing";
      if (asked.size > 0) return "an answer on its socket";
      if (spins()) return "something that it shows as loading";
      // A timer that has fired before matters only if it counts down what an input began.
      const counts = (/** @type {Series} */ s) => s.isNew && lastInput > 0 && s.born >= lastInput &&
        s.born - lastInput < TICKER && mutated >= s.fired;
      const due = pending.some((t) => (t.series.fired >= 0 ? counts(t.series) : !t.repeats || t.delay <= 2000));
      return due ? "a timer" : "";
    },

    /**
     * @param {number} longest The longest delay of a timer to wait for.
     * @param {number} answered How long ago a request last ended.
     */
    status(longest, answered) {
      active = Math.max(active, now() - answered);
      noteChanges(observer.takeRecords());
      const parsing = document.readyState === "loading";
      let until = parsing ? now() + QUIET : refresh();
      const scripted = runsScripts();
      if (scripted) until = Math.max(until, active + QUIET, ...unheard.values());
      if (slices.last > mutated) until = Math.max(until, Math.min(slices.last + SLICE, now() + QUIET));
      if (awaitsFrame()) until = Math.max(until, now() + QUIET / 5);
      // A large script is compiled out of sight, and on a busy machine that takes a while.
      if (scripted && until <= now() && now() < active + longest && isShell()) until = now() + QUIET;
      // A timer may be cleared, so the wait for it is taken in short steps.
      until = Math.max(until, Math.min(lastTimer(longest), now() + QUIET));
      return { wait: Math.max(until - now(), 0), parsing, scripted, elements: document.getElementsByTagName("*").length };
    },

    /** Reports whether nothing in the document can run, now or on any event. */
    plain: () => !runsScripts() && !document.evaluate("//iframe | //frame | //object | //embed | //@*[starts-with(name(), 'on')]" +
      " | //@*[starts-with(translate(normalize-space(), 'JAVSCRIPT', 'javscript'), 'javascript:')]",
    document, null, XPathResult.BOOLEAN_TYPE).booleanValue,

    /** Lists what the document's origin has stored. Reading it here is no sign of a script. */
    storage() {
      const before = stored;
      const items = (/** @type {Storage} */ kept) => Object.entries(kept).sort().map(([name, value]) => ({ name, value }));
      try {
        return { origin: location.origin, localStorage: items(localStorage), sessionStorage: items(sessionStorage) };
      } finally {
        stored = before;
      }
    },

    /** Reports whether nothing can move the page's elements. */
    still: () => !runsScripts() && document.getAnimations().length === 0,

    /** Lays out the parts of the page that the browser skips while they are out of view. */
    reveal() {
      const skipped = [...document.querySelectorAll("*")].filter((e) => getComputedStyle(e).contentVisibility === "auto");
      for (const element of skipped) element.animate({ contentVisibility: ["visible", "visible"] }, { fill: "both" });
    },

    shadowOf: (/** @type {Element} */ host) => shadows.get(host) ?? host.shadowRoot,

    /** Resolves after the next frame has been drawn, or soon in a frame that draws none. */
    drawn: () =>
      new Promise((resolve) => {
        requestAnimationFrame(() => requestAnimationFrame(resolve));
        setTimeout(resolve, 250);
      }),

    /** Waits for the first frame of a page that was loaded out of sight, and counts that as a change. */
    async shown() {
      await rote.drawn();
      active = now();
    },

    /** Stops the document's requests, and clears what outlasts it in its tab, after the page's own unload handlers. */
    retire() {
      const policy = { httpEquiv: "Content-Security-Policy", content: "default-src 'none'" };
      document.head?.append(Object.assign(document.createElement("meta"), policy));
      const wipe = () => {
        if (window === top) window.name = "";
        try {
          sessionStorage.clear();
        } catch {
          // A sandboxed frame has no storage.
        }
      };
      wipe();
      for (const event of ["pagehide", "visibilitychange", "unload"]) addEventListener(event, wipe);
    },
  };
  Object.defineProperty(window, Symbol.for("rote"), { value: rote });
})();
