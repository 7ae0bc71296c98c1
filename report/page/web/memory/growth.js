// The verdicts on growth: a finding for the headline, and a table of them all.
import { element, named, placeLabel } from "../base/dom.js";
import { formatBytes, formatRate, formatUs } from "../base/format.js";
import { Listing } from "../base/table.js";

const LEAP_BYTES = 4 << 20;
const COURSES = { steady: "growing steadily", levelled: "levelled off" };

/** @param {Trend} trend */
function trendName(trend) {
    return trend.function ?? trend.name ?? "";
}

/** @param {Trend} trend */
function whereSeen({ processes, pid }) {
    if (!processes) return "";
    return processes > 1 ? ` in ${processes} processes` : ` in pid ${pid}`;
}

/** @param {Growth} growth @returns {(Trend & {kind: string})[]} */
function trendsOf({ heap, mappings, rss, tags, sites, mapped_sites: mappedSites }) {
    const totals = [heap, mappings, rss].filter((trend) => trend !== mappings || trend.live_bytes);
    return Object.entries({ total: totals, tag: tags, site: sites, "mapping site": mappedSites })
        .flatMap(([kind, trends]) => trends.map((trend) => ({ ...trend, kind })));
}

/** @param {Growth} growth */
export function growthListing(growth) {
    if (!growth.judged) return element("p", { class: "note" }, `No verdict on growth: ${growth.heap.reason}.`);
    /** @type {Column<Trend & {kind: string}>[]} */
    const columns = [
        { title: "Name", text: trendName, draw: (trend) => placeLabel({ ...trend, function: trendName(trend) }) },
        { title: "Kind", text: (trend) => trend.kind },
        { title: "Course", text: (trend) => (trend.course === "none" ? `no verdict: ${trend.reason}` : COURSES[trend.course] + whereSeen(trend)) },
        { title: "Rate", value: (trend) => (trend.course === "steady" ? trend.bytes_per_hour : undefined), format: formatRate },
        { title: "Size", value: (trend) => trend.live_bytes, format: formatBytes },
    ];
    return new Listing(`Growth after the first ${formatUs(growth.from_us)}`, columns, "Rate", "growth").show(trendsOf(growth));
}

/** The fastest of each kind. @param {Growth} growth @param {HeapView} view */
export function growthFinding(growth, { about }) {
    const steady = trendsOf(growth).filter(({ course }) => course === "steady");
    const leaders = steady.filter((trend) => trend === steady.find(({ kind }) => kind === trend.kind));
    if (!leaders.length) return undefined;
    const { from_us: from = 0, paused_us: paused = 0 } = leaders[0];
    const parts = leaders.map((trend, index) => {
        const ofHeap = trend.kind === "total" ? trend.name === "heap" : trend.kind !== "mapping site";
        return [index > 0 && "; ", trend.kind === "total" ? trendName(trend) : [`${trend.kind} `, named(trendName(trend))],
            ` ${ofHeap ? about : ""}${formatRate(trend.bytes_per_hour)}${index ? "" : whereSeen(trend)}`];
    });
    return [element("a", { href: "#memory", class: "grew" }, "Growing steadily"), ` after ${formatUs(from)}: `, parts,
        paused >= growth.to_us / 20 && `; paused for the last ${formatUs(paused)}, as work fell off`, "."];
}

/** As when a process runs out of memory: a slow leak beside it is not to blame. @param {Growth} growth @param {HeapView} view */
export function leapFinding(growth, { about }) {
    const leaps = trendsOf(growth).filter(({ kind, sudden, gained_bytes: bytes }) => sudden && kind !== "total" && bytes >= LEAP_BYTES);
    const largest = leaps.filter((trend) => trend === leaps.find(({ kind }) => kind === trend.kind));
    return largest.length > 0 && [element("a", { href: "#memory", class: "grew" }, "Leapt at the very end"), ": ",
        largest.map((trend, index) => [index > 0 && "; ", `${trend.kind} `, named(trendName(trend)),
            ` ${trend.kind === "mapping site" ? "" : about}+${formatBytes(trend.gained_bytes)}${whereSeen(trend)}`]), "."];
}
