// Where the memory is: the account of RSS, the program's own mappings, and what keeps growing.
import { element, named, note, placeLabel, showSection, swatch } from "../base/dom.js";
import { formatBytes, formatCount, formatPercent, formatRate, formatUs } from "../base/format.js";
import { Listing } from "../base/table.js";
import { rankColour } from "../base/theme.js";

/** @param {RssAccount} account @param {Record<string, string>} labels by a part's key @param {Report} report */
function rssAccount(account, labels, { snapshots, seq, heap }) {
    const atExit = !account.earlier && snapshots.find((snapshot) => snapshot.seq === seq)?.reason === "exit";
    const parts = Object.entries(account.parts).map(([key, bytes], rank) =>
        ({ label: labels[key], bytes, colour: rankColour(key.startsWith("unexplained") ? -1 : rank) }));
    const remarks = [
        atExit && `This was measured at exit, after any teardown, when the heap held ${formatPercent(heap.live_bytes, heap.peak_bytes)} of its peak.`,
        account.earlier && "This was the last measurement before the process ended.",
        account.estimated && "Large ranges were estimated from a sample of their pages.",
        account.heap_not_resident_bytes > 0 && `At least ${formatBytes(account.heap_not_resident_bytes)} of the heap is not resident.`,
    ];
    return element("div", { id: "rss" },
        element("h3", {}, `RSS ${formatBytes(account.rss_bytes)} `, note(`at ${formatUs(account.time_us)}`)),
        element("div", { class: "parts", "aria-hidden": true }, parts.map(({ label, bytes, colour }) =>
            bytes > 0 && element("span", { title: label, style: `flex: ${bytes}; background: var(${colour})` }))),
        element("div", { class: "legend" }, parts.map(({ label, bytes, colour }) =>
            element("span", {}, swatch(colour), label, element("b", {}, formatBytes(bytes), " ", note(formatPercent(bytes, account.rss_bytes)))))),
        note(remarks.filter(Boolean).join(" ")));
}

/** @param {Mappings} mappings */
function mappingListings(mappings) {
    /** @type {Column<MappingCounts>[]} */
    const figures = [
        { title: "Mapped", value: (row) => row.live_bytes, format: formatBytes, adds: true, help: "Address space, resident or not" },
        { title: "At their peak", value: (row) => row.at_peak_bytes, format: formatBytes, adds: true },
        { title: "Calls", value: (row) => row.allocs, format: formatCount, adds: true },
    ];
    /** @type {Column<Mappings["tags"][0]>[]} */
    const tags = [{ title: "Tag", text: (row) => row.name, draw: (row) => named(row.name) }, ...figures];
    /** @type {Column<Mappings["sites"][0]>[]} */
    const sites = [{ title: "Site", text: (row) => row.function, draw: placeLabel }, ...figures];
    return [
        new Listing("The program's own mappings, by tag", tags, "At their peak", "mapping-tags").show(mappings.tags),
        new Listing("The program's own mappings, by site", sites, "At their peak", "mapping-sites").show(mappings.sites),
    ];
}

/** The totals, tags and sites that grow or have levelled off. @param {Growth} growth @returns {(Trend & {kind: string})[]} */
function trendsOf({ heap, mappings, rss, tags, sites }) {
    return [
        ...[heap, mappings, rss].map((trend) => ({ ...trend, kind: "total" })),
        ...tags.map((trend) => ({ ...trend, kind: "tag" })),
        ...sites.map((trend) => ({ ...trend, kind: "site" })),
    ].filter(({ course }) => course !== "none");
}

/** @param {Trend} trend */
export function trendName(trend) {
    return trend.function ?? trend.name ?? "";
}

/** @param {Growth} growth */
function growthListing(growth) {
    const trends = trendsOf(growth);
    if (!trends.length) {
        return element("p", { class: "note" }, growth.judged
            ? `Nothing grows steadily after the first ${formatUs(growth.from_us)}.`
            : "The run is too short, or its timeline too sparse, to tell what grows steadily.");
    }
    /** @type {Column<Trend & {kind: string}>[]} */
    const columns = [
        { title: "Name", text: trendName, draw: (trend) => placeLabel({ ...trend, function: trendName(trend) }) },
        { title: "Kind", text: (trend) => trend.kind },
        { title: "Course", text: (trend) => (trend.course === "steady" ? "growing steadily" : "levelled off") },
        { title: "Rate", value: (trend) => (trend.course === "steady" ? trend.bytes_per_hour : undefined), format: formatRate },
        { title: "Size", value: (trend) => trend.live_bytes, format: formatBytes },
    ];
    return new Listing(`Growth after the first ${formatUs(growth.from_us)}`, columns, "Rate", "growth").show(trends);
}

/** @param {PageData} data */
export function showMemory({ report, extras }) {
    const { rss, mappings, growth } = report;
    if (!rss?.measured && !mappings.peak_bytes && !growth.judged) return;
    showSection("memory",
        rss?.measured && rssAccount(rss, extras.rss_labels, report),
        growthListing(growth),
        mappings.peak_bytes > 0 && mappingListings(mappings));
}
