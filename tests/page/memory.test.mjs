// The timeline and the account of memory. The figures come from tests/fixtures/page/leak.c.
import assert from "node:assert/strict";

import { editedTrace, fixture, heaptagSucceeds, pageTest, traceOf } from "./support.mjs";

const leak = () => traceOf("--interval", "10ms", fixture("leak"));

/** The timeline's plot goes on for 2% past its last point. */
const PLOT_LENGTH = 1.02;
const FIRST_COLOUR = [0x4f, 0x8f, 0xe8];
const SECOND_COLOUR = [0xf2, 0x9a, 0x3f];
const UNPAINTED = [0, 0, 0];

/** The colour painted at a place in the timeline, given in fractions of its plot.
 * @param {import("playwright-core").Page} page @param {number} across @param {number} up */
function paintAt(page, across, up) {
    return page.evaluate(([x, y]) => {
        const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = document.querySelector("#timeline .u-over");
        const canvas = document.querySelector("#timeline canvas");
        const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        context.drawImage(canvas, 0, 0);
        return [...context.getImageData(offsetLeft + x * offsetWidth, offsetTop + (1 - y) * offsetHeight, 1, 1).data].slice(0, 3);
    }, [across, up]);
}

pageTest("rss_and_mappings_are_accounted_for", async (reader, page) => {
    await reader.open(leak());
    const { rss } = JSON.parse(heaptagSucceeds("report", leak(), "--json"));
    await reader.sees("#rss", new RegExp(`^RSS ${(rss.rss_bytes / 2 ** 20).toFixed(1)} MB.*mappings8\\.0 MB.*unexplained`));
    await reader.sees("#rss", /measured at exit, after any teardown/);
    assert.deepEqual(await reader.row("The program's own mappings, by site", "map_arena"), ["8.0 MB", "8.0 MB", "1"]);
    await page.focus("#timeline-chart");
    await reader.press("End");
    await reader.sees("#timeline-legend", /heap9\.4 MBRSS[\d.]+ MBown mappings8\.0 MBsessions9\.4 MB/);
    await page.locator("#timeline-legend").getByRole("button", { name: "sessions" }).click();
    assert.equal(await page.locator("#pick-tag option:checked").textContent(), "sessions");
});

pageTest("the_timeline_stacks_tags_and_names_steady_growth", async (reader, page) => {
    // Over 150 s, sessions gains 64 KB a second, and a cache fills to 4 MB in the first 16 s.
    const seconds = Array.from({ length: 149 }, (_, i) => i + 1);
    const cache = seconds.map((second) => Math.min(second, 16) << 18);
    const timeline = {
        kind: "timeline",
        time_us: seconds.map((second) => second * 1e6),
        live_bytes: seconds.map((second, i) => second * 65536 + cache[i]),
        mapped_bytes: seconds.map(() => 0),
        rss_bytes: seconds.map(() => 20 << 20),
        allocs: seconds.map((second) => second * 100),
        tags: [{ name: "sessions", live_bytes: seconds.map((second) => second * 65536) },
            { name: "cache", live_bytes: cache }],
    };
    await reader.open(editedTrace(leak(), (line) => {
        if (line.kind === "timeline") return undefined;
        return line.reason === "exit" ? [timeline, { ...line, time_us: 150e6, tags: [...line.tags, { name: "cache", live_bytes: 4 << 20 }] }] : line;
    }));
    await reader.sees("#findings", /Growing steadily after 50\.0 s: heap \+64\.0 KB\/s; tag sessions \+64\.0 KB\/s/);
    assert.deepEqual((await reader.row("Growth after the first 50.0 s", "cache")), ["tag", "levelled off", "", "4.0 MB"]);

    // At 80 s the plot, 20.8 MB high, has 5 MB of sessions and then the cache.
    assert.deepEqual(await paintAt(page, 80.5 / 150 / PLOT_LENGTH, 4.5 / 20.8), FIRST_COLOUR);
    assert.deepEqual(await paintAt(page, 80.5 / 150 / PLOT_LENGTH, 8.5 / 20.8), SECOND_COLOUR);
    const plot = await page.locator("#timeline .u-over").boundingBox();
    const point = (fraction) => page.mouse.move(plot.x + plot.width * fraction, plot.y + 20, { steps: 2 });
    await point(80.5 / 150 / PLOT_LENGTH);
    await reader.sees("#timeline-legend", /^At 80\.0 s:\sheap9\.0 MBRSS20\.0 MB.*sessions5\.0 MBcache4\.0 MB/);
    await page.mouse.down();
    await point(100.5 / 150 / PLOT_LENGTH);
    await page.mouse.up();
    assert.match(await page.evaluate(() => location.hash), /&time=1\.3\d+_1\.6/);
    await reader.reload();
    await page.locator("#timeline .u-over").hover();
    await reader.sees("#timeline-legend", /^At 90\.0 s/);
    await page.focus("#timeline-chart");
    await reader.press("ArrowRight");
    await reader.sees("#timeline-legend", /^At 91\.0 s/);
    await reader.press("Home");
    await reader.sees("#timeline-legend", /^At 0 µs:\sheap0 B/);
});

/** The leak's trace, with these points in place of its timeline.
 * @param {string} tag @param {[seconds: number, megabytes: number][]} points @param {number} [endSeconds] */
function withPoints(tag, points, endSeconds) {
    const bytes = points.map(([, megabytes]) => megabytes << 20);
    const timeline = { kind: "timeline", time_us: points.map(([seconds]) => seconds * 1e6), live_bytes: bytes,
        mapped_bytes: bytes.map(() => 0), rss_bytes: bytes.map(() => 0), tags: [{ name: tag, live_bytes: bytes }] };
    return editedTrace(leak(), (line) => {
        if (line.kind === "timeline") return undefined;
        return line.reason === "exit" ? [timeline, { ...line, time_us: endSeconds && endSeconds * 1e6 }] : line;
    });
}

pageTest("a_figure_holds_until_the_next_point", async (reader, page) => {
    // The heap is empty until 10 s, holds 50 MB until 20 s, and is empty until 30 s. The plot is 52 MB high.
    await reader.open(withPoints("sessions", [[10, 0], [10, 50], [20, 0]], 30));
    for (const [seconds, megabytes, colour] of [[9, 3, UNPAINTED], [11, 47, FIRST_COLOUR], [19, 47, FIRST_COLOUR], [29, 3, UNPAINTED], [30.3, 3, FIRST_COLOUR]])
        assert.deepEqual(await paintAt(page, seconds / 30 / PLOT_LENGTH, megabytes / 52), colour, `${seconds} s`);
    const plot = page.locator("#timeline .u-over");
    await plot.hover({ position: { x: ((await plot.boundingBox()).width * 19) / 30 / PLOT_LENGTH, y: 20 } });
    await reader.sees("#timeline-legend", /^At 10\.0 s:\sheap50\.0 MB/);
});

pageTest("the_timeline_reaches_final_figures_that_have_no_time", async (reader, page) => {
    // As when a process is killed: its last point has 1 MB of one tag, and its final figures 9.4 MB of another.
    // The plot is as high as the final RSS, about 20 MB.
    await reader.open(withPoints("innocent", [[2, 1], [5, 1], [8, 1], [10, 1]]));
    await reader.sees("#findings", /^Blind spot: 8\.0 MB.*Leapt at the very end: tag sessions \+9\.4 MB/s);
    await reader.sees("#timeline-legend", /heap9\.4 MB.*sessions9\.4 MBinnocent0 B/);
    assert.deepEqual(await paintAt(page, 1.01 / PLOT_LENGTH, 0.35), FIRST_COLOUR);
});

pageTest("a_trace_with_no_timeline_is_drawn_from_its_snapshots", async (reader, page) => {
    const shop = traceOf(fixture("shop"));
    for (const [dropped, note] of [[{}, /Only the snapshots/], [{ time_us: undefined }, /no times/]]) {
        await reader.open(editedTrace(shop, (line) => (line.kind === "timeline" ? undefined : { ...line, ...dropped })));
        await reader.sees("#timeline-note", note);
        await page.focus("#timeline-chart");
        await reader.press("Home", "ArrowRight");
        await reader.sees("#timeline-legend", /heap6\.5 MB.*images4\.0 MBcarts2\.0 MBmail512\.0 KB/);
    }
});

pageTest("memory_outside_the_heap_is_the_first_finding", async (reader) => {
    await reader.open(traceOf(fixture("arena")));
    await reader.sees("#findings", /^Blind spot: 16\.\d MB is in anonymous mappings.*--mappings/);
});
