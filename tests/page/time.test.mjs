// Frames, requests and entry points. The figures come from tests/fixtures/page/play.c.
import assert from "node:assert/strict";

import { editedTrace, fixture, pageTest, traceOf } from "./support.mjs";

const SPAN = "</script><img src=x>";
const play = () => traceOf(fixture("play"), SPAN);

/** The names of an opened record's spans and hostcalls. @param {import("playwright-core").Page} page @param {string} section */
function steps(page, section) {
    return page.locator(`${section} .record td .name`).allTextContents();
}

pageTest("the_worst_frame_opens_to_its_spans_and_hostcalls", async (reader, page) => {
    await reader.open(play());
    await reader.sees("#findings", /The slowest frame took [\d.]+ m?s, [\d.]+ m?s of it in <\/script>/);
    await reader.sees("#timeline-note", /^Dashed lines use the scale on the right/);
    await reader.sees("#frames .figures", /^Count30/);
    await reader.sees("#frames .record", /^frame 20 .*1 allocation of 4\.0 KB; net \+4\.0 KB/);
    assert.deepEqual(await steps(page, "#frames"), ["update", SPAN, "usleep", "draw", "write"]);
    const [track, sleep] = await Promise.all([".track", ".track span"].map((part) => page.locator(`#frames ${part}`).nth(2).boundingBox()));
    assert.ok(sleep.width > track.width / 2);

    const other = page.locator("#frames table[aria-label='The slowest'] tbody button").nth(1);
    await other.click();
    await reader.sees("#frames .record", new RegExp(`^${await other.textContent()} `));
    assert.equal(await page.locator("#frames .record:focus").count(), 1);
    assert.deepEqual((await steps(page, "#frames")).filter((name) => name !== "open"), ["update", "draw", "write"]);

    const plot = page.locator("#frames .u-over");
    const { width } = await plot.boundingBox();
    await plot.click({ position: { x: (width * 6.5) / 29, y: 20 } });
    await reader.sees("#frames .record", /^frame 7 /);
    await page.focus("#frames .chart");
    await reader.press("End", "ArrowLeft", "Enter");
    await reader.sees("#frames .record", /^frame 28 /);
    await reader.back();
    await reader.sees("#frames .record", /^frame 7 /);
});

pageTest("a_zoom_keeps_the_chosen_frame_and_can_be_undone", async (reader, page) => {
    await reader.open(play());
    await reader.sees("#frames .record .cause", /^Cause: sleep [\d.]+ m?s \(usleep\)/);
    const plot = page.locator("#frames .u-over");
    await plot.scrollIntoViewIfNeeded();
    const { x, y, width } = await plot.boundingBox();
    const undo = page.locator("#frames").getByRole("button", { name: "Show all" });
    assert.equal(await undo.count(), 0);
    await page.mouse.move(x + width / 10, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + width / 3, y + 20, { steps: 4 });
    await page.mouse.up();
    await undo.waitFor();
    await reader.sees("#frames .record", /^frame 20 /);
    await undo.click();
    await undo.waitFor({ state: "hidden" });
});

pageTest("requests_and_entry_points_are_listed_with_their_names_as_text", async (reader, page) => {
    await reader.open(play());
    assert.ok((await reader.text("#requests .record")).startsWith(`request 3 ${SPAN}`));
    await reader.sees("#requests .record", /usleep sleep.*write \w+, failed/);

    assert.deepEqual((await reader.row("Scopes, in wall time", SPAN)).slice(0, 2), ["span", "1"]);
    assert.equal((await reader.rows("Hostcalls"))[0][0], "usleep");
    await reader.table("Hostcalls").getByRole("button", { name: "Count" }).click();
    const [write] = await reader.rows("Hostcalls");
    assert.deepEqual([write[0], write.at(-1)], ["write", "210 B"]);
    assert.equal(await page.locator("img").count(), 0);
});

pageTest("a_time_that_is_of_only_some_calls_is_a_lower_bound", async (reader) => {
    const command = { kind: "hostcall", class: "redis", name: "command", count: 5, total_ns: 3e6, histogram: [200, 2] };
    await reader.open(editedTrace(play(), (line) => (line.kind === "timing" ? { ...line, entries: [command] } : line)));
    const [, count, untimed, total] = await reader.row("Hostcalls", "command");
    assert.deepEqual([count, untimed], ["5", "3"]);
    assert.match(total, /^≥ 3(\.0+)? ms$/);
});

pageTest("the_slowest_are_listed_at_an_earlier_snapshot_too", async (reader) => {
    await reader.open(play(), "--at", "1");
    await reader.sees("#requests .record", /^request 3 /);
    await reader.sees("#frames .record", /^frame 20 /);
});
