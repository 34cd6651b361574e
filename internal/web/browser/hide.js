// Runs before any script of a document that is expected to have none, and keeps it from being laid out until plain.js
// shows it again.
if (window === top) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(":root { display: none !important }");
  document.adoptedStyleSheets = [sheet];

  // A page with a script or a frame is shown again, so neither may act now. The policy outlasts its element, and leaves
  // the document empty for the parser.
  const [html, head, meta] = ["html", "head", "meta"].map((tag) => document.createElement(tag));
  Object.assign(meta, { httpEquiv: "Content-Security-Policy", content: "script-src 'none'; frame-src 'none'; object-src 'none'" });
  document.appendChild(html).appendChild(head).appendChild(meta);
  html.remove();
}
