// What the page's uPlot charts share: size, theme, and a cursor that keys can move.
import { onResize } from "./dom.js";
import { themeColour } from "./theme.js";

const AXIS_FONT = "12px system-ui, sans-serif";

/** @param {uPlot.Axis} more @returns {uPlot.Axis} */
export function chartAxis(more) {
    const line = { stroke: () => themeColour("--line"), width: 1 };
    return { stroke: () => themeColour("--faint"), font: AXIS_FONT, grid: line, ticks: line, ...more };
}

/** Sets the canvas up to draw a thin dashed line and its label. The caller saves and restores the context.
 * @param {CanvasRenderingContext2D} context @param {string} colour */
export function markingPen(context, colour) {
    const scale = uPlot.pxRatio;
    context.strokeStyle = context.fillStyle = themeColour(colour);
    context.lineWidth = scale;
    context.setLineDash([2 * scale, 3 * scale]);
    context.font = `${11 * scale}px system-ui, sans-serif`;
    context.textAlign = "left";
    context.textBaseline = "bottom";
}

/** @param {uPlot} chart @param {KeyboardEvent} event */
function steerChart(chart, event) {
    const xs = chart.data[0];
    const last = xs.length - 1;
    const at = chart.cursor.idx ?? last;
    const index = { ArrowLeft: Math.max(at - 1, 0), ArrowRight: Math.min(at + 1, last), Home: 0, End: last }[event.key];
    const { min = 0, max = 0 } = chart.scales.x;
    if (event.key === "+" || event.key === "=") {
        chart.setScale("x", { min: (min + xs[at]) / 2, max: (max + xs[at]) / 2 });
    } else if (event.key === "Escape" || event.key === "-") {
        chart.setData(chart.data);
    } else if (index !== undefined) {
        if (xs[index] < min || xs[index] > max) chart.batch(() => chart.setData(chart.data));
        chart.setCursor({ left: chart.valToPos(xs[index], "x"), top: 0 });
    } else {
        return;
    }
    event.preventDefault();
}

/**
 * The holder must already be in the document, because the chart takes its width.
 * @param {HTMLElement} holder
 * @param {string} label
 * @param {Omit<uPlot.Options, "width">} options
 * @param {uPlot.AlignedData} data
 */
export function makeChart(holder, label, options, data) {
    const chart = new uPlot({
        width: holder.clientWidth,
        legend: { show: false },
        cursor: { y: false, points: { show: false }, drag: { x: true, y: false, dist: 4 } },
        ...options,
    }, data, holder);
    holder.tabIndex = 0;
    holder.setAttribute("role", "application");
    holder.setAttribute("aria-label", `${label}. Arrow keys move along it, plus zooms in and Escape out.`);
    holder.addEventListener("keydown", (event) => steerChart(chart, event));
    onResize(holder, () => chart.setSize({ width: holder.clientWidth, height: options.height }));
    document.addEventListener("themechange", () => chart.redraw(true, true));
    return chart;
}
