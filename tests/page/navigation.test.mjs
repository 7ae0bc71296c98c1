// The view in the URL, and the keyboard focus. Every page here is a local file, with no server.
import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { fixture, pageTest, scratch, traceOf } from "./support.mjs";

const shop = () => traceOf(fixture("shop"));

pageTest("reload_back_and_a_link_to_a_copied_file_keep_the_view", async (reader, page) => {
    const seen = async () => [await reader.text("#flame-total"), await reader.boxNames(":not(.ancestor)"),
        await page.inputValue("#search"), (await reader.rows("Tags")).map(([name]) => name)];
    await reader.open(shop());
    const first = await seen();
    await reader.measure("Growth");
    await page.selectOption("#pick-from", { label: "#0 start" });
    await page.selectOption("#pick-tag", { label: "images" });
    await reader.box("open_gallery").click();
    await reader.table("Tags").getByRole("button", { name: "Allocations" }).click();
    await page.locator("#search").pressSequentially("load");
    await page.locator("#links").getByText("Limits").click();
    const last = await seen();
    assert.match(last[0], /^\+7\.0 MB from #0 start to #2 closed/);
    assert.deepEqual([last[1], last[2], last[3][0]], [["open_gallery", "load_image"], "load", "orders"]);

    await reader.reload();
    assert.deepEqual(await seen(), last);
    const { hash, protocol } = new URL(page.url());
    assert.equal(protocol, "file:");
    // Each of the seven actions above is one step back, however many keys it took.
    for (let step = 0; step < 6; step++) await reader.back();
    await reader.sees("#flame-total", /^\+1\.0 MB net .* from #1 opened/);
    await reader.back();
    assert.deepEqual(await seen(), first);

    const copy = join(scratch(), "mailed #1 é.html");
    copyFileSync(fileURLToPath(reader.url), copy);
    reader.url = pathToFileURL(copy).href;
    await page.goto(reader.url + hash);
    assert.deepEqual(await seen(), last);
    assert.equal(await reader.focused(), "limits");
    await reader.sees("#address-warning", /^$/);

    await page.goto(`${reader.url}#measure=peak&tag=gone&zoom=99999&time=x&colour=red`);
    await reader.sees("#flame-total", /^12\.5 MB held/);
    for (const part of [/tag=gone/, /zoom=99999/, /time=x/, /colour=red/]) await reader.sees("#address-warning", part);
});

pageTest("the_keyboard_focus_follows_a_jump", async (reader, page) => {
    await reader.open(shop());
    for (const [control, target] of [
        [page.locator("#links").getByText("Tables"), "tables"],
        [reader.table("Sites").getByRole("button", { name: "load_image" }), "flame"],
        [page.getByRole("button", { name: "Clear filters" }), "tables"],
        [page.locator("#findings").getByRole("button", { name: "+1.0 MB" }), "flame"],
    ]) {
        await control.press("Enter");
        assert.equal(await reader.focused(), target);
        const { y } = await page.locator(`#${target}`).boundingBox();
        assert.ok(y >= 0 && y < page.viewportSize().height);
    }
});
