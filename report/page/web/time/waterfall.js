// The details of one frame or request: its spans and hostcalls in the order that they began.
import { element, named, note, swatch } from "../base/dom.js";
import { formatBytes, formatChange, formatCount, formatCounted, formatUs } from "../base/format.js";

const STEP_COLOURS = { span: "--colour-0", phase: "--colour-2", hostcall: "--colour-1", waiting: "--colour-other" };

/** Calls that were only counted have no time. @param {{wall_us: number | null}} calls */
function timeOf({ wall_us: wall }) {
    return wall === null ? "untimed" : formatUs(wall);
}

/** @param {TimedRecord} record */
export function recordName({ kind, number, name, pid }) {
    return `${kind} ${number}${name ? ` ${name}` : ""}${pid ? ` of pid ${pid}` : ""}`;
}

/** What a record ranks by: a request's elapsed time, and of an event loop's turn its work. @param {TimedRecord} record */
export function recordLength(record) {
    return record.work_us ?? record.elapsed_us ?? record.wall_us;
}

/** @param {TimedRecord} record */
export function causeText({ cause }) {
    if (!cause) return "";
    const where = cause.file ? ` ${cause.file.split("/").pop()}:${cause.line}` : "";
    return `${cause.kind} ${formatUs(cause.wall_us)}${cause.name ? ` (${cause.name})` : ""}${cause.site ? ` in ${cause.site}${where}` : ""}`;
}

/** @param {TimedRecord} record */
function explanation(record) {
    const { split = [], sites = [], cause } = record;
    const stack = cause?.stack ?? [];
    return [
        cause && element("p", { class: "cause" }, "Cause: ", named(causeText(record)), ". In all: ",
            [...split].sort((a, b) => b.wall_us - a.wall_us).map((part) => `${part.kind} ${formatUs(part.wall_us)}`).join(", "), "."),
        stack.length > 0 && element("p", { class: "note" }, "Its stack, innermost first: ",
            stack.map((name, index) => [index > 0 && ", ", named(name)])),
        sites.length > 0 && element("p", { class: "note" }, "Allocated most: ",
            sites.map((site, index) => [index > 0 && ", ", named(site.function), ` ${formatBytes(site.alloc_bytes)}`])),
    ];
}

/** @param {TimedRecord} record @returns {Step[]} */
function stepsOf({ spans = [], operations = [], client_operations: clients = [], module_loads: loads = [] }) {
    /** @type {Step[]} */
    const steps = spans.map((span) => ({ ...span, role: span.kind === "phase" ? "phase" : "span",
        detail: span.alloc_bytes ? `${span.kind}, allocated ${formatBytes(span.alloc_bytes)}` : span.kind }));
    for (const call of [...operations, ...clients, ...loads]) {
        const end = call.start_us + call.wall_us;
        const around = spans.filter((span) => span.start_us <= call.start_us && span.start_us + span.wall_us >= end);
        steps.push({
            ...call,
            role: call.class === "wait" ? "waiting" : "hostcall",
            depth: Math.max(0, ...around.map(({ depth }) => depth + 1)),
            detail: [call.class ?? "module", call.bytes && formatBytes(call.bytes), call.failed && "failed"].filter(Boolean).join(", "),
        });
    }
    return steps.sort((a, b) => a.start_us - b.start_us || a.depth - b.depth);
}

/** @param {Step} step @param {number} lengthUs */
function stepRow(step, lengthUs) {
    const bar = `left: ${(100 * step.start_us) / lengthUs}%; width: ${(100 * step.wall_us) / lengthUs}%; ` +
        `background: var(${STEP_COLOURS[step.role]})`;
    return element("tr", {},
        element("td", { class: "text", style: `padding-left: ${8 + 14 * Math.min(step.depth, 12)}px` }, named(step.name), " ", note(step.detail)),
        element("td", {}, timeOf(step)),
        element("td", { class: "track", title: `began at ${formatUs(step.start_us)}` }, element("span", { style: bar })));
}

/** @param {TimedRecord} record */
function recordFacts(record) {
    const { cpu_us: cpu, elapsed_us: elapsed = 0, wait_us: wait, phases = [], hostcalls = [] } = record;
    return [
        element("p", {},
            `${formatUs(record.wall_us)}`, cpu !== undefined && `, ${formatUs(cpu)} of it on the CPU`,
            elapsed > record.wall_us * 1.01 && `; ${formatUs(elapsed)} from beginning to end`,
            record.hostcall_us === null ? ". Hostcalls were not timed" : `. Hostcalls took ${formatUs(record.hostcall_us ?? 0)}`,
            !!wait && `, and waiting for work ${formatUs(wait)}`,
            `. ${formatCounted(record.allocs, "allocation")} of ${formatBytes(record.alloc_bytes)}; net ${formatChange(record.net_bytes ?? 0)}.`),
        phases.length > 0 && element("p", { class: "note" }, "Phases: ",
            phases.map(({ name, wall_us: wall }, index) => [index > 0 && ", ", named(name), ` ${formatUs(wall)}`])),
        hostcalls.length > 0 && element("p", { class: "note" }, "Hostcalls: ",
            hostcalls.map((row) => `${row.class} ${timeOf(row)} in ${formatCounted(row.count, "call")}`).join(", ")),
    ];
}

/** @param {TimedRecord} record @returns {Content} */
export function waterfall(record) {
    const steps = stepsOf(record);
    const lengthUs = Math.max(1, record.elapsed_us ?? record.wall_us, ...steps.map((step) => step.start_us + step.wall_us));
    const unlisted = (record.spans_dropped ?? 0) + (record.operations_dropped ?? 0) +
        (record.client_operations_dropped ?? 0) + (record.module_loads_dropped ?? 0);
    return [
        element("h3", {}, named(recordName(record)), " ", note(`at ${formatUs(record.start_us)}, thread ${record.tid}${record.startup ? ", start-up" : ""}${record.warmup ? ", warm-up" : ""}`)),
        recordFacts(record), explanation(record),
        element("div", { class: "scroll" }, element("table", { "aria-label": "Spans and hostcalls" },
            element("tbody", {}, steps.map((step) => stepRow(step, lengthUs))))),
        element("div", { class: "legend note" },
            Object.entries(STEP_COLOURS).map(([role, colour]) =>
                steps.some((step) => step.role === role) && element("span", {}, swatch(colour), role)),
            !steps.length && "It had no spans or hostcalls.",
            unlisted > 0 && element("span", { class: "warning" }, `${formatCount(unlisted)} more were counted but not listed.`)),
    ];
}
