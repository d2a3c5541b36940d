// Opens reports in headless Chromium, or in Firefox if FIREFOX names one, and fails a test whose page logs anything or asks for anything.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

export const { CHROMIUM, FIREFOX, KEEP } = process.env;
export const DESK = { width: 1100, height: 900 };
export const PHONE = { width: 360, height: 740 };

export const scratch = mkdtempSync(join(tmpdir(), "roledrift-browser-"));
// Back loads the page anew, as in Chromium here: a page that stayed in memory would have nothing to restore.
const firefoxUserPrefs = { "network.dns.disabled": true, "network.proxy.type": 0, "browser.sessionhistory.max_total_viewers": 0 };
// No name resolves, so neither a page nor the browser itself reaches any host.
// The channel `moz-firefox` drives an ordinary Firefox, over WebDriver BiDi. Playwright 1.66 needs a newer one than Debian has.
const browser = await (FIREFOX
  ? firefox.launch({ channel: "moz-firefox", executablePath: FIREFOX, firefoxUserPrefs })
  : chromium.launch({ executablePath: CHROMIUM, args: ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-quic"] }));
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** `trouble` gathers what the page logs, throws, shows in a dialog or requests. */
export async function watch(name, html) {
  const file = join(KEEP || scratch, `${name}.html`);
  mkdirSync(KEEP || scratch, { recursive: true });
  writeFileSync(file, html);
  const url = pathToFileURL(file).href;
  const page = await browser.newPage({ viewport: DESK, colorScheme: "light" });
  page.setDefaultTimeout(20_000);
  const trouble = [];
  page.on("console", (message) => trouble.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => trouble.push(`error: ${error.message}`));
  page.on("dialog", (dialog) => (trouble.push(`dialog: ${dialog.message()}`), dialog.dismiss()));
  page.on("request", (request) => [url, "about:blank", "data:,"].includes(request.url().split("#")[0]) || trouble.push(`request: ${request.url()}`));
  await page.goto(url);
  return { page, trouble };
}

/** Gives `use` the report's page, which must fit a phone and make no trouble. */
export async function open(name, html, use) {
  const { page, trouble } = await watch(name, html);
  const looks = [["dark", DESK, "dark"], ["phone", PHONE, "light"], ["light", DESK, "light"]];
  // Firefox cannot be told what the system prefers.
  for (const [look, size, colorScheme] of looks.slice(FIREFOX ? 1 : 0)) {
    await page.setViewportSize(size);
    if (!FIREFOX) await page.emulateMedia({ colorScheme });
    if (KEEP) await page.screenshot({ path: join(KEEP, `${name}-${look}.png`), fullPage: true, caret: "initial" });
    const [needs, has] = await page.evaluate(() => [document.documentElement.scrollWidth, document.documentElement.clientWidth]);
    assert.ok(needs <= has && has <= size.width, `${look} overflows`);
  }
  await use(page);
  // For a screenshot in Firefox, Playwright adds a style of its own, which the page's policy refuses.
  assert.deepEqual(trouble.filter((it) => !(KEEP && FIREFOX && it.includes("style-src-elem"))), []);
  await page.close();
}

/** The cells of each row in sight. */
export const rowsOf = (table) =>
  table.locator("tbody tr:visible").evaluateAll((rows) =>
    rows.map((row) => [...row.cells].map((cell) => cell.firstChild?.textContent ?? "")));
