// What a scan for leaks found: the lost sites, a tree of holders, and what pins free memory.
import { add, element, figureRow, named, note, placeLabel, showSection } from "../base/dom.js";
import { formatBytes, formatChange, formatCount, formatCounted } from "../base/format.js";
import { Listing } from "../base/table.js";

const FIRST_ROWS = 12;

/** @param {Portion} portion @param {number} whole @param {Content} label */
function keeperLine({ bytes, blocks, change_bytes: change }, whole, label) {
    return [element("meter", { max: whole || 1, value: bytes, "aria-hidden": true }), element("b", {}, formatBytes(bytes)), " ",
        label, " ", note(formatCounted(blocks, "block"), change ? `, ${formatChange(change)} since the earlier scan` : "")];
}

/** A branch's children are made when it is first opened. The largest holder is open along its path.
 * @param {Holder | KeptSite} keeper @param {number} whole @param {number} openDepth @returns {HTMLElement} */
function branch(keeper, whole, openDepth) {
    const label = "root" in keeper ? [named(keeper.root), keeper.field && [" ", named(keeper.field)]] : placeLabel(keeper);
    const line = keeperLine(keeper, whole, label);
    if (!keeper.keeps?.length) return element("div", { class: "leaf" }, line);
    const made = element("details", {}, element("summary", {}, line));
    const grow = () => made.children.length > 1 || add(made, branches(keeper.keeps ?? [], whole, openDepth - 1));
    made.addEventListener("toggle", grow);
    made.open = openDepth > 0;
    if (made.open) grow();
    return made;
}

/** @param {(Holder | KeptSite)[]} keepers @param {number} whole @param {number} openDepth */
function branches(keepers, whole, openDepth) {
    const first = keepers.slice(0, FIRST_ROWS).map((keeper, index) => branch(keeper, whole, index ? 0 : openDepth));
    const rest = keepers.slice(FIRST_ROWS);
    if (!rest.length) return first;
    const more = element("details", {}, element("summary", {}, note(`${formatCount(rest.length)} more`)));
    more.addEventListener("toggle", () => add(more, rest.map((keeper) => branch(keeper, whole, 0))), { once: true });
    return [...first, more];
}

/** @param {string} title @param {ScanSite[]} sites @param {string} measure @param {Column<ScanSite>[]} more */
function siteListing(title, sites, measure, more) {
    /** @type {Column<ScanSite>[]} */
    const columns = [
        { title: "Site", text: (site) => site.function, draw: placeLabel },
        { title: measure, value: (site) => site.bytes, format: formatBytes },
        { title: "Blocks", value: (site) => site.blocks, format: formatCount },
        ...more,
    ];
    return sites.length > 0 && new Listing(title, columns, measure).show(sites);
}

/** @param {Leaks | undefined} leaks */
export function leaksFinding(leaks) {
    if (!leaks) return undefined;
    const [site] = leaks.lost.sites;
    const [holder] = leaks.holders;
    return [element("a", { href: "#leaks", class: site ? "grew" : undefined }, `A scan found ${formatBytes(leaks.lost.bytes)} lost`),
        site && [", most from ", named(site.function)],
        holder && ["; ", named(holder.field ?? holder.root), ` holds ${formatBytes(holder.bytes)}`], "."];
}

/** @param {Leaks | undefined} leaks */
export function showLeaks(leaks) {
    if (!leaks) return;
    const { lost, held, runtime, holders, processes, free_bytes: free } = leaks;
    showSection("leaks",
        element("p", { class: "note" }, processes.length > 1 ? `The last scan of each of ${processes.length} processes.` : `The scan at snapshot ${processes[0].snapshot}.`),
        figureRow([
            ["Lost", formatBytes(lost.bytes), formatCounted(lost.blocks, "block")],
            ["Held", formatBytes(held.bytes), formatCounted(held.blocks, "block")],
            ["The runtime's own", formatBytes(runtime.bytes), formatCounted(runtime.blocks, "block")],
            free !== null && ["Free but resident", formatBytes(free), `a trim would give back ${formatBytes(leaks.trimmable_bytes ?? 0)}`]]),
        siteListing("Lost", lost.sites, "Lost", [
            { title: "In heads", value: (site) => site.direct_bytes, format: formatBytes, help: "Lost blocks that hang on no other" },
            { title: "Hanging on them", value: (site) => site.hanging_bytes, format: formatBytes },
            { title: "Suppressed", value: (site) => site.suppressed_bytes, format: formatBytes }]),
        element("h3", {}, "Holders"),
        element("p", { class: "note" }, "Each line is what would go if the line above it let go."),
        element("div", { id: "holders" }, branches(holders, held.bytes, holders[0]?.path.length ?? 0)),
        siteListing("Free memory that stays resident", leaks.pinned, "Pinned", [
            { title: "Their size", value: (site) => site.pinning_bytes, format: formatBytes }]),
        element("ul", { class: "note" }, leaks.limits.map(({ code, text }) => element("li", {}, text, " ", element("code", {}, code)))));
}
