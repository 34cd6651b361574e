// The page on which a person points at the right values of one job.
import { busy, call, find, sentence } from "./client.js";
import { accept, dataOf, newPage } from "./lesson.js";
import { drawSheet, mountSheet, showPage } from "./sheet.js";

const { job, batch, read } = find("#mend", HTMLElement).dataset;
const form = find("#sheet", HTMLFormElement);
/** @type {Lesson} */
const lesson = { fields: [], isList: false, fixed: true };
const page = newPage("");
/** The field that holds the list, if any. */
let within = "";

async function open() {
  showPage(undefined, "Opening the page…");
  try {
    const shown = await call("POST", `/jobs/${job}/capture`);
    lesson.fields = shown.fields.map((/** @type {TaughtField} */ field, /** @type {number} */ id) => ({ ...field, id }));
    [lesson.isList, within] = [shown.list, shown.within];
    Object.assign(page, { capture: shown.capture, reading: shown.reading, takings: {} });
    showPage(page);
  } catch (error) {
    showPage(undefined, sentence(/** @type {Error} */ (error).message), true);
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  void busy(find("#right", HTMLButtonElement), async () => {
    if (!page.capture) throw new Error("The page is not open.");
    // A job that has a result teaches only what was changed. One that has none needs all of its values.
    const fields = read === undefined || lesson.isList ? lesson.fields : lesson.fields.filter(({ id }) => id in page.given);
    if (read !== undefined && Object.keys(page.given).length === 0) throw new Error("Click the right value on the page first.");
    if (fields === lesson.fields) accept(lesson, page);
    drawSheet();
    const data = dataOf(lesson, page, fields);
    const body = { data: within ? { [within]: data } : data, keep_others: new FormData(form).has("keep_others") };
    await call("POST", `/jobs/${job}/correct`, JSON.stringify(body));
    location.assign(read === undefined ? `/batches/${batch}` : `/jobs/${job}`);
    await new Promise(() => {}); // the button stays busy until the page has gone
  });
});

mountSheet(lesson, { changed() {}, reopen: open });
void open();
