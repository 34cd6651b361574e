// Returns the middle of a selector's element on the screen, or else why it has none.
((/** @type {string} */ selector) => {
  /** @returns {Document | ShadowRoot | null | undefined} */
  const innerOf = (/** @type {Element} */ e) => Reflect.get(e, "contentDocument") ??
    Reflect.get(e.ownerDocument.defaultView ?? {}, Symbol.for("rote"))?.shadowOf(e) ?? e.shadowRoot;

  /** @returns {Element[]} */
  const below = (/** @type {ParentNode | null | undefined} */ root) =>
    [...(root?.querySelectorAll("*") ?? [])].flatMap((e) => [e, ...below(innerOf(e))]);

  const says = (/** @type {Element} */ e, /** @type {string} */ text) =>
    (e.matches("input[type=submit],input[type=button]") ? Reflect.get(e, "value") : e.textContent ?? "")
      .replace(/\s+/g, " ").trim() === text;

  function fits(/** @type {Element} */ e, /** @type {string} */ part) {
    if (part.startsWith("row=")) return e.matches("tr,li,[role=row]") && below(e).some((inner) => says(inner, part.slice(4)));
    if (part.startsWith("text=")) return says(e, part.slice(5)) && ![...e.children].some((inner) => says(inner, part.slice(5)));
    return e.matches(part);
  }

  function middle(/** @type {Element} */ e) {
    const box = [...e.getClientRects()].find((r) => r.width > 0 && r.height > 0);
    if (!box) return null;
    const point = { x: box.left + box.width / 2, y: box.top + box.height / 2 };
    const hit = /** @type {Document} */ (e.getRootNode()).elementFromPoint(point.x, point.y);
    // A widget may lay a see-through part of itself over its field.
    const near = hit && (e.contains(hit) || (e.parentElement?.parentElement?.contains(hit) && hit.localName !== "body"));
    return near ? point : null;
  }

  if (document.readyState !== "complete" || document.hidden) return "the page is loading or out of sight";
  let found = /** @type {Element[]} */ ([document.documentElement]);
  for (const part of selector.split(" >> ")) {
    found = found.flatMap((e) => [...below(e), ...below(innerOf(e))]).filter((e) => fits(e, part));
  }
  for (const e of found.filter((e) => e.checkVisibility({ visibilityProperty: true }))) {
    if (!middle(e) || e.ownerDocument !== document) e.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const point = middle(e);
    if (!point) continue;
    for (let frame = e.ownerDocument.defaultView?.frameElement; frame; frame = frame.ownerDocument.defaultView?.frameElement) {
      point.x += frame.getBoundingClientRect().left + frame.clientLeft;
      point.y += frame.getBoundingClientRect().top + frame.clientTop;
    }
    const border = (outerWidth - innerWidth) / 2;
    return [screenX + border + point.x, screenY + outerHeight - innerHeight - border + point.y].map(Math.round);
  }
  return `${found.length} elements fit on ${location.href}, which says: ${document.body?.innerText.slice(0, 600)}`;
});
