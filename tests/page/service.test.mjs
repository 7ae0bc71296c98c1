// The page of a folder with several processes.
import assert from "node:assert/strict";
import { dirname } from "node:path";

import { editedTrace, fixture, heaptagSucceeds, pageTest, scratch, traceOf } from "./support.mjs";

pageTest("a_folder_is_drawn_as_all_of_its_processes", async (reader) => {
    await reader.open(dirname(traceOf(fixture("workers"))));
    await reader.sees("#headline h1", /^workers 4 processes · all ended/);
    await reader.sees("#headline", /Heap peak[^L]*7\.0 MB/);
    await reader.sees("#headline", /Left at #3 end10\.0 MB/);
    // Left, at the peak, allocations, allocated, temporary, and growth from `loaded` to `two`.
    assert.deepEqual(await reader.row("Tags", "sessions"), ["6.0 MB", "3.0 MB", "6", "6.0 MB", "0", "+3.0 MB"]);
    await reader.sees("#flame-total", /^10\.0 MB left at #3 end/);
    const [order] = await reader.rows("Requests by name");
    assert.deepEqual([order[0], order[1], order.at(-1)], ["order", "6", "6.0 MB"]);
    const slowest = await reader.rows("The slowest");
    const processes = await reader.rows("Processes");
    assert.equal(slowest.length, 6);
    assert.equal(slowest[0][0], `request 0 order of pid ${processes.find((row) => row.includes("1.0 MB"))[2]}`);

    await reader.open(dirname(traceOf(fixture("workers"))), "--at", "two");
    await reader.sees("#headline", /Live at #2 two4\.0 MB/);
    await reader.sees("#findings", /Processes that have ended left 3\.0 MB, which is not live/);
    await reader.sees("#flame-total", /^4\.0 MB live at #2 two/);
});

pageTest("a_share_of_the_peak_is_of_the_rows_once_processes_are_pruned", async (reader) => {
    const folder = scratch();
    heaptagSucceeds("run", "--out", folder, "--", "sh", "-c", '"$0"; "$0"', fixture("workers"));
    heaptagSucceeds("prune", folder, "--keep", "0");
    await reader.open(folder);
    await reader.sees("#findings", /the largest tag was \S+ with 4\.0 MB \((9\d|100)[.\d]*%\)/);
});

pageTest("totals_alone_have_no_chart_of_the_heap_over_time", async (reader) => {
    for (const program of [[fixture("workers")], ["sh", "-c", '"$0"; "$0"', fixture("workers")]]) {
        const folder = `${scratch()}/${program.length}`;
        heaptagSucceeds("run", "--out", folder, "--", ...program);
        heaptagSucceeds("prune", folder, "--keep", "0");
        await reader.open(folder);
        await reader.sees("#timeline", /^\s*Heap over time\s*Pruned processes keep no timeline\.\s*$/);
    }
});

pageTest("what_a_teardown_hid_is_not_said_to_be_kept_in_no_request", async (reader) => {
    /** @param {object} emptied more keys for one of two names that hold nothing */
    const open = (emptied) => reader.open(editedTrace(traceOf(fixture("workers")), (line) => {
        if (line.kind === "snapshot") return { ...line, limits: [{ code: "after_response", text: "an event loop" }] };
        if (line.kind !== "timing") return line;
        const figures = { count: 1, total_us: 1, p50_us: 1, p99_us: 1, worst_us: 1, running_us: 1, live_bytes: 0 };
        const names = [{ ...figures, name: "a", ...emptied }, { ...figures, name: "b" }];
        return { ...line, requests: { ...line.requests, ...figures, names, outside_bytes: 2048 } };
    }));
    await open({});
    await reader.sees("#findings", /is slowest, [^;]*; most was kept in no request, 2\.0 KB\./);
    await open({ teardown_bytes: 1 << 20 });
    await reader.sees("#findings", /is slowest, with a p99 of 1 .s\./);
});
