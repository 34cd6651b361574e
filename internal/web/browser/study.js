// Runs before any script of a page that is studied, or loaded without some of its scripts. It notes what the page's
// scripts define, what they look for in vain, and how they fail. See internal/skip.
(() => {
  "use strict";
  if (window !== top) return;

  const MAX_NOTED = 1000;
  const USUAL_EVENT = /^(DOM|touch|focus|composition|textInput|unload|orientation|webkit|moz|ms|MS|test)/;
  const { getOwnPropertyNames, getOwnPropertyDescriptor, defineProperty } = Object;
  const builtIn = new Set(getOwnPropertyNames(window));
  /** @type {Map<string, () => undefined>} The getter that stands in for each global that is watched. */
  const watched = new Map();
  /** @type {Record<"sought" | "errors" | "events", Set<string>>} */
  const noted = { sought: new Set(), errors: new Set(), events: new Set() };
  const note = (/** @type {Set<string>} */ set, /** @type {unknown} */ text) =>
    void (set.size < MAX_NOTED && set.add(String(text).slice(0, 200)));

  addEventListener("error", (/** @type {Event} */ e) => {
    if (e instanceof ErrorEvent) note(noted.errors, e.message);
    else if (e.target instanceof HTMLScriptElement) note(noted.errors, e.target.src.split("?")[0]);
  }, true);
  addEventListener("unhandledrejection", (e) => note(noted.errors, e.reason?.message ?? typeof e.reason));

  const listen = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (/** @type {Parameters<typeof listen>} */ ...args) {
    const target = this ?? window;
    const type = String(args[0]);
    const own = !(`on${type}` in target || `on${type}` in window || `on${type}` in document || USUAL_EVENT.test(type));
    if (own && (target === window || target instanceof Node) || type === "message" && target === window) note(noted.events, type);
    Reflect.apply(listen, target, args);
  };

  /** Reports whether a value only holds messages for a script that may never come, as dataLayer and gtag do. */
  const isQueue = (/** @type {unknown} */ value) => Array.isArray(value) ? !value.some((item) => typeof item === "function") :
    typeof value === "function" && /^(?=.*arguments)(?=.*\.(push|c)\b).{0,200}$/s.test(Function.prototype.toString.call(value));

  const study = {
    watch(/** @type {string[] | null} */ names) {
      for (const name of (names ?? []).filter((name) => !builtIn.has(name))) {
        const get = () => note(noted.sought, name);
        const set = (/** @type {unknown} */ value) =>
          defineProperty(window, name, { value, writable: true, enumerable: true, configurable: true });
        defineProperty(window, name, { get, set, configurable: true });
        watched.set(name, get);
      }
    },

    /** @param {string[]} declared The names that let, const and class have declared, which are no properties of window. */
    report(declared) {
      const isMissing = (/** @type {string} */ name) => watched.has(name) && !declared.includes(name) &&
        getOwnPropertyDescriptor(window, name)?.get === watched.get(name);
      const own = getOwnPropertyNames(window).filter((name) => !builtIn.has(name) && !/^\d+$/.test(name));
      const defined = own.filter((name) => !isMissing(name));
      const ofType = (/** @type {string} */ type) => defined.filter((name) => {
        const value = getOwnPropertyDescriptor(window, name)?.value;
        try {
          return typeof value === type && !isQueue(value);
        } catch {
          return false; // a proxy that has been revoked
        }
      });
      const missing = own.filter(isMissing);
      if (window.onmessage) noted.events.add("message");
      return {
        globals: [...defined, ...declared], functions: [...ofType("function"), ...declared], objects: ofType("object"),
        events: [...noted.events], errors: [...noted.errors], missing, missed: missing.filter((name) => noted.sought.has(name)),
      };
    },
  };
  defineProperty(window, Symbol.for("rote.study"), { value: study });
})();
