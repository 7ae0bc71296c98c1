// The sections that put the figures in context: the run's other processes, and the limits on accuracy.
import { add, byId, element, named, note, showSection } from "./base/dom.js";
import { formatBytes, formatCount } from "./base/format.js";
import { Listing } from "./base/table.js";
import { describeState } from "./headline.js";

/** @param {PageData} data */
export function showProcesses({ report: { process, processes = [] }, extras: { run } }) {
    if (processes.length < 2) return;
    /** @type {Column<Process & HeapCounts>[]} */
    const columns = [
        { title: "Program", text: (row) => row.program,
            draw: (row) => [named(row.program), !run && row.trace === process.trace && note(" this page")] },
        { title: "State", text: describeState },
        { title: "pid", value: (row) => row.pid, format: String },
        { title: "Parent", value: (row) => row.ppid, format: String },
        { title: "Peak", value: (row) => row.peak_bytes, format: formatBytes },
        { title: "Live", value: (row) => (row.state === "running" ? row.live_bytes : 0), format: formatBytes },
        { title: "Left", value: (row) => (row.state === "running" ? 0 : row.live_bytes), format: formatBytes, help: "What it held when it ended" },
        { title: "Allocations", value: (row) => row.allocs, format: formatCount },
    ];
    showSection("processes", note("Each is as it last was, with its own peak. For one process's page, add --pid PID to the command."),
        new Listing("Processes", columns, "Peak").show(processes));
}

/** @param {Report} report */
export function showLimits({ limits }) {
    add(byId("limits"), limits.length
        ? element("ul", {}, limits.map(({ code, text }) => element("li", {}, text, " ", element("code", { class: "note" }, code))))
        : element("p", {}, "Nothing was recorded that limits these figures."));
}
