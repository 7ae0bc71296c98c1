// The table of entry points: scopes, hooked functions, checkpoints and hostcalls.
import { named, note, showSection } from "../base/dom.js";
import { formatBytes, formatCount, formatNs } from "../base/format.js";
import { Listing } from "../base/table.js";

/** @param {Entry} entry */
function entryName({ name, scope }) {
    return scope ? `${scope}: ${name}` : name;
}

/** @param {"ns" | "instructions"} unit @returns {Column<Entry>[]} */
function entryColumns(unit) {
    const format = unit === "ns" ? formatNs : formatCount;
    /** Calls that were only counted have no time.
     * @param {"total" | "self" | "p50" | "p99" | "worst"} figure @returns {(entry: Entry) => number | undefined} */
    const cost = (figure) => (entry) => entry[`${figure}_${unit}`] ?? undefined;
    /** More calls could only raise these. @param {"total" | "self" | "worst"} figure */
    const atLeast = (figure) => ({
        value: cost(figure),
        draw: (/** @type {Entry} */ entry) => `${entry.partial ? "≥ " : ""}${format(cost(figure)(entry) ?? 0)}`,
    });
    return [
        { title: "Name", text: entryName, draw: (entry) => named(entryName(entry)) },
        { title: "Kind", text: (entry) => (entry.class ? `${entry.kind}, ${entry.class}` : entry.kind) },
        { title: "Count", value: (entry) => entry.count, format: formatCount },
        { title: "Untimed", value: (entry) => entry.untimed, format: formatCount, help: "Calls that were only counted, and are in none of the times" },
        { title: "Total", ...atLeast("total") },
        { title: "Self", ...atLeast("self"), help: "The total, less the scopes inside it" },
        { title: "p50", value: cost("p50"), format },
        { title: "p99", value: cost("p99"), format },
        { title: "Worst", ...atLeast("worst") },
        { title: "Allocated", value: (entry) => entry.alloc_bytes, format: formatBytes },
        { title: "Still live", value: (entry) => entry.live_bytes, format: formatBytes },
        { title: "Errors", value: (entry) => entry.errors, format: formatCount },
        { title: "Moved", value: (entry) => entry.bytes, format: formatBytes, help: "Bytes read or written" },
    ];
}

/** Leaves out the columns that no row has. @param {string} title @param {"ns" | "instructions"} unit @param {Entry[]} entries */
function entryListing(title, unit, entries) {
    const columns = entryColumns(unit).filter(({ title: heading, text, value }) =>
        text || heading === "Total" || entries.some((entry) => value?.(entry)));
    return entries.length > 0 && new Listing(title, columns, "Total").show(entries);
}

/** Costs in different units, and waiting, are kept apart, so that no column ranks unlike things.
 * @param {Report} report */
export function showEntries({ entries = [], cost }) {
    if (!entries.length) return;
    const hostcalls = entries.filter(({ kind }) => kind === "hostcall");
    const scopes = entries.filter(({ kind }) => kind !== "hostcall");
    const counted = scopes.filter((entry) => entry.total_instructions !== undefined);
    showSection("entries", note("Totals since the start."),
        entryListing("Scopes, in instructions", "instructions", counted),
        entryListing(`Scopes, in ${cost === "cpu" ? "CPU" : "wall"} time`, "ns", scopes.filter((entry) => entry.total_instructions === undefined)),
        entryListing("Hostcalls", "ns", hostcalls.filter((entry) => entry.class !== "wait")),
        entryListing("Waiting for work", "ns", hostcalls.filter((entry) => entry.class === "wait")));
}
