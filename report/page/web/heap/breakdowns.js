// The tables of tags, sites and threads. A name filters the flame graph and the other two tables.
import { add, button, byId, element, fill, named, note, placeLabel, swatch } from "../base/dom.js";
import { formatChange, snapshotName, threadName, whereabouts } from "../base/format.js";
import { Listing } from "../base/table.js";
import { ANY, MEASURES } from "./view.js";

/** @param {number} bytes */
function colouredChange(bytes) {
    return element("span", { class: bytes > 0 ? "grew" : bytes < 0 ? "shrank" : "" }, formatChange(bytes));
}

/** @returns {Column<HeapRow>[]} */
function measureColumns() {
    return /** @type {Measure[]} */ (Object.keys(MEASURES)).map((measure) => ({
        ...MEASURES[measure],
        adds: true,
        value: (row) => row[measure],
        draw: measure === "growth" ? (row) => colouredChange(row.growth) : undefined,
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
        if (view.choice[facet] !== ANY) byId("stacks").scrollIntoView();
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

    view.follow(() => {
        const { at, from, to } = view.choice;
        const [live, first, second] = [at, from, to].map((index) => snapshotName(view.snapshots[index]));
        const filters = describeFilters(view);
        fill(byId("tables-note"), `Live is at ${live}; growth is from ${first} to ${second}.`,
            filters.some(Boolean)
                ? [element("b", {}, filters), " ",
                    button({ class: "chip" }, () => view.choose({ tag: ANY, thread: ANY, site: ANY }), "Clear filters")]
                : " Choose a name to see its stacks.");
    });
}
