// Frames or requests: their percentiles, a chart of the latest, and a table of the slowest.
import { keepInAddress, updateAddress } from "../base/address.js";
import { chartAxis, makeChart, markingPen } from "../base/chart.js";
import { button, element, figureRow, fill, named, showSection } from "../base/dom.js";
import { formatBytes, formatChange, formatCount, formatCounted, formatUs } from "../base/format.js";
import { Listing } from "../base/table.js";
import { themeColour } from "../base/theme.js";
import { recordName, waterfall } from "./waterfall.js";

/** @param {uPlot} chart @param {RecordSummary} summary */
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

/**
 * @param {HTMLElement} holder
 * @param {TimedRecord[]} records in the order that they ended
 * @param {RecordSummary} summary
 * @param {(record: TimedRecord) => void} open
 */
function chartRecords(holder, records, summary, open) {
    const { kind } = records[0];
    const caption = element("p", { class: "note", role: "status" });
    const pointed = () => records[chart.cursor.idx ?? -1];
    /** @param {TimedRecord | undefined} record */
    const describe = (record) => fill(caption, record
        ? [named(recordName(record)), ` took ${formatUs(record.wall_us)}. Click or press Enter to open it.`]
        : `The last ${formatCounted(records.length, kind)}, of ${formatCount(summary.count)}. Click one to open it; drag to zoom.`);
    const chart = makeChart(holder, `The time of each ${kind}`, {
        height: 170,
        padding: [10, 32, 0, 0],
        scales: {
            x: { time: false, range: (_chart, least, most) => [least - 0.5, most + 0.5] },
            y: { range: (_chart, _least, most) => [0, Math.max(most * 1.04, 1)] },
        },
        axes: [
            chartAxis({ size: 30, space: 70, values: (_chart, ticks) => ticks.map((tick) => (records[tick]?.pid ? "" : records[tick]?.number ?? "")) }),
            chartAxis({ size: 72, values: (_chart, ticks) => ticks.map(formatUs) }),
        ],
        series: [{}, { fill: () => themeColour("--colour-0"), width: 0, points: { show: false },
            paths: uPlot.paths.bars?.({ size: [0.9, 40, 1] }) }],
        hooks: {
            draw: [(drawn) => markPercentiles(drawn, summary)],
            setCursor: [({ cursor }) => describe(records[cursor.idx ?? -1])],
        },
    }, [[...records.keys()], records.map((record) => record.wall_us)]);
    describe(undefined);
    holder.after(caption);
    chart.over.addEventListener("click", () => pointed() && open(pointed()));
    holder.addEventListener("keydown", ({ key }) => key === "Enter" && pointed() && open(pointed()));
}

/** @param {string} title @param {TimedRecord[]} worst @param {(record: TimedRecord) => void} open */
function worstListing(title, worst, open) {
    /** @type {Column<TimedRecord>[]} */
    const columns = [
        { title: "Record", text: recordName,
            draw: (record) => button({ class: "link finding" }, () => open(record), named(recordName(record))) },
        { title: "Time", value: (record) => record.wall_us, format: formatUs },
        { title: "In hostcalls", value: (record) => record.hostcall_us, format: formatUs },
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
    const worst = summary.worst ?? [];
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
            [`Allocations a ${kind}`, (summary.allocs / summary.count).toFixed(1), formatBytes(summary.alloc_bytes / summary.count)],
        ]),
        holder, worst.length > 0 && worstListing(title, worst, open), opened,
        !!summary.phases?.length && phaseListing(kind, summary.phases));
    if (latest.length) chartRecords(holder, latest, summary, open);
}
