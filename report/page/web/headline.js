// The top of the page: the process, its main figures, and what stands out.
import { jumpTo } from "./base/address.js";
import { add, button, byId, element, figureRow, fill, named, placeLabel } from "./base/dom.js";
import { formatBytes, formatChange, formatCount, formatCounted, formatPercent, formatUs, printable, snapshotName } from "./base/format.js";
import { ANY, MEASURES } from "./heap/view.js";
import { growthFinding, leapFinding } from "./memory/growth.js";
import { leaksFinding } from "./memory/leaks.js";
import { namesFinding } from "./request_names.js";
import { causeText, recordLength } from "./time/waterfall.js";

/** @param {Process} process */
export function describeState({ state, signal }) {
    if (signal) return `ended by signal ${signal}`;
    return { running: "running", exited: "exited", exec: "called exec", died: "did not exit normally" }[state] ?? "ending unknown";
}

/** @param {number} count */
function formatProcesses(count) {
    return `${formatCount(count)} process${count === 1 ? "" : "es"}`;
}

/** A link that shows the flame graph with this choice and no other filter.
 * @param {HeapView} view @param {Partial<Choice>} choice @param {Content} label */
function stacksLink(view, choice, label) {
    return button({ class: "link finding" }, () => {
        view.choose({ tag: ANY, thread: ANY, site: ANY, direction: choice.site === undefined ? "down" : "callers", ...choice });
        jumpTo(byId("flame"));
    }, label);
}

/** The row with the largest figure or, with a sign of -1, the most negative one.
 * @param {HeapView} view @param {Facet} facet @param {Measure} measure */
function leader(view, facet, measure, sign = 1) {
    const rows = view.breakdown(facet).filter((row) => sign * row[measure] > 0);
    return rows.length ? rows.reduce((best, row) => (sign * row[measure] > sign * best[measure] ? row : best)) : undefined;
}

/** @param {HeapView} view @param {number} peakBytes */
function peakFinding(view, peakBytes) {
    const tag = leader(view, "tag", "peak");
    const site = leader(view, "site", "peak");
    const whole = view.several ? view.breakdown("tag").reduce((sum, row) => sum + row.peak, 0) : peakBytes;
    return tag && site && [
        `At the peak${view.peakSpan}${view.several ? ", with each process at its own" : ""}, the largest tag was `, stacksLink(view, { measure: "peak", tag: tag.index }, named(view.heap.tags[tag.index])),
        ` with ${view.about}${formatBytes(tag.peak)} (${formatPercent(tag.peak, whole)}), and the largest site `,
        stacksLink(view, { measure: "peak", site: site.index }, placeLabel(view.heap.sites[site.index])),
        ` with ${view.about}${formatBytes(site.peak)}.`];
}

/** What changed between the snapshots that the user took, if there are several. @param {HeapView} view */
function changeFinding(view) {
    const { from, to } = view.choice;
    if (!from) return undefined;
    const [first, second] = [view.snapshots[from], view.snapshots[to]];
    const movers = [leader(view, "tag", "growth"), leader(view, "tag", "growth", -1)];
    return [`From ${snapshotName(first)} to ${snapshotName(second)} the heap changed by ${view.about}`,
        stacksLink(view, { measure: "growth", from, to }, formatChange(second.live_bytes - first.live_bytes)),
        movers.map((tag) => tag && ["; ", stacksLink(view, { measure: "growth", from, to, tag: tag.index }, named(view.heap.tags[tag.index])),
            ` ${tag.growth > 0 ? "grew" : "shrank"} most, ${view.about}${formatChange(tag.growth)}`]), "."];
}

/** @param {RecordSummary | undefined} summary */
function slowestFinding(summary) {
    const record = summary?.worst?.[0];
    if (!record || (summary.worst_unseen && record.wall_us < summary.worst_us)) return undefined;
    const [span] = (record.spans ?? []).filter(({ kind }) => kind !== "phase").sort((a, b) => b.wall_us - a.wall_us);
    return ["The ", element("a", { href: `#${record.kind}s` }, `slowest ${record.kind}`), ` took ${formatUs(recordLength(record))}`,
        span && [`, ${formatUs(span.wall_us)} of it in `, named(span.name)], ".", record.cause && [" Its cause: ", named(causeText(record)), "."]];
}

/** @param {Report} report @param {HeapView} view */
function otherFindings({ heap, mappings, inherited, processes = [], limits }, { about, several }) {
    return [
        mappings.peak_bytes > heap.peak_bytes / 4 && ["Apart from the heap, the program's ", element("a", { href: "#memory" }, "own mappings"),
            ` reached ${formatBytes(mappings.peak_bytes)}`,
            mappings.python_arena_peak_bytes > 0 && `, and Python's arenas among them ${formatBytes(mappings.python_arena_peak_bytes)}`, "."],
        inherited && `It inherited ${about}${formatBytes(inherited.bytes)} at the fork, which is in no figure of the heap; ` +
            `${about}${formatBytes(inherited.live_bytes)} of that is live.`,
        !!heap.left_bytes && `Processes that have ended left ${about}${formatBytes(heap.left_bytes)}, which is not live.`,
        several && ["This page adds up ", element("a", { href: "#processes" }, "the run's processes"), "."],
        !several && processes.length > 1 && ["This is one of ", element("a", { href: "#processes" }, `${formatCount(processes.length)} processes`), " in the run."],
        limits.length > 0 && element("span", { class: "warning" },
            element("a", { href: "#limits" }, formatCounted(limits.length, "limit")), limits.length > 1 ? " apply" : " applies", " to these figures."),
    ];
}

/** @param {string} label @param {RecordSummary | undefined} summary @returns {[string, string, string] | false} */
function timeFigure(label, summary) {
    return !!summary?.count &&
        [`${label} p99`, formatUs(summary.p99_us), `p50 ${formatUs(summary.p50_us)}, worst ${formatUs(summary.worst_us)}`];
}

/** The page's heading, and the facts after it. @param {PageData} data @returns {[string, string[]]} */
function titleOf({ report: { process, processes = [], running = 0 }, extras: { run } }) {
    if (!run) return [process.program, [`pid ${process.pid}`, describeState(process)]];
    const programs = [...new Set([process, ...processes].map(({ program }) => program))];
    return [programs.slice(0, 2).join(", ") + (programs.length > 2 ? ` and ${programs.length - 2} more` : ""),
        [formatProcesses(run.pids), !running ? "all ended" : running < run.pids ? `${formatCount(running)} running` : "all running"]];
}

/** @param {Report} report @param {string} when @returns {[string, string, string] | false} */
function rssFigure({ rss, rss_bytes: bytes, timeline, running }, when) {
    if (running !== undefined) {
        return running > 0 && !!rss && ["RSS", formatBytes(rss.rss_bytes),
            rss.shared_once ? "with shared pages counted once" : running > 1 ? "with shared pages counted in each process" : when];
    }
    const most = timeline.points.reduce((highest, point) => Math.max(highest, point.rss_bytes ?? 0), bytes ?? 0);
    return !!bytes && ["RSS", formatBytes(bytes), `${when}; highest seen ${formatBytes(most)}`];
}

/** Call before any filter is set, because the findings are of the whole heap.
 * @param {PageData} data @param {HeapView} view */
export function showHeadline(data, view) {
    const { report, extras: { start_unix_us: startUs, leaks } } = data;
    const { process, heap } = report;
    const snapshot = view.snapshots[view.described];
    const [title, about] = titleOf(data);
    const peakMost = heap.peak_most_bytes ?? heap.peak_bytes;
    const peakRange = [...new Set([heap.peak_bytes, peakMost].map(formatBytes))].join(" to ");
    /** @param {number} [error] */
    const estimate = (error = 0) => (process.sample_bytes ? `estimated, ± ${formatBytes(error)}` : undefined);
    const facts = [...about,
        startUs > 0 && `started ${new Date(startUs / 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}`,
        snapshot.time_us && `${formatUs(snapshot.time_us)} profiled`];
    const findings = [
        report.blind_spot && element("span", { class: "warning" }, `Blind spot: ${printable(report.blind_spot.text)}.`),
        !!process.sample_bytes && element("span", { class: "warning" },
            `Every heap figure on this page is an estimate, from a sample every ${formatBytes(process.sample_bytes)}.`),
        leapFinding(report.growth, view), growthFinding(report.growth, view), leaksFinding(leaks),
        changeFinding(view), peakFinding(view, heap.peak_bytes),
        slowestFinding(report.frames), slowestFinding(report.requests), namesFinding(report.requests),
        ...otherFindings(report, view)];
    if (process.sample_bytes) {
        for (const heading of document.querySelectorAll("#timeline h2, #stacks h2, #tables h2"))
            add(heading, " ", element("span", { class: "note warning" }, `estimated from a sample every ${formatBytes(process.sample_bytes)}`));
    }
    document.title = printable(`${title} (${view.several ? about[0] : process.pid}) · heaptag`);
    fill(byId("headline"),
        element("h1", {}, element("bdi", {}, title), " ", element("small", {}, facts.filter(Boolean).join(" · "))),
        figureRow([
            [`Heap peak${view.peakSpan}`, view.about + peakRange, estimate(heap.peak_error_bytes) ?? "bytes asked for"],
            [`${MEASURES.live.title} at ${snapshotName(snapshot)}`, view.about + formatBytes(heap.live_bytes),
                estimate(heap.live_error_bytes) ?? formatCounted(heap.live_blocks, "block")],
            ["Allocations", view.about + formatCount(heap.allocs),
                `${view.about}${formatBytes(heap.alloc_bytes)}; ${formatPercent(heap.temporary, heap.allocs)} temporary`],
            rssFigure(report, `at ${snapshotName(snapshot)}`),
            timeFigure("Frame", report.frames),
            timeFigure(report.requests?.programs ? `${report.requests.programs.length} programs' request` : "Request",
                report.requests && { ...report.requests, ...report.requests.elapsed }),
        ]),
        element("ul", { id: "findings" }, findings.map((finding) => finding && element("li", {}, finding))));
}
