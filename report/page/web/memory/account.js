// Where the memory is: the account of RSS, the program's own mappings, and what keeps growing.
import { element, named, note, placeLabel, showSection, swatch } from "../base/dom.js";
import { formatBytes, formatCount, formatPercent, formatUs } from "../base/format.js";
import { Listing } from "../base/table.js";
import { rankColour } from "../base/theme.js";
import { growthListing } from "./growth.js";

/** Shared memory is told from files where the trace measured it.
 * @param {RssAccount} account @param {Record<string, string>} labels by a part's key */
function partsOf({ parts, shared_bytes: shared }, labels) {
    return Object.entries(parts).flatMap(([key, bytes]) => {
        if (key !== "files_bytes" || shared === 0) return [{ label: labels[key], bytes }];
        if (shared === undefined) return [{ label: "files and shared memory", bytes }];
        return [{ label: labels[key], bytes: bytes - shared }, { label: "shared memory", bytes: shared }];
    }).map((part, rank) => ({ ...part, colour: rankColour(part.label === labels.unexplained_bytes ? -1 : rank) }));
}

/** @param {RssAccount} account @param {Record<string, string>} labels @param {Report} report */
function rssAccount(account, labels, { heap }) {
    const parts = partsOf(account, labels);
    const remarks = [
        account.pid && `Every process has ended. This is the largest, pid ${account.pid}.`,
        account.processes && `This is the sum of ${formatCount(account.processes)} processes. A page that they share is counted ${account.shared_once ? "once" : "in each"}.`,
        account.processes_unknown && `The RSS of ${formatCount(account.processes_unknown)} more is unknown.`,
        account.at_exit && `This was measured at exit, after any teardown${account.pid ? "" : `, when the heap held ${formatPercent(heap.live_bytes, heap.peak_bytes)} of its peak`}.`,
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

/** @param {PageData} data */
export function showMemory({ report, extras }) {
    const { rss, mappings, growth } = report;
    if (!rss?.measured && !mappings.peak_bytes && !growth.judged) return;
    showSection("memory",
        rss?.measured && rssAccount(rss, extras.rss_labels, report),
        growthListing(growth),
        mappings.peak_bytes > 0 && mappingListings(mappings));
}
