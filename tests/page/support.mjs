// What a test of the page needs: traces of real programs, pages made of them, and a browser.
// Every test also fails if its page logs an error, opens a dialog or asks for anything but itself.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import { findChromium, launchChromium } from "./browser.mjs";

export const root = fileURLToPath(new URL("../../", import.meta.url));
const filter = new RegExp(`^${(process.env.FILTER ?? "*").replace(/[^\w/*?]/g, "\\$&").replace(/[*?]/g, (glob) => (glob === "*" ? ".*" : "."))}$`);
const missing = [
    !findChromium() && "chromium",
    !existsSync(join(root, "build/page/tools/installed")) && "playwright-core, from npm",
    !statSync(join(root, "build/page/libraries.js")).size && "the chart libraries",
].filter(Boolean).join(" and ");

/** Shared by the tests, which run one at a time. */
let context;
const tests = [];

/** Call once every test is declared. */
export async function closeBrowserWhenDone() {
    await Promise.all(tests);
    await context?.browser().close();
}

export function scratch() {
    return mkdtempSync(join(tmpdir(), "page-"));
}

/** @param {...string} words */
export function heaptag(...words) {
    return spawnSync(join(root, "build/heaptag"), words, { encoding: "utf8", maxBuffer: 1 << 28 });
}

/** What it printed. @param {...string} words */
export function heaptagSucceeds(...words) {
    const { status, stdout, stderr } = heaptag(...words);
    assert.equal(status, 0, stderr);
    return stdout;
}

const traces = new Map();

/** The trace of a command, which is run only once for all the tests. @param {...string} words after `heaptag run` */
export function traceOf(...words) {
    const key = words.join(" ");
    if (!traces.has(key)) {
        const folder = scratch();
        heaptagSucceeds("run", "--out", folder, ...words);
        traces.set(key, join(folder, readdirSync(folder).find((name) => name.endsWith(".jsonl"))));
    }
    return traces.get(key);
}

/** @param {string} name */
export function fixture(name) {
    return join(root, "build/fixtures/page", name);
}

/** A copy of a trace. @param {string} trace @param {(line: object) => object | object[] | undefined} edit returns each line's replacements, or nothing to drop it */
export function editedTrace(trace, edit) {
    const lines = readFileSync(trace, "utf8").trimEnd().split("\n").flatMap((line) => edit(JSON.parse(line)));
    const path = join(scratch(), "edited.1.jsonl");
    writeFileSync(path, lines.filter(Boolean).map((line) => `${JSON.stringify(line)}\n`).join(""));
    return path;
}

/** A browser tab, with words for what a reader does and sees there. */
class Reader {
    /** @param {import("playwright-core").Page} page */
    constructor(page) {
        this.page = page;
        this.faults = [];
        page.setDefaultTimeout(15000);
        page.on("pageerror", (error) => this.faults.push(error.stack));
        page.on("console", (message) => this.faults.push(`console: ${message.text()}`));
        page.on("dialog", (dialog) => this.faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
        page.on("request", (request) => request.url() === this.url || this.faults.push(`request: ${request.url()}`));
    }

    /** @param {string} trace @param {...string} flags of `heaptag report` */
    async open(trace, ...flags) {
        const path = join(scratch(), "report.html");
        heaptagSucceeds("report", trace, ...flags, "--html", path);
        this.url = pathToFileURL(path).href;
        await this.page.goto(this.url);
        assert.deepEqual(this.faults, []);
    }

    /** This and `back` act from inside the page. Playwright's own ask the browser's main process,
     * which may not yet have heard of the history entry that the page has just made. */
    async reload() {
        await Promise.all([this.page.waitForEvent("load"), this.page.evaluate(() => void setTimeout(() => location.reload()))]);
    }

    back() {
        return this.page.evaluate(() => new Promise((resolve) => {
            addEventListener("popstate", () => resolve(), { once: true });
            history.back();
        }));
    }

    /** @param {string} selector */
    text(selector) {
        return this.page.locator(selector).textContent();
    }

    /** @param {string} selector @param {RegExp} pattern */
    async sees(selector, pattern) {
        assert.match(await this.text(selector), pattern);
    }

    /** The id of the element that has the keyboard focus. */
    focused() {
        return this.page.evaluate(() => document.activeElement.id);
    }

    /** Presses the button of a measure or a direction. @param {string} title */
    measure(title) {
        return this.page.locator(".choices").getByRole("button", { name: title, exact: true }).click();
    }

    /** @param {...string} keys */
    async press(...keys) {
        for (const key of keys) await this.page.keyboard.press(key);
    }

    /** A box of the flame graph. @param {string} name */
    box(name) {
        return this.page.locator(`#flame g[name="${name}"] rect`);
    }

    /** @param {string} [kind] a selector, such as ".match" */
    boxNames(kind = "") {
        return this.page.$$eval(`#flame g${kind}`, (groups) => groups.map((group) => group.getAttribute("name")));
    }

    /** @param {string} label */
    table(label) {
        return this.page.locator(`table[aria-label="${label}"]`);
    }

    /** The text of each cell. @param {string} label @returns {Promise<string[][]>} */
    rows(label) {
        return this.table(label).locator("tbody tr").evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
    }

    /** The figures of the row that starts with the name. @param {string} label @param {string} name */
    async row(label, name) {
        return (await this.rows(label)).find(([first]) => first.startsWith(name))?.slice(1);
    }
}

/** A test that needs no browser. @param {string} name @param {() => unknown} body */
export function commandTest(name, body) {
    if (!filter.test(`page/${name}`)) return;
    tests.push(test(`page/${name}`, { skip: missing && process.env.CI !== "true" ? `needs ${missing}` : false }, () => {
        assert.ok(!missing, `needs ${missing}`);
        return body();
    }));
}

/** @param {string} name @param {(reader: Reader, page: import("playwright-core").Page) => Promise<void>} body */
export function pageTest(name, body) {
    commandTest(name, async () => {
        context ??= await (await launchChromium()).newContext({ offline: true, viewport: { width: 1200, height: 1000 } });
        const reader = new Reader(await context.newPage());
        try {
            await body(reader, reader.page);
            assert.deepEqual(reader.faults, []);
        } finally {
            await reader.page.close();
        }
    });
}
