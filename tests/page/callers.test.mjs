// The callers view, and long names. The figures come from tests/fixtures/page/callers.cpp.
import assert from "node:assert/strict";

import { shorten } from "../../report/page/web/base/shorten.js";
import { commandTest, fixture, pageTest, traceOf } from "./support.mjs";

const callers = () => traceOf(fixture("callers"));
const SYMBOLS = "compiler::an_associative_container<compiler::a_syntax_tree_node, compiler::a_syntax_tree_node>";
const SITE = `compiler::arena<${SYMBOLS} >::make_node(${SYMBOLS}*, unsigned long)`;

/** WCAG's contrast ratio between a box and its label. @param {SVGGElement} group */
function labelContrast(group) {
    const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const luminance = (colour) => {
        context.fillStyle = colour;
        context.fillRect(0, 0, 1, 1);
        const [red, green, blue] = [...context.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const ratio = luminance(getComputedStyle(group.querySelector("rect")).fill) / luminance(getComputedStyle(group.querySelector("div")).color);
    return Math.max(ratio, 1 / ratio) * getComputedStyle(group).opacity;
}

pageTest("a_site_opens_on_its_callers_merged_by_function", async (reader, page) => {
    await reader.open(callers());
    assert.equal((await reader.boxNames()).filter((name) => name === "parse").length, 10);
    await reader.table("Sites").getByRole("button", { name: "make_node" }).click();
    assert.deepEqual((await reader.boxNames()).slice(0, 4), ["all", SITE, "parse", "print"]);
    assert.equal((await reader.boxNames()).filter((name) => name === "parse").length, 1);
    await reader.box("parse").click();
    await reader.sees("#flame-detail", /^parse callers\.cpp in callers10\.0 MB, 83\.3% of all; 83\.3% of compiler::arena/);
    await reader.reload();
    await reader.press("/");
    await page.keyboard.type("descend");
    await reader.sees("#matches", /^10\.0 MB \(83\.3%\) in 1 place/);
    await reader.sees("#flame-detail", /^parse /);
    await reader.measure("Top down");
    await reader.sees("#flame-detail", /^all 12\.0 MB/);
});

pageTest("after_a_zoom_every_caller_can_be_read", async (reader, page) => {
    await reader.open(callers());
    await reader.box("parse").last().click();
    await page.locator("#flame g[name^='… show'] rect").click();
    assert.deepEqual((await reader.boxNames(".ancestor")).slice(-11), ["main", ...Array(10).fill("descend")]);
    for (const theme of ["light", "dark"]) {
        assert.ok(await page.locator("#flame g[name=main]").evaluate(labelContrast) >= 7, theme);
        await page.click("#theme");
    }
});

pageTest("on_a_phone_a_long_name_keeps_its_function_its_line_and_its_figures", async (reader, page) => {
    await page.setViewportSize({ width: 400, height: 800 });
    await reader.open(callers());
    await reader.measure("Temporary");
    const row = reader.table("Sites").locator("tbody tr", { hasText: "make_node" });
    assert.match(await row.locator("button").textContent(), /^compiler::arena<…>::make_node\(…\) callers\.cpp:17$/);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    const [name, line, figure] = await Promise.all([".name", "button .note", ".ranked"].map((part) => row.locator(part).boundingBox()));
    for (const text of [name, line]) assert.ok(text.x >= 0 && text.x + text.width <= figure.x);
    assert.ok(figure.x + figure.width <= 400);

    await reader.measure("Live");
    await reader.measure("Callers");
    assert.ok(await page.locator("#flame div", { hasText: "compiler::arena<…>::make_node(…)" }).count() > 0);
    await page.click("#whole-names");
    assert.equal(await row.locator(".name").textContent(), SITE);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 400));
});

commandTest("a_long_name_loses_its_arguments_first_and_then_its_middle", () => {
    for (const [name, length, short] of [
        ["fits<int>(char)", 15, "fits<int>(char)"],
        ["map<pair<first, second> >::at(key)", 22, "map<pair<…> >::at(key)"],
        ["map<pair<first, second> >::at(key)", 21, "map<…>::at(…)"],
        ["stream<character>::operator<<(long double)", 30, "stream<…>::operator<<(…)"],
        ["pointer<some_long_type>::operator->() const", 32, "pointer<…>::operator->() const"],
        ["<Table<Key, Value> as Clone>::clone", 30, "<Table<…> as Clone>::clone"],
        ["unpaired<bracket_in_a_tag", 12, "unpa…n_a_tag"],
        ["😀".repeat(9), 6, "😀😀…😀😀😀"],
    ]) assert.equal(shorten(name, length), short);
});
