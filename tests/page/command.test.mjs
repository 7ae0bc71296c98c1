// `report --html` as a command, and the build's handling of the chart libraries.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { commandTest, fixture, heaptag, heaptagSucceeds, root, scratch, traceOf } from "./support.mjs";

commandTest("the_page_carries_its_libraries_licences", () => {
    const page = heaptagSucceeds("report", traceOf(fixture("shop")), "--html", "-");
    for (const library of ["uplot", "d3-flame-graph", "d3-selection"])
        assert.ok(page.includes(readFileSync(join(root, "build/page/libraries", library, "LICENSE"), "utf8")), library);
});

commandTest("a_mistake_is_named_and_loses_no_file", () => {
    const trace = traceOf(fixture("shop"));
    const before = readFileSync(trace, "utf8");
    const page = join(scratch(), "report.html");
    writeFileSync(page, "the old page");
    for (const [words, message] of [
        [[trace, "--html", trace], /not a trace's/],
        [[trace, "--html", join(page, "below")], /Not a directory/],
        [[trace, "--html", "/dev/full"], /No space left/],
        [[trace, "--html", page, "--json"], /takes no --json/],
        [[trace, "--html", page, "--at", "9"], /no snapshot 9/],
    ]) {
        const { status, stderr } = heaptag("report", ...words);
        assert.match(stderr, message);
        assert.equal(status, 2);
    }
    assert.equal(readFileSync(trace, "utf8"), before);
    assert.equal(readFileSync(page, "utf8"), "the old page");
});

/** Runs make in a copy of the page's sources, with an npm that always fails. @param {string} copy @param {...string} words */
function makeWithoutNpm(copy, ...words) {
    cpSync(join(root, "report/page"), join(copy, "report/page"), { recursive: true, filter: (path) => !path.endsWith("/libraries") });
    writeFileSync(join(copy, "npm"), "#!/bin/sh\necho 'npm: no network' >&2\nexit 1\n", { mode: 0o755 });
    return spawnSync("make", ["-f", "report/page/page.mk", ...words],
        { cwd: copy, encoding: "utf8", env: { PATH: `${copy}:${process.env.PATH}` } });
}

commandTest("the_libraries_can_come_from_a_folder_if_they_match", () => {
    const [copy, supplied] = [scratch(), scratch()];
    cpSync(join(root, "build/page/libraries"), supplied, { recursive: true });
    assert.equal(makeWithoutNpm(copy, "build/page/libraries.js", `PAGE_LIBRARIES=${supplied}`).stderr, "");
    assert.ok(readFileSync(join(copy, "build/page/libraries.js")).equals(readFileSync(join(root, "build/page/libraries.js"))));

    const other = scratch();
    appendFileSync(join(supplied, "uplot/dist/uPlot.iife.min.js"), " ");
    const { status, stderr } = makeWithoutNpm(other, "page-libraries", `PAGE_LIBRARIES=${supplied}`);
    assert.match(stderr, /uPlot\.iife\.min\.js: FAILED/);
    assert.notEqual(status, 0);
    assert.ok(!existsSync(join(other, "build/page/libraries")));
});

commandTest("without_the_libraries_the_rest_builds_and_html_says_why", () => {
    const copy = scratch();
    const made = makeWithoutNpm(copy, ...["libraries.js", "libraries.css", "notices.txt", "page.js"].map((name) => `build/page/${name}`));
    assert.match(made.stderr, /building without 'report --html'/);
    assert.equal(made.status, 0);

    // The Makefile's own command links the tool again, with what that build would embed.
    const link = spawnSync("make", ["--dry-run", "--what-if=build/objects/report/main.o", "build/heaptag"],
        { cwd: root, encoding: "utf8", env: { PATH: process.env.PATH } }).stdout.match(/^(.*) -o build\/heaptag$/m)[1];
    spawnSync("cc", ["-I.", "-c", "report/page/assets.c"], { cwd: copy });
    const tool = join(copy, "heaptag");
    const [linker, ...inputs] = link.split(/ +/).map((word) => (word.endsWith("/assets.o") ? join(copy, "assets.o") : word));
    assert.equal(spawnSync(linker, [...inputs, "-o", tool], { cwd: root, encoding: "utf8" }).stderr, "");
    const trace = traceOf(fixture("shop"));
    assert.equal(spawnSync(tool, ["report", trace]).status, 0);
    const refused = spawnSync(tool, ["report", trace, "--html", join(copy, "page.html")], { encoding: "utf8" });
    assert.match(refused.stderr, /needs the chart libraries.*`make page`/);
    assert.equal(refused.status, 2);
});
