// The tables of tags, sites and threads. A name filters the flame graph and the other two tables.
import { jumpTo } from "../base/address.js";
import { add, button, byId, element, fill, named, note, placeLabel, swatch } from "../base/dom.js";
import { formatChange, snapshotName, threadName, whereabouts } from "../base/format.js";
import { Listing } from "../base/table.js";
import { gainAndLoss } from "./captions.js";
import { ANY, MEASURES } from "./view.js";

/** Where gains and losses mostly cancel, both are shown under their sum. @param {HeapRow} row */
function growthCell({ growth, cancelled }) {
    return [element("span", { class: growth > 0 ? "grew" : growth < 0 ? "shrank" : "" }, formatChange(growth)),
        cancelled > Math.abs(growth) &&
            element("div", { class: "note" }, gainAndLoss(cancelled + Math.max(growth, 0), cancelled + Math.max(-growth, 0)))];
}

/** A loss ranks as high as a gain of its size, so that it is not buried under the rows that didn't change.
 * @param {HeapRow} row */
function growthSize({ growth, cancelled }) {
    return Math.max(Math.abs(growth), cancelled);
}

/** @returns {Column<HeapRow>[]} */
function measureColumns() {
    return /** @type {Measure[]} */ (Object.keys(MEASURES)).map((measure) => ({
        ...MEASURES[measure],
        adds: true,
        value: (row) => row[measure],
        ...(measure === "growth" && { draw: growthCell, size: growthSize }),
    }));
}

/**
 * @param {HeapView} view
 * @param {Facet} facet
 * @param {string} title
 * @param {(index: number) => string} text
 * @param {(index: number) => Content} label
 */
function showBreakdown(view, facet, title, text, label) {
    /** @param {number} index */
    const filter = (index) => {
        view.toggle(facet, index);
        if (view.choice[facet] !== ANY) jumpTo(byId("flame"));
    };
    /** @type {Column<HeapRow>} */
    const first = {
        title,
        text: ({ index }) => text(index),
        draw: ({ index }) => button({ class: "link", "data-key": String(index), "aria-pressed": view.choice[facet] === index },
            () => filter(index), label(index)),
    };
    const listing = new Listing(`${title}s`, [first, ...measureColumns()], "");
    add(byId(`${facet}s`), listing.element);
    view.follow(({ measure }) => listing.show(view.breakdown(facet), measure && MEASURES[measure].title));
}

/** @param {HeapView} view */
function describeFilters({ heap, choice }) {
    return [
        choice.tag !== ANY && [" Only tag ", named(heap.tags[choice.tag]), "."],
        choice.thread !== ANY && [" Only thread ", named(threadName(heap.threads[choice.thread])), "."],
        choice.site !== ANY && [" Only site ", named(heap.sites[choice.site].function), "."],
    ];
}

/** @param {HeapView} view @param {TagColour} tagColour */
export function showBreakdowns(view, tagColour) {
    const { tags, sites, threads } = view.heap;
    showBreakdown(view, "tag", "Tag", (tag) => tags[tag], (tag) => [swatch(tagColour(tags[tag])), named(tags[tag])]);
    showBreakdown(view, "site", "Site", (site) => `${sites[site].function} ${whereabouts(sites[site])}`,
        (site) => placeLabel(sites[site]));
    showBreakdown(view, "thread", "Thread", (thread) => threadName(threads[thread]),
        (thread) => [named(threadName(threads[thread])), threads[thread].finished && note(" finished")]);

    // The button disappears with the filters, so the focus has to go somewhere else.
    const clearFilters = () => {
        view.choose({ tag: ANY, thread: ANY, site: ANY });
        jumpTo(byId("tables"));
    };
    view.follow(() => {
        const { at, from, to } = view.choice;
        const [live, first, second] = [at, from, to].map((index) => snapshotName(view.snapshots[index]));
        const filters = describeFilters(view);
        fill(byId("tables-note"), `${MEASURES.live.title} is at ${live}; growth is from ${first} to ${second}.`,
            filters.some(Boolean)
                ? [element("b", {}, filters), " ",
                    button({ class: "chip" }, clearFilters, "Clear filters")]
                : " Choose a name to see its stacks.");
    });
}
