// Whatever a program calls things, the page shows it as text.
import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";

import { fixture, pageTest, scratch, traceOf } from "./support.mjs";

const MARKUP = "</script><img src=x onerror=alert(1)>";

/** @param {import("playwright-core").Page} page */
async function assertNoMarkup(page) {
    assert.equal(await page.locator("img, i, svg[onload]").count(), 0);
    assert.equal(await page.locator("script").count(), 4);
}

pageTest("hostile_names_stay_text", async (reader, page) => {
    const names = [MARKUP, "<!--<script>", "__proto__", "{{script}} $& &amp; \"'`", "é\u001b[2J\u202egnp"];
    const program = join(scratch(), "<i>names");
    copyFileSync(fixture("names"), program);
    await reader.open(traceOf(program, ...names));
    const shown = [...names.slice(0, -1), "é\\x1b[2J\\u202egnp"];

    assert.match(await page.title(), /^<i>names /);
    assert.deepEqual((await reader.rows("Tags")).map(([name]) => name).sort(), [...shown].sort());
    assert.deepEqual((await page.locator("#pick-at option").allTextContents()).slice(1, -1), shown.map((name, i) => `#${i + 1} ${name}`));
    assert.equal((await reader.row("Threads", "<b>thread</b>"))[0], "5.0 MB");
    assert.equal((await reader.row("Sites", MARKUP))[0], "5.0 MB");
    await page.locator("#flame").getByText(MARKUP).last().waitFor();
    await page.fill("#search", "<img");
    await reader.press("Enter");
    assert.ok((await reader.text("#flame-detail")).startsWith(MARKUP));
    await reader.table("Tags").getByRole("button", { name: "__proto__" }).click();
    await reader.table("Sites").getByRole("button", { name: MARKUP }).click();
    await reader.sees("#flame-total", /^1\.0 MB/);
    await assertNoMarkup(page);
});
