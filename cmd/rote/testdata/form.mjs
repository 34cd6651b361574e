// The script that a person would write for BenchmarkForm's form: node form.mjs BROWSER URL ROWS CONCURRENCY MODE
// In the mode "page", each worker keeps one page for all its rows. In "context", each row gets a clean one, as in rote.
import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";

const [executablePath, url, file, concurrency, mode] = process.argv.slice(2);
const rows = readFileSync(file, "utf8").trim().split("\n").map((line) => JSON.parse(line));
const browser = await chromium.launch({ executablePath });

async function add(page, row) {
  await page.goto(url);
  await page.getByLabel("Name").fill(row.name);
  await page.getByLabel("Email").fill(row.email);
  await page.getByLabel("VAT number").fill(row.vat);
  await page.getByLabel("Country").selectOption({ label: row.country });
  await page.getByLabel("Notes").fill(row.notes);
  await page.getByLabel("Active").check();
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByText("was added").waitFor();
}

async function work() {
  const kept = mode === "page" ? await browser.newPage() : undefined;
  for (let row; (row = rows.shift()); ) {
    const page = kept ?? (await browser.newPage());
    await add(page, row);
    if (!kept) await page.close();
  }
}

await Promise.all(Array.from({ length: Number(concurrency) }, work));
await browser.close();
