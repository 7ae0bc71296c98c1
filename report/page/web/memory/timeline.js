// The heap over time, stacked by tag, with the resident set and the snapshots marked.
import { keepInAddress, updateAddress } from "../base/address.js";
import { chartAxis, makeChart, markingPen } from "../base/chart.js";
import { add, button, byId, element, fill, named, swatch } from "../base/dom.js";
import { formatBytes, formatUs, printable, snapshotName, timeUnit } from "../base/format.js";
import { themeColour } from "../base/theme.js";

const BYTE_STEPS = Array.from({ length: 62 }, (_, power) => 2 ** power);
const LABEL_LENGTH = 24;
/** Lines higher than this many times the heap would flatten it, so they get a scale of their own. */
const DWARFING = 6;
/** A step has no width until the next point, so the last point gets this fraction of the chart to be seen in. */
const LAST_STEP = 0.02;

/** @param {uPlot} chart @param {Snapshot[]} snapshots @param {number[]} xs each snapshot's */
function markSnapshots({ ctx: context, bbox, valToPos }, snapshots, xs) {
    context.save();
    markingPen(context, "--faint");
    let lineAt = -Infinity;
    let labelStart = Infinity;
    // From the right, so that the last snapshot always has its label.
    for (let index = snapshots.length - 1; index > 0; index--) {
        const x = valToPos(xs[index], "x", true);
        if (!(x >= bbox.left && x <= bbox.left + bbox.width + 1) || Math.abs(x - lineAt) < 4 * uPlot.pxRatio) continue;
        lineAt = x;
        context.beginPath();
        context.moveTo(x, bbox.top - 3);
        context.lineTo(x, bbox.top + bbox.height);
        context.stroke();
        const name = printable(snapshotName(snapshots[index])).slice(0, LABEL_LENGTH);
        const before = index > 1 ? valToPos(xs[index - 1], "x", true) : -Infinity;
        const room = Math.min(x - before, 2 * (labelStart - x));
        const label = context.measureText(name).width > room ? `#${snapshots[index].seq}` : name;
        const { width } = context.measureText(label);
        const start = Math.max(0, Math.min(x - width / 2, context.canvas.width - width, labelStart - width));
        if (start + width > labelStart || start + width < x - 6 * uPlot.pxRatio) continue;
        context.fillText(label, start, bbox.top - 4);
        labelStart = start - 4 * uPlot.pxRatio;
    }
    context.restore();
}

/** The peak can fall between two points, so it has a line of its own.
 * @param {uPlot} chart @param {HeapView} view @param {number} bytes @param {number} until where its span ends */
function markPeak({ ctx: context, bbox, valToPos }, { peakSpan, about, several }, bytes, until) {
    const right = Math.min(bbox.left + bbox.width, peakSpan && until ? valToPos(until, "x", true) : Infinity);
    if (right < bbox.left) return;
    const y = valToPos(bytes, "y", true);
    context.save();
    markingPen(context, "--faint");
    context.beginPath();
    context.moveTo(bbox.left, y);
    context.lineTo(right, y);
    context.stroke();
    context.textAlign = "left";
    context.fillText(printable(`heap peak${peakSpan}: ${several ? "at least " : ""}${about}${formatBytes(bytes)}`), bbox.left + 4, y - 2);
    context.restore();
}

/** @param {uPlot} chart @param {number[]} xs where the span starts and ends */
function shadeSpan({ ctx: context, bbox, valToPos }, xs) {
    const [from, to] = xs.map((x) => Math.min(Math.max(valToPos(x, "x", true), bbox.left), bbox.left + bbox.width));
    context.save();
    context.fillStyle = `${themeColour("--accent")}22`;
    context.fillRect(from, bbox.top, to - from, bbox.height);
    context.restore();
}

/** Each band's upper edge, the highest first, so that each is painted over the one before. @param {Band[]} bands */
function stacked(bands) {
    /** @type {number[][]} */
    const edges = [];
    for (const { bytes } of bands) edges.unshift(bytes.map((value, point) => value + (edges[0]?.[point] ?? 0)));
    return edges;
}

/** @param {HeapView} view @param {Band} band @param {HTMLElement} figure */
function bandKey(view, band, figure) {
    const content = [swatch(band.colour), named(band.name), figure];
    const tag = band.isTag ? view.heap.tags.indexOf(band.name) : -1;
    if (tag < 0) return element("span", {}, content);
    const key = button({ title: "Show only this tag's stacks" }, () => view.toggle("tag", tag), content);
    view.follow(() => key.setAttribute("aria-pressed", String(view.choice.tag === tag)));
    return key;
}

/** @param {Line} line @param {HTMLElement} figure @param {(line: Line) => void} toggled */
function lineKey(line, figure, toggled) {
    const key = button({ class: "toggle", "aria-pressed": line.shown, title: "Show or hide this line" }, () => {
        line.shown = !line.shown;
        key.setAttribute("aria-pressed", String(line.shown));
        toggled(line);
    }, element("span", { class: "swatch line", style: `border-color: var(${line.colour})` }), line.name, figure);
    return key;
}

/** Returns the function that shows a point's figures.
 * @param {HeapView} view @param {Course} course @param {(line: Line) => void} toggled */
function showLegend(view, { x, timed, bands, lines }, toggled) {
    const [when, heap] = [element("span", { class: "note" }), element("b")];
    const series = [...lines, ...bands];
    const figures = series.map(() => element("b"));
    add(byId("timeline-legend"), element("span", { role: "status" }, when, "heap", heap),
        lines.map((line, index) => lineKey(line, figures[index], toggled)),
        bands.map((band, index) => bandKey(view, band, figures[lines.length + index])));
    /** @param {number} point */
    return (point) => {
        fill(when, `At ${timed ? formatUs(x[point]) : `snapshot ${x[point]}`}:\u00a0`);
        fill(heap, view.about, formatBytes(bands.reduce((sum, { bytes }) => sum + bytes[point], 0)));
        series.forEach(({ bytes: { [point]: bytes } }, index) => fill(figures[index], bytes === null ? "unknown" : formatBytes(bytes)));
    };
}

/** The point whose step is under the cursor: the last one that is not to its right. @param {uPlot} chart */
function pointAtCursor({ cursor: { idx: nearest, left = 0 }, data: [xs], valToPos }) {
    if (typeof nearest !== "number") return undefined;
    return nearest > 0 && valToPos(xs[nearest], "x") > left + 1 ? nearest - 1 : nearest;
}

/** Keeps the range that the chart is zoomed to in the URL, in the unit of its axis. @param {uPlot} chart */
function keepRange(chart) {
    const [xs] = chart.data;
    const whole = { min: xs[0], max: xs[xs.length - 1] };
    let range = "";
    (chart.hooks.setScale ??= []).push(({ scales: { x: { min = 0, max = 0 } } }) => {
        range = min <= whole.min && max >= whole.max ? "" : [min, max].map((x) => Number(x.toPrecision(9))).join("_");
        updateAddress(chart.root);
    });
    keepInAddress("time", {
        save: () => range,
        restore: (text) => {
            const [min, max] = text.split("_").map(Number);
            const valid = min >= whole.min && min < max && min < whole.max;
            chart.batch(() => chart.setScale("x", valid ? { min, max } : whole));
            return valid || !text;
        },
    });
}

/** @param {HeapView} view @param {Course} course @param {number} peakBytes */
export function showTimeline(view, course, peakBytes) {
    if (!course.x.length) {
        byId("timeline-chart").remove();
        fill(byId("timeline-note"), course.notes.join(" "));
        return;
    }
    const [unitNs, unit] = timeUnit((course.x.at(-1) ?? 0) * 1000);
    /** @param {number} x */
    const scaled = (x) => (course.timed ? (x * 1000) / unitNs : x);
    const marks = course.snapshotAt.map(scaled);
    const end = scaled(course.x.at(-1) ?? 0);
    // An idle process records no points, so a figure holds until the next point instead of sloping towards it.
    const paths = uPlot.paths.stepped?.({ align: 1, extend: true });
    const { choice } = view;
    const edges = stacked(course.bands);
    const highest = (edges[0] ?? []).reduce((best, bytes, point) => (bytes > edges[0][best] ? point : best), 0);
    const apart = course.lines.some(({ shown, bytes }) => shown && bytes.some((value) => Number(value) > DWARFING * Math.max(peakBytes, edges[0]?.[highest] ?? 0)));
    /** @type {uPlot.Axis} */
    const byteAxis = { size: 72, incrs: BYTE_STEPS, values: (_chart, ticks) => ticks.map(formatBytes) };
    const showPoint = showLegend(view, course, (line) =>
        chart.setSeries(1 + edges.length + course.lines.indexOf(line), { show: line.shown }));

    const chart = makeChart(byId("timeline-chart"), "Heap over time", {
        height: 260,
        padding: [20, 16, 0, 0],
        scales: {
            x: { time: false, range: (_chart, least, most) => [least, most < end ? most : end + (end - least || 1) * LAST_STEP] },
            y: { range: (_chart, _least, most) => [0, Math.max(most * 1.04, peakBytes * (apart ? 1.6 : 1.12), 1024)] },
            lines: { range: (_chart, _least, most) => [0, Math.max(most * 1.04, 1024)] },
        },
        axes: [
            chartAxis({
                size: 30,
                space: 80,
                values: (_chart, ticks) => ticks.map((tick) =>
                    course.timed ? `${Number(tick.toPrecision(8))} ${unit}` : Number.isInteger(tick) ? `#${tick}` : ""),
            }),
            chartAxis(byteAxis),
            ...(apart ? [chartAxis({ ...byteAxis, scale: "lines", side: 1, grid: { show: false } })] : []),
        ],
        series: [
            {},
            ...course.bands.map(({ colour }) => ({ paths, fill: () => themeColour(colour), width: 0, points: { show: false } })).reverse(),
            ...course.lines.map(({ colour, shown }) =>
                ({ paths, scale: apart ? "lines" : "y", stroke: () => themeColour(colour), show: shown,
                    width: 1.5, dash: [6, 4], spanGaps: true, points: { size: 4, space: 40 } })),
        ],
        hooks: {
            drawClear: [(drawn) => choice.measure === "growth" && shadeSpan(drawn, [marks[choice.from], marks[choice.to]])],
            draw: [(drawn) => markSnapshots(drawn, view.snapshots, marks), (drawn) => markPeak(drawn, view, peakBytes, marks[view.described])],
            setCursor: [(pointed) => showPoint(pointAtCursor(pointed) ?? highest)],
        },
    }, [course.x.map(scaled), ...edges, ...course.lines.map(({ bytes }) => bytes)]);
    showPoint(highest);
    keepRange(chart);
    view.listeners.push(() => chart.redraw(false));
    fill(byId("timeline-note"), apart && element("b", {}, "Dashed lines use the scale on the right. "),
        course.notes.join(" "), " Each figure is drawn level until the next measurement. Drag to zoom; double-click to zoom out.");
}
