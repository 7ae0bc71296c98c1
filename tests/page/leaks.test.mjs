// The section on a scan for leaks.
import assert from "node:assert/strict";

import { fixture, pageTest, traceOf } from "./support.mjs";

pageTest("a_scan_is_drawn_as_lost_sites_and_a_tree_of_holders", async (reader, page) => {
    await reader.open(traceOf("--leaks", "1", fixture("../leaks/shop")));
    await reader.sees("#findings", /A scan found 22\.5 KB lost, most from parse_header\(\); pins holds 488\.3 KB/);
    assert.deepEqual(await reader.row("Lost", "lose_report"), ["16 B", "1", "16 B", "2.9 KB", "0 B"]);
    const sessions = page.locator("#holders > details", { hasText: "server.sessions" });
    await sessions.locator("summary").click();
    await sessions.getByText("open_session()").click();
    assert.match(await sessions.locator(".leaf").textContent(), /^195\.3 KB make_payload.* 100 blocks$/);

    await reader.open(traceOf(fixture("../leaks/shop")));
    assert.ok(await page.locator("#leaks").isHidden());
});
