// The flame graph and the tables. The figures come from tests/fixtures/page/shop.c.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { editedTrace, fixture, pageTest, scratch, traceOf } from "./support.mjs";

const shop = () => traceOf(fixture("shop"));

pageTest("the_headline_and_tables_have_the_heaps_figures", async (reader, page) => {
    await reader.open(shop());
    await reader.sees("#headline", /^shop pid \d+ · exited.*Heap peak12\.5 MB.*Live at #3 exit7\.5 MB/);
    await reader.sees("#findings", /From #1 opened to #2 closed the heap changed by \+1\.0 MB; images grew most, \+3\.0 MB; carts shrank most, -2\.0 MB/);
    assert.deepEqual(await reader.row("Tags", "images"), ["7.0 MB", "7.0 MB", "7", "7.0 MB", "0", "+3.0 MB"]);
    assert.deepEqual(await reader.row("Tags", "orders"), ["0 B", "3.0 MB", "1,000", "3.1 MB", "1,000", "0 B"]);
    assert.deepEqual(await reader.row("Sites", "fill_cart shop.c:"), ["0 B", "2.0 MB", "1", "2.0 MB", "0", "-2.0 MB"]);
    assert.equal((await reader.row("Threads", "mailer"))[0], "512.0 KB");

    const tags = reader.table("Tags");
    const first = async () => (await reader.rows("Tags"))[0][0];
    assert.equal(await first(), "images");
    await tags.getByRole("button", { name: "Allocations" }).click();
    assert.equal(await first(), "orders");
    await tags.getByRole("button", { name: "Growth" }).click();
    await reader.press("Enter");
    assert.equal(await first(), "carts");
    assert.match(await tags.locator("th[aria-sort=ascending]").textContent(), /Growth/);

    await page.locator("#findings").getByRole("button", { name: "+1.0 MB" }).click();
    await reader.sees("#flame-total", /^\+1\.0 MB net \(\+3\.0 MB, -2\.0 MB\) from #1 opened to #2 closed/);
});

pageTest("the_flame_graph_shows_each_measure_between_any_snapshots", async (reader, page) => {
    await reader.open(shop());
    const detail = async (name) => {
        await reader.box(name).hover();
        return reader.text("#flame-detail");
    };
    assert.match(await detail("open_gallery"), /^open_gallery shop\.c in shop7\.0 MB, 93\.3% of all; tag images/);
    const [gallery, all] = await Promise.all(["open_gallery", "all"].map((name) => reader.box(name).boundingBox()));
    assert.ok(Math.abs(gallery.width / all.width - 7 / 7.5) < 0.005);
    assert.ok(!(await reader.boxNames()).includes("fill_cart"));

    await page.selectOption("#pick-at", { label: "#1 opened" });
    assert.match(await detail("fill_cart"), /shop2\.0 MB/);
    await reader.measure("At peak");
    assert.match(await detail("parse_order"), /shop3\.0 MB, 24\.0%/);
    await reader.measure("Allocations");
    assert.match(await detail("load_image"), /shop7,/);
    await reader.measure("Temporary");
    assert.match(await detail("parse_order"), /shop1,000,/);

    await reader.measure("Growth");
    assert.match(await detail("fill_cart"), /shop-2\.0 MB, 40\.0%/);
    await page.selectOption("#pick-from", { label: "#0 start" });
    assert.match(await detail("load_image"), /shop\+7\.0 MB/);
    await page.selectOption("#pick-from", { label: "#3 exit" });
    await page.selectOption("#pick-to", { label: "#1 opened" });
    assert.match(await detail("load_image"), /shop-3\.0 MB/);
});

pageTest("clicks_zoom_and_filter_and_search_finds_what_is_too_small_to_draw", async (reader, page) => {
    await reader.open(shop(), "--at", "peak");
    await reader.box("open_gallery").click();
    assert.deepEqual((await reader.boxNames(":not(.ancestor)")), ["open_gallery", "load_image"]);
    await page.click("#unzoom");
    assert.ok(!(await reader.boxNames()).includes("load_icon"));

    await page.fill("#search", "LOAD_I");
    await reader.sees("#matches", /^7\.0 MB \(56\.0%\) in 2 places/);
    assert.deepEqual(await reader.boxNames(".match"), ["load_image"]);
    await reader.press("Enter", "Enter");
    await reader.sees("#flame-detail", /^load_icon shop\.c in shop100 B/);
    await page.fill("#search", "(");
    await reader.sees("#matches", /^No function matches/);
    await page.fill("#search", "");

    await page.selectOption("#pick-tag", { label: "carts" });
    await reader.sees("#flame-total", /^2\.0 MB held/);
    assert.deepEqual((await reader.rows("Sites")).map(([site]) => site.split(" ")[0]), ["fill_cart"]);
    await page.getByRole("button", { name: "Clear filters" }).click();
    await reader.table("Threads").getByRole("button", { name: "mailer" }).click();
    await reader.sees("#flame-total", /^512\.0 KB held/);
    await page.selectOption("#pick-thread", { label: "all" });
    await reader.table("Sites").getByRole("button", { name: "parse_order" }).click();
    await reader.sees("#flame-total", /^3\.0 MB held/);
    await page.click("#site-chip");
    await reader.sees("#flame-total", /^12\.5 MB held/);
});

pageTest("keys_alone_reach_and_work_the_flame_graph", async (reader, page) => {
    await reader.open(shop(), "--at", "peak");
    await reader.press("/");
    await page.keyboard.type("main");
    await reader.press("Enter", "Tab", "Tab");
    assert.equal(await reader.focused(), "flame");
    for (let row = 0; row < 5 && !(await reader.text("#flame-detail")).startsWith("open_gallery"); row++)
        await reader.press("ArrowDown");
    await reader.press("ArrowRight");
    await reader.sees("#flame-detail", /^parse_order/);
    await reader.press("ArrowRight", "Enter");
    assert.deepEqual(await reader.boxNames(":not(.ancestor)"), ["fill_cart"]);
    await reader.press("Backspace");
    await reader.sees("#flame-detail", /^main/);
    await reader.press("Escape");
    await reader.sees("#flame-detail", /^all 12\.5 MB/);

    await reader.table("Tags").getByRole("button", { name: "carts" }).focus();
    await reader.press("Enter");
    await reader.sees("#flame-total", /^2\.0 MB held/);
    await reader.table("Tags").getByRole("button", { name: "carts" }).press("Enter");
    await reader.sees("#flame-total", /^12\.5 MB held/);
});

pageTest("a_gain_and_a_loss_in_one_function_do_not_hide_each_other", async (reader, page) => {
    await reader.open(traceOf(fixture("moves")));
    await reader.sees("#findings", /changed by 0 B; new grew most, \+4\.0 MB; old shrank most, -4\.0 MB/);
    await reader.measure("Growth");
    await reader.sees("#flame-total", /^0 B net \(\+4\.0 MB, -4\.0 MB\)/);
    const [box, loss] = await Promise.all(["rect", "path"].map((part) => page.locator(`#flame g[name=replace_buffer] ${part}`).boundingBox()));
    assert.ok(Math.abs(loss.width / box.width - 0.5) < 0.01);
    const growth = async (table) => (await reader.rows(table)).map((row) => `${row[0].split(" ")[0]} ${row.at(-1)}`);
    assert.deepEqual((await growth("Tags")).slice(0, 2).sort(), ["new +4.0 MB", "old -4.0 MB"]);
    assert.equal((await growth("Sites"))[0], "replace_buffer 0 B(+4.0 MB, -4.0 MB)");
});

pageTest("rules_and_a_chosen_snapshot_apply", async (reader) => {
    const rules = join(scratch(), "rules");
    writeFileSync(rules, "tag thread-start function pthread_create*\nwrapper load_image\n");
    await reader.open(shop(), "--rules", rules, "--at", "1");
    await reader.sees("#headline", /Heap peak up to #1 opened6\.5 MB.*Live at #1 opened6\.5 MB/);
    assert.equal((await reader.row("Tags", "thread-start"))[2], "1");
    assert.deepEqual((await reader.row("Sites", "open_gallery")).slice(0, 3), ["4.0 MB", "4.0 MB", "4"]);
});

pageTest("lost_lines_leave_the_totals_right_and_are_owned_up_to", async (reader) => {
    await reader.open(editedTrace(shop(), (line) => (line.kind === "cells" && line.seq === 2 ? undefined : line)));
    await reader.sees("#flame-total", /^7\.5 MB live/);
    assert.equal((await reader.row("Sites", "(unattributed)"))[0], "1.0 MB");
    await reader.sees("#limits", /rows_missing/);
});

pageTest("sampled_figures_are_called_estimates", async (reader) => {
    await reader.open(traceOf("--stacks", "sampled", fixture("shop")));
    await reader.sees("#headline", /Heap peakabout [\d.]+ MBestimated, ± \d.*exitabout .*Allocationsabout /);
    await reader.sees("#findings", /^Every heap figure on this page is an estimate/);
    assert.doesNotMatch(await reader.text("#findings"), /(?<!about|every) [+-]?[\d.]+ [KM]?B/);
    await reader.sees("#flame-total", /^about /);
    await reader.sees("#timeline-legend", /heapabout /);
    await reader.sees("#stacks h2", /estimated from a sample/);
});

pageTest("a_trace_with_only_its_header_has_a_page", async (reader) => {
    await reader.open(editedTrace(shop(), (line) => (line.kind === "header" ? line : undefined)));
    await reader.sees("#flame-total", /^0 B live.*Nothing to draw/);
    await reader.sees("#limits", /trace_unfinished/);
});

pageTest("it_follows_the_systems_theme_and_fits_a_phone", async (reader, page) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await page.emulateMedia({ colorScheme: "dark" });
    await reader.open(shop());
    assert.equal(await background(), "rgb(15, 19, 26)");
    await page.click("#theme");
    assert.equal(await background(), "rgb(245, 246, 248)");

    await page.setViewportSize({ width: 360, height: 700 });
    await page.waitForFunction(() => [...document.querySelectorAll("#flame svg, canvas")].every(({ clientWidth }) => clientWidth < 360));
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 360));
});
