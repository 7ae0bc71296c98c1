// Requests by name: which page is slow, and which one holds memory.
import { element, named, note, showSection } from "./base/dom.js";
import { formatBytes, formatCount, formatUs } from "./base/format.js";
import { Listing } from "./base/table.js";

/** @param {NamedRequests} row */
const held = (row) => row.live_bytes + (row.left_bytes ?? 0);

/**
 * @param {number} bytes
 * @param {NamedRequests | undefined} row
 */
const formatSeen = (bytes, row) => row?.unsure ? `perhaps ${formatBytes(bytes)}` : `${row?.partial ? "≥ " : ""}${formatBytes(bytes)}`;

/** @type {Column<NamedRequests>[]} */
const COLUMNS = [
    { title: "Name", text: (row) => row.name, draw: (row) => named(row.name) },
    { title: "Count", value: (row) => row.count, format: formatCount },
    { title: "p50", value: (row) => row.p50_us, format: formatUs },
    { title: "p99", value: (row) => row.p99_us, format: formatUs },
    { title: "Worst", value: (row) => row.worst_us, format: formatUs },
    { title: "Total", value: (row) => row.total_us, format: formatUs },
    { title: "Running", value: (row) => row.running_us, format: formatUs, help: "The total, less the time spent suspended or queued" },
    { title: "Allocated", value: (row) => row.alloc_bytes, draw: (row) => formatSeen(row.alloc_bytes, row) },
    { title: "Held", value: held, draw: (row) => formatSeen(held(row), row),
        help: "Allocated while they ran, and not freed since" },
];

/** @param {RequestSummary | undefined} requests */
export function showRequestNames(requests) {
    if (!requests?.names?.length) return;
    showSection("names", note("Times are from beginning to end."), new Listing("Requests by name", COLUMNS, "p99").show(requests.names));
}

/** @param {RequestSummary | undefined} requests */
export function namesFinding(requests) {
    const { names = [], holds_most: holder, outside_bytes: outside } = requests ?? {};
    if (names.length < 2) return undefined;
    const row = names.find(({ name }) => name === holder?.name);
    const mostIsOutside = !holder && outside !== undefined && names.every((name) => (name.teardown_bytes ?? 0) <= outside);
    return [element("a", { href: "#names" }, "By name"), ", ", named(names[0].name), ` is slowest, with a p99 of ${formatUs(names[0].p99_us)}`,
        holder && ["; ", named(holder.name), ` ${row?.unsure ? "may hold" : "holds"} most, ${formatSeen(holder.bytes, row)}`],
        mostIsOutside && `; most ${names.some(({ unsure }) => unsure) ? "may have been" : "was"} kept in no request, ${formatBytes(outside)}`, "."];
}
