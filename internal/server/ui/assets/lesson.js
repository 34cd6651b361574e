// What has been taught: the values of pages, and the task that they make.

/**
 * @param {string} url
 * @returns {TaughtPage}
 */
export const newPage = (url) => ({ url, given: {}, takings: {} });

/**
 * Returns what the recipe guesses for a field. The value is undefined if it has no guess.
 * @param {Lesson} lesson
 * @param {TaughtPage} page
 * @param {TaughtField} field
 * @returns {{value?: any, doubt?: string, boxes: Rectangle[]}}
 */
export function guessOf({ isList }, { reading, given }, { name }) {
  const guess = isList ? reading?.fields[0] : reading?.fields.find((f) => f.name === name);
  if (!guess?.found) return { doubt: guess?.doubt, boxes: [] };
  if (!isList) return guess;
  /** @type {Record<string, any>[]} */
  const rows = guess.value ?? [];
  const fits = rows.length > 0 && Object.values(given).every((column) => column.length === rows.length);
  return { value: fits ? rows.map((row) => row[name] ?? null) : undefined, doubt: guess.doubt, boxes: [] };
}

/**
 * Returns the value that was given, or else the one that is guessed.
 * @param {Lesson} lesson
 * @param {TaughtPage} page
 * @param {TaughtField} field
 */
export const valueOf = (lesson, page, field) => (field.id in page.given ? page.given[field.id] : guessOf(lesson, page, field).value);

/**
 * @param {Lesson} lesson
 * @param {TaughtPage} page
 */
export const rowCount = (lesson, page) => Math.max(0, ...lesson.fields.map((field) => valueOf(lesson, page, field)?.length ?? 0));

/**
 * Returns the fields that have neither a value nor a guess.
 * @param {Lesson} lesson
 * @param {TaughtPage} page
 */
export const openFields = (lesson, page) => lesson.fields.filter((field) => valueOf(lesson, page, field) === undefined);

/**
 * Takes a person's word that the guesses are right. It throws if a field has none.
 * @param {Lesson} lesson
 * @param {TaughtPage} page
 */
export function accept(lesson, page) {
  const [open] = openFields(lesson, page);
  if (open) throw new Error(`Point at “${open.name}”, or press None if this page does not have it.`);
  page.given = Object.fromEntries(lesson.fields.map((field) => [field.id, valueOf(lesson, page, field)]));
}

/**
 * @param {Lesson} lesson
 * @param {TaughtPage} page
 */
export const isExample = ({ fields }, { given }) => fields.length > 0 && fields.every(({ id }) => id in given);

/**
 * Returns the page's record, or its records, with the given fields.
 * @param {Lesson} lesson
 * @param {TaughtPage} page
 */
export function dataOf(lesson, page, fields = lesson.fields) {
  const values = fields.map((field) => valueOf(lesson, page, field));
  /** @param {(value: any) => any} own */
  const record = (own) => Object.fromEntries(fields.map(({ name, many }, i) => [name, own(values[i]) ?? (many ? [] : null)]));
  if (!lesson.isList) return record((value) => value);
  return Array.from({ length: rowCount(lesson, page) }, (_, row) => record((column) => column?.[row]));
}

/** @type {Record<string, {type: string, format?: string}>} */
const formats = { date: { type: "string", format: "date" }, url: { type: "string", format: "uri" } };

/**
 * Returns the schema of the lesson's results. A page may lack any field.
 * @param {Lesson} lesson
 */
export function schemaOf({ fields, isList }) {
  const properties = fields.map(({ name, type, many }) => {
    const kind = formats[type] ?? { type };
    return [name, many ? { type: "array", items: kind } : { ...kind, type: [kind.type, "null"] }];
  });
  const record = { type: "object", required: fields.map(({ name }) => name), properties: Object.fromEntries(properties) };
  return isList ? { type: "array", items: record } : record;
}

/**
 * Puts a value into words.
 * @param {any} value
 * @returns {string}
 */
export function spelled(value) {
  if (Array.isArray(value)) return value.map(spelled).join(" · ") || "–";
  return typeof value === "boolean" ? (value ? "yes" : "no") : String(value ?? "–").slice(0, 300);
}
