// Lists the nodes of a document in which no script has run, with the styles that a tree needs. Unlike the browser's own
// snapshot, that mostly takes no layout. It gives nothing for a document that it might see otherwise than the snapshot.
(() => {
  "use strict";

  const MAX_ELEMENTS = 100000;
  const names = (/** @type {string} */ list) => new Set(list.split(/\s+/));
  /** These have a box unless their style says otherwise, and so have their children. */
  const CONTAINERS = names(`A ABBR ACRONYM ADDRESS ARTICLE ASIDE B BDI BDO BIG BLOCKQUOTE BODY BUTTON CAPTION CENTER CITE CODE
    COLGROUP DATA DD DEL DFN DIV DL DT EM FIELDSET FIGCAPTION FIGURE FONT FOOTER FORM H1 H2 H3 H4 H5 H6 HEADER HGROUP HTML I INS
    KBD LABEL LEGEND LI MAIN MARK MENU NAV NOBR OL P PRE Q S SAMP SECTION SMALL SPAN STRIKE STRONG SUB SUP TABLE TBODY TD
    TFOOT TH THEAD TIME TR TT U UL VAR`);
  /** The same goes for these, but not for their children. */
  const LEAVES = names("BR COL HR IFRAME IMG INPUT SELECT TEXTAREA");
  /** These bring content that is not listed. */
  const EMBEDS = names("EMBED FRAME OBJECT");
  /** An element with such a name hides a property of its form, or of the document. */
  const PROPERTIES = names(`nodeType nodeName firstChild nextSibling firstElementChild shadowRoot checkVisibility getAttribute
    getAttributeNames baseURI characterSet`);

  /** @typedef {"none" | "by style" | "by layout"} Boxes What tells whether a node's children have boxes. */

  /** @type {string[]} Each begins with a sign that says what it is; see plain.go. */
  const records = [];
  /** Set if the document has something that could run, were scripts allowed. */
  let runnable = false;

  /** Returns a box's styles in the order of styleNames, as far as they matter. */
  function describe(/** @type {Element} */ element, /** @type {CSSStyleDeclaration} */ style, /** @type {string} */ display) {
    const seen = `${display}|${style.visibility}|${style.textDecorationLine}`;
    if (style.opacity !== "0") return seen;
    // Asking style for a transform has the page laid out.
    const transform = String(element.computedStyleMap().get("transform")) === "none" ? "none" : style.transform;
    return `${seen}|0|||||${style.animationName}|${style.transitionDuration}|${transform}`;
  }

  /** @type {(element: Element, name: string, style: CSSStyleDeclaration, display: string) => Boxes} */
  function boxesIn(element, name, style, display) {
    if (!element.firstElementChild) return "none";
    if (element instanceof HTMLSelectElement && element.size <= 1 && !element.multiple && style.appearance !== "base-select")
      return "none";
    const isColumn = display.startsWith("table-column") && name !== "COLGROUP";
    return CONTAINERS.has(name) && style.content === "normal" && !isColumn ? "by style" : "by layout";
  }

  /** @type {(parent: Node, boxes: Boxes) => boolean} Lists a node's children, and reports whether it could. */
  function list(parent, boxes) {
    for (let node = parent.firstChild; node; node = node.nextSibling) {
      const type = node.nodeType;
      if (type === 3) records.push("#" + node.nodeValue);
      else if (type === 1 && !add(/** @type {Element} */ (node), boxes)) return false;
    }
    return true;
  }

  /** @type {(element: Element, boxes: Boxes) => boolean} */
  function add(element, boxes) {
    const name = element.nodeName;
    if (element.shadowRoot || EMBEDS.has(name)) return false;
    let styles = "";
    /** @type {Boxes} */
    let inner = "none";
    if (boxes !== "none" && (name !== "NOSCRIPT" || matchMedia("(scripting: none)").matches)) {
      const style = getComputedStyle(element);
      const { display } = style;
      if (display === "contents") return false;
      const byStyle = boxes === "by style" && (CONTAINERS.has(name) || LEAVES.has(name));
      if (display !== "none" && (byStyle || element.checkVisibility())) {
        if (style.contentVisibility !== "visible") return false;
        styles = describe(element, style, display);
        inner = boxesIn(element, name, style, display);
      }
    }
    records.push(`<${name} ${styles}`);
    for (const key of element.getAttributeNames()) {
      records.push(`=${key} ${element.getAttribute(key)}`);
      runnable ||= key.startsWith("on");
    }
    if (name === "SCRIPT" || name === "script") runnable ||= !/json$/i.test(element.getAttribute("type") ?? "");
    if (name === "IFRAME") {
      if (element.hasAttribute("srcdoc") || !["", "about:blank"].includes(element.getAttribute("src") ?? "")) return false;
      records.push("[");
    }
    return list(element, inner) && records.push("/") > 0;
  }

  document.adoptedStyleSheets = [];
  const hides = (/** @type {Element} */ e) => PROPERTIES.has(e.id) || PROPERTIES.has(e.getAttribute("name") ?? "");
  const usual = document.readyState === "complete" && document.contentType === "text/html" && !location.hash &&
    document.getElementsByTagName("*").length <= MAX_ELEMENTS && !document.querySelector("meta[http-equiv=refresh i]") &&
    ![...document.querySelectorAll("form,input,button,select,textarea,fieldset,output,img,iframe")].some(hides);
  if (!usual || !list(document, "by style")) return null;
  // The HTML parser lets no NUL into a document.
  return { records: records.join("\0"), runnable, base: document.baseURI, charset: document.characterSet };
})();
