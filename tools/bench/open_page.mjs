// open_page.mjs FILE: opens a report page in a new browser, and prints the seconds until it was
// painted with its flame graph, then those of a zoom, a search and a change of measure.
import { pathToFileURL } from "node:url";

import { launchChromium } from "../../tests/page/browser.mjs";

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1400, height: 1200 } });

/** @param {() => Promise<unknown>} action */
async function secondsUntilPainted(action) {
    const started = performance.now();
    await action();
    await page.waitForFunction(() => document.querySelector("#flame g div")?.textContent === "all");
    await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
    return ((performance.now() - started) / 1000).toFixed(3);
}

console.log(
    await secondsUntilPainted(() => page.goto(pathToFileURL(process.argv[2]).href)),
    await secondsUntilPainted(() => page.locator("#flame g").last().dispatchEvent("click")),
    await secondsUntilPainted(() => page.fill("#search", "e")),
    await secondsUntilPainted(() => page.getByTitle("How many blocks").first().dispatchEvent("click")));
await browser.close();
