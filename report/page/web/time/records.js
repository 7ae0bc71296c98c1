// Frames or requests: their percentiles, a chart of the latest, and a table of the slowest.
import { keepInAddress, updateAddress } from "../base/address.js";
import { chartAxis, makeChart, markingPen } from "../base/chart.js";
import { button, element, figureRow, fill, named, showSection } from "../base/dom.js";
import { formatBytes, formatChange, formatCount, formatCounted, formatUs } from "../base/format.js";
import { Listing } from "../base/table.js";
import { themeColour } from "../base/theme.js";
import { causeText, recordLength, recordName, waterfall } from "./waterfall.js";

const THREAD_COLOURS = 6;
const DRAG_PIXELS = 4;

/** @param {uPlot} chart @param {Omit<Spread, "name">} summary */
function markPercentiles(chart, summary) {
    const { ctx: context, bbox } = chart;
    context.save();
    markingPen(context, "--text");
    context.textBaseline = "middle";
    let labelAt = Infinity;
    for (const [label, us] of Object.entries({ p50: summary.p50_us, p99: summary.p99_us })) {
        const y = chart.valToPos(us, "y", true);
        if (us === null || y < bbox.top) continue;
        context.beginPath();
        context.moveTo(bbox.left, y);
        context.lineTo(bbox.left + bbox.width, y);
        context.stroke();
        labelAt = Math.min(y, labelAt - 12 * uPlot.pxRatio);
        context.fillText(label, bbox.left + bbox.width + 4, labelAt);
    }
    context.restore();
}

/** Each thread numbers its own frames. @param {TimedRecord[]} records */
function namerOf(records) {
    const several = records.some(({ kind, tid }) => kind === "frame" && tid !== records[0].tid);
    return (/** @type {TimedRecord} */ record) => `${recordName(record)}${several && record.tid !== record.pid ? ` of thread ${record.tid}` : ""}`;
}

/** A bar's colour goes by its thread. @param {TimedRecord[]} records @returns {uPlot.Series.BarsPathBuilderDisplay} */
function threadColours(records) {
    const threads = [...new Set(records.map(({ kind, tid }) => (kind === "frame" ? tid : 0)))];
    const colour = (/** @type {TimedRecord} */ { tid }) => themeColour(`--colour-${Math.max(threads.indexOf(tid), 0) % THREAD_COLOURS}`);
    return { fill: { unit: 3, values: () => records.map(colour) } };
}

/**
 * @param {HTMLElement} holder
 * @param {TimedRecord[]} records in the order that they ended
 * @param {RecordSummary} summary
 * @param {(record: TimedRecord) => void} open
 * @param {(record: TimedRecord) => string} nameOf
 */
function chartRecords(holder, records, summary, open, nameOf) {
    const { kind, tid } = records[0];
    const byWork = records.some((record) => record.work_us !== undefined);
    const numbered = kind === "request" || records.every((record) => record.tid === tid);
    const whole = button({ class: "link", hidden: "" }, () => chart.setData(chart.data), "Show all");
    const caption = element("p", { class: "note", role: "status" });
    const pointed = () => records[chart.cursor.idx ?? -1];
    /** @param {TimedRecord | undefined} record */
    const describe = (record) => fill(caption, record
        ? [named(nameOf(record)), ` ${byWork ? "worked for" : "took"} ${formatUs(recordLength(record))}. Click or press Enter to open it.`]
        : `The last ${formatCounted(records.length, kind)}, of ${formatCount(summary.count)}. Click one to open it; drag to zoom.`);
    const chart = makeChart(holder, `The time of each ${kind}`, {
        height: 170,
        padding: [10, 32, 0, 0],
        scales: {
            x: { time: false, range: (_chart, least, most) => [least - 0.5, most + 0.5] },
            y: { range: (_chart, _least, most) => [0, Math.max(most * 1.04, 1)] },
        },
        axes: [
            chartAxis({ size: 30, space: 70, values: (_chart, ticks) => ticks.map((tick) => (records[tick]?.pid || !numbered ? "" : records[tick]?.number ?? "")) }),
            chartAxis({ size: 72, values: (_chart, ticks) => ticks.map(formatUs) }),
        ],
        series: [{}, { fill: () => themeColour("--colour-0"), width: 0, points: { show: false },
            paths: uPlot.paths.bars?.({ size: [0.9, 40, 1], disp: threadColours(records) }) }],
        hooks: {
            draw: [(drawn) => markPercentiles(drawn, (byWork && summary.phases?.find(({ name }) => name === "work")) || summary)],
            setScale: [({ scales: { x: { min = 0, max = Infinity } } }) => { whole.hidden = min < 0 && max > records.length - 1; }],
            setCursor: [({ cursor }) => describe(records[cursor.idx ?? -1])],
        },
    }, [[...records.keys()], records.map(recordLength)]);
    describe(undefined);
    holder.after(caption, whole);
    // A drag that zooms ends in a click too, which must not choose another record.
    let pressedAt = 0;
    chart.over.addEventListener("mousedown", ({ clientX }) => { pressedAt = clientX; });
    chart.over.addEventListener("click", ({ clientX }) => Math.abs(clientX - pressedAt) < DRAG_PIXELS && pointed() && open(pointed()));
    holder.addEventListener("keydown", ({ key }) => key === "Enter" && pointed() && open(pointed()));
}

/** @param {string} title @param {TimedRecord[]} worst @param {(record: TimedRecord) => void} open
 * @param {(record: TimedRecord) => string} nameOf */
function worstListing(title, worst, open, nameOf) {
    /** @type {Column<TimedRecord>[]} */
    const columns = [
        { title: "Record", text: nameOf,
            draw: (record) => button({ class: "link finding" }, () => open(record), named(nameOf(record))) },
        { title: "Time", value: recordLength, format: formatUs, help: "A request's elapsed time; of an event loop's turn, its work" },
        { title: "Cause", text: causeText, draw: (record) => named(causeText(record)) },
        { title: "In hostcalls", value: (record) => record.hostcall_us ?? undefined, format: formatUs },
        { title: "Allocations", value: (record) => record.allocs, format: formatCount },
        { title: "Net bytes", value: (record) => record.net_bytes, format: formatChange },
        { title: "Began at", value: (record) => record.start_us, format: formatUs },
    ];
    return new Listing(title, columns, "Time", `${worst[0].kind}s`).show(worst);
}

/** @param {string} kind @param {Spread[]} phases */
function phaseListing(kind, phases) {
    /** @type {Column<Spread>[]} */
    const columns = [
        { title: "Phase", text: (phase) => phase.name, draw: (phase) => named(phase.name) },
        { title: "Total", value: (phase) => phase.total_us, format: formatUs },
        { title: "p50", value: (phase) => phase.p50_us, format: formatUs },
        { title: "p99", value: (phase) => phase.p99_us, format: formatUs },
        { title: "Worst", value: (phase) => phase.worst_us, format: formatUs },
    ];
    return new Listing("Phases", columns, "Total", `${kind}-phases`).show(phases);
}

/** @param {"frame" | "request"} kind @param {RecordSummary | undefined} summary @param {TimedRecord[]} records */
export function showRecords(kind, summary, records) {
    if (!summary?.count) return;
    const latest = records.filter((record) => record.kind === kind);
    const steady = latest.filter((record) => !record.startup && !record.warmup);
    const worst = summary.worst ?? [];
    const nameOf = namerOf([...latest, ...worst]);
    const { startup = { count: 0, total_us: 0, allocs: 0, alloc_bytes: 0 }, warmup } = summary;
    const count = summary.count - startup.count;
    const title = summary.worst_unseen ? "The slowest that the trace still holds" : "The slowest";
    const holder = element("div", { class: "chart" });
    const opened = element("div", { class: "record", tabindex: -1 });
    /** @type {TimedRecord | undefined} */
    let chosen;
    /** With no record chosen, the slowest is shown. @param {TimedRecord} [record] */
    const choose = (record) => {
        chosen = record;
        const shown = record ?? worst.at(0);
        fill(opened, shown && waterfall(shown));
        opened.hidden = !shown;
        return record;
    };
    /** @param {TimedRecord} record */
    const open = (record) => {
        choose(record);
        updateAddress(opened);
        opened.scrollIntoView({ block: "nearest" });
        opened.focus({ preventScroll: true });
    };
    /** @param {TimedRecord} record */
    const spell = ({ number, tid }) => `${number}.${tid}`;
    keepInAddress(kind, {
        save: () => (chosen ? spell(chosen) : ""),
        restore: (text) => Boolean(choose([...worst, ...latest].find((record) => spell(record) === text))) || !text,
    });
    choose();
    showSection(`${kind}s`,
        figureRow([
            ["Count", formatCount(summary.count), `${formatUs(summary.total_us)} in all`],
            ["p50", formatUs(summary.p50_us)],
            ["p99", formatUs(summary.p99_us)],
            ["Worst", formatUs(summary.worst_us)],
            [`Allocations a ${kind}`, ((summary.allocs - startup.allocs) / count).toFixed(1),
                formatBytes((summary.alloc_bytes - startup.alloc_bytes) / count)],
        ]),
        Object.entries({ "Start-up": summary.startup, "Warm-up": warmup }).map(([label, period]) => period &&
            element("p", { class: "note" }, `${label} is kept apart: ${formatCounted(period.count, kind)}, ` +
                `${formatUs(period.total_us)}, ${formatCounted(period.allocs, "allocation")}.`)),
        holder, worst.length > 0 && worstListing(title, worst, open, nameOf), opened,
        !!summary.phases?.length && phaseListing(kind, summary.phases));
    if (latest.length) chartRecords(holder, steady.length ? steady : latest, summary, open, nameOf);
}
